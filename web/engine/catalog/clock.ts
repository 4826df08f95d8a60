import { clampTime } from '../format/index.ts';
import type { ProviderSet, TrackedProvider } from '../providers/index.ts';
import { median } from '../util/index.ts';

// Where the device and its providers disagree on the time, the one that keeps things longer holds.
// So nothing expires early unless both are wrong.

export const DAY_MS = 86_400_000;
/** A `Date` header is rounded, and takes a while to arrive. */
const LEAST_OFFSET_MS = 60_000;

/** The later of the two clocks, for a time from which something may expire. */
export function latestNow(providerSet: ProviderSet): number {
  return clampTime(Date.now() + Math.max(0, offsetOf(providerSet)));
}

/** The earlier of the two clocks, for telling whether something has expired. */
export function earliestNow(providerSet: ProviderSet): number {
  return Date.now() + Math.min(0, offsetOf(providerSet));
}

/** The time on other computers. Undefined if all providers are folders, or run on this device. */
export function witnessedNow(providerSet: ProviderSet): number | undefined {
  return witnessesIn(providerSet).length > 0 ? Date.now() + offsetOf(providerSet) : undefined;
}

function witnessesIn({ providers }: ProviderSet): TrackedProvider[] {
  return providers.filter((it) => !it.isOnDevice && it.clockOffsetMs !== undefined);
}

function offsetOf(providerSet: ProviderSet): number {
  const witnesses = witnessesIn(providerSet);
  const asked = witnesses.length > 0 ? witnesses : providerSet.providers;
  const offsetMs = median(asked.flatMap(({ clockOffsetMs }) => clockOffsetMs ?? [])) ?? 0;
  return Math.abs(offsetMs) < LEAST_OFFSET_MS ? 0 : offsetMs;
}
