import { DAY_MS } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { formatMinute, parseDuration, parseTime, quote } from '../util/index.ts';

const MOST_YEARS = 100;

/** Takes milliseconds since 1970, or what a user types, and gives a whole second after `now`. */
export function parseExpiry(typed: number | string, now = Date.now()): number {
  const text = String(typed).trim().toLowerCase();
  const time =
    typeof typed === 'number' ? typed : now + parseDuration(text) || parseTime(text, '23:59:59');
  if (!Number.isFinite(time)) {
    throw new StrewError(
      'invalid',
      `${quote(String(typed))} is no expiry. Give a duration (90m, 12h, 7d, 2w), the last day ` +
        '(2027-01-31), or a time (2027-01-31T14:05).',
    );
  }
  if (time <= now) throw new StrewError('invalid', 'A link’s expiry must lie in the future.');
  if (time > now + MOST_YEARS * 366 * DAY_MS) {
    throw new StrewError('invalid', `A link expires within ${MOST_YEARS} years, or never.`);
  }
  return Math.ceil(time / 1000) * 1000;
}

export function expiredError(expires: number): StrewError {
  return new StrewError('expired', `This link expired on ${formatMinute(expires)}.`);
}

/** What ends a link at its expiry, given the labels of its providers that do not. */
export function describeEnforcement(notEnforcedBy: readonly string[]): string {
  if (notEnforcedBy.length === 0) {
    return 'Its providers then stop serving it by themselves, even if your devices are off.';
  }
  return (
    `Strew then refuses to open it, but ${new Intl.ListFormat('en-GB').format(notEnforcedBy)} ` +
    'cannot enforce an expiry. Whoever has the link can still fetch what is stored there, until the ' +
    'next maintenance deletes it: Free space, "strew gc" or "strew serve".'
  );
}
