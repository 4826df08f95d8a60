import type { Scheme } from '../../engine/index.ts';

const SAVINGS: Record<NonNullable<Scheme['deduplication']>, string> = {
  chunks:
    'What this vault holds is not sent again, even if it has moved within a file. Storage nodes ' +
    'also keep it once for a whole zone.',
  blocks:
    'Everything is sent. Storage nodes, and disks that deduplicate, keep equal blocks once. That ' +
    'suits files that change in place, such as disk images.',
};

export const WHAT_DEDUPLICATION_SHOWS =
  'A provider sees which parts are equal, and how long they are. A member of the zone who also ' +
  'has one provider’s data can test guesses at what you store.';

/** Undefined for a scheme that deduplicates only within the vault. */
export function describeDeduplication({ deduplication }: Scheme): string | undefined {
  return deduplication && SAVINGS[deduplication];
}
