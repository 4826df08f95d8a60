import { DAY_MS } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { quote } from '../util/index.ts';

const BEFORE = 'before:';
/** Six digits at least, so that no id reads as an age such as "1234d". */
const ID = /^[0-9a-f]{6,64}$/;
const AGE = /^(\d{1,4})(s|m|min|h|d|w)$/;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(z|[+-]\d\d(?::?\d\d)?)?)?$/;
const UNIT_MS: Record<string, number> = {
  s: 1000,
  m: 60_000,
  min: 60_000,
  h: 3_600_000,
  d: DAY_MS,
  w: 7 * DAY_MS,
};

/** A time, or the moment just after or just before a change. `id` may be the start of one. */
export type Point = { time: number } | { id: string; isBefore: boolean };

/** Names the vault as it was just before this change. */
export function pointBefore(id: string): string {
  return BEFORE + id;
}

/** Takes milliseconds since 1970, or what a user types. A time without a zone is the device's. */
export function parsePoint(typed: number | string): Point {
  if (typeof typed === 'number' && Number.isFinite(typed)) return { time: typed };
  const text = String(typed).trim().toLowerCase();
  const isBefore = text.startsWith(BEFORE);
  const id = isBefore ? text.slice(BEFORE.length) : text;
  if (ID.test(id)) return { id, isBefore };
  const [, amount, unit = ''] = AGE.exec(text) ?? [];
  const time = amount ? Date.now() - Number(amount) * (UNIT_MS[unit] as number) : timeOf(text);
  if (!Number.isNaN(time)) return { time };
  throw new StrewError(
    'invalid',
    `${quote(String(typed))} is no point in history. Give a time (2026-01-31, 2026-01-31T14:05), ` +
      'an age (90m, 12h, 3d, 2w), or at least 6 digits of a change’s id, alone or as before:ID.',
  );
}

function timeOf(text: string): number {
  const [, day, clock = '00:00', zone = ''] = DATE.exec(text) ?? [];
  // `Date` takes 30 February for a day in March.
  if (!day || new Date(day).toJSON()?.startsWith(day) !== true) return Number.NaN;
  const offset = zone.length > 1 ? `${zone.slice(0, 3)}:${zone.slice(3).slice(-2) || '00'}` : zone;
  return Date.parse(`${day}T${clock}${offset.toUpperCase()}`);
}
