import { parseNumber } from '../../../app/parse-number.ts';
import { MIB } from '../../../engine/util/index.ts';
import type { LabSettings } from '../../settings.ts';

export const NUMBER_FIELDS = [
  'k',
  'r',
  'z',
  'workers',
  'roundTripMs',
  'bytes',
  'seconds',
  'repeats',
] as const;
export type NumberName = (typeof NUMBER_FIELDS)[number];

/** The settings as they are typed. `bytes` is in MiB, and an empty field stands for null. */
export type Draft = Omit<LabSettings, NumberName> & Record<NumberName, string>;

export function draftOf(settings: LabSettings): Draft {
  const typed = { ...settings, bytes: settings.bytes && settings.bytes / MIB };
  return { ...settings, ...eachNumber((name) => String(typed[name] ?? '')) };
}

/** Unchecked: `planLab` says what is wrong with it. */
export function requestOf(draft: Draft): unknown {
  const numbers = eachNumber((name) => parseNumber(draft[name]) ?? null);
  return { ...draft, ...numbers, bytes: numbers.bytes && Math.round(numbers.bytes * MIB) };
}

function eachNumber<Value>(make: (name: NumberName) => Value): Record<NumberName, Value> {
  const entries = NUMBER_FIELDS.map((name) => [name, make(name)]);
  return Object.fromEntries(entries);
}
