// Times as people type them, in lower case. Each function gives NaN for any other text.

const DURATION = /^(\d{1,4})(s|m|min|h|d|w)$/;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(z|[+-]\d\d(?::?\d\d)?)?)?$/;
const UNIT_MS: Record<string, number> = {
  s: 1000,
  m: 60_000,
  min: 60_000,
  h: 3_600_000,
  d: 86_400_000,
  w: 604_800_000,
};

/** Such as "90m" or "3d", in milliseconds. */
export function parseDuration(text: string): number {
  const [, amount, unit = ''] = DURATION.exec(text) ?? [];
  return Number(amount) * Number(UNIT_MS[unit]);
}

/** ISO 8601. A time without a zone is the device's, and a date alone has the time `usualClock`. */
export function parseTime(text: string, usualClock = '00:00'): number {
  const [, day, clock = usualClock, zone = ''] = DATE.exec(text) ?? [];
  // `Date` takes 30 February for a day in March.
  if (!day || new Date(day).toJSON()?.startsWith(day) !== true) return Number.NaN;
  const offset = zone.length > 1 ? `${zone.slice(0, 3)}:${zone.slice(3).slice(-2) || '00'}` : zone;
  return Date.parse(`${day}T${clock}${offset.toUpperCase()}`);
}
