import { StrewError } from '../errors.ts';
import { parseDuration, parseTime, quote } from '../util/index.ts';

const BEFORE = 'before:';
/** Six digits at least, so that no id reads as an age such as "1234d". */
const ID = /^[0-9a-f]{6,64}$/;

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
  const time = Date.now() - parseDuration(text) || parseTime(text);
  if (!Number.isNaN(time)) return { time };
  throw new StrewError(
    'invalid',
    `${quote(String(typed))} is no point in history. Give a time (2026-01-31, 2026-01-31T14:05), ` +
      'an age (90m, 12h, 3d, 2w), or at least 6 digits of a change’s id, alone or as before:ID.',
  );
}
