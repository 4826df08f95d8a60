import type { ProviderSet, TrackedProvider } from '../providers/index.ts';
import type { Stripe } from '../transfer/index.ts';
import type { KnownRecord } from './known-record.ts';
import type { Availability } from './stripe-probe.ts';

/** How many providers list a record, and how many have listed their records without it. */
export interface Holding {
  holders: number;
  lackers: number;
}

/** What the providers have just said. An audit decides by this, and never by the cache. */
export interface AuditEvidence {
  providerSet: ProviderSet;
  /** The vault's k. */
  k: number;
  holdingOf(hash: string): Holding;
  /** The providers that list an object, and whose copy is not known to be damaged. */
  soundHoldersOf(hash: string): TrackedProvider[];
  /** How many providers have not listed what they hold, and may hold anything. */
  silent: number;
  /** How many silent providers count as empty instead, since the owner accepts a loss. */
  writtenOff: number;
  /** Each stripe is probed once. */
  probe(stripe: Stripe): Promise<Availability>;
  /** Whether so many providers have listed their records that one of them has each committed one. */
  isQuorum: boolean;
  /** Also looks at what every provider lists. */
  isThorough: boolean;
}

/** Whether so many providers lack a record that the packs stored before it may be gone too. */
export function isUnderheld(
  { record }: KnownRecord,
  { holders, lackers }: Holding,
  { k, providerSet }: Pick<AuditEvidence, 'k' | 'providerSet'>,
): boolean {
  if (lackers === 0) return false;
  return holders < k || lackers > providerSet.losses || record.stripes.some(({ r }) => lackers > r);
}
