import {
  isSameStripe,
  type Keyed,
  type StripeRow,
  TOMBSTONE,
  TOMBSTONE_STAGES,
  type Tombstone,
} from '../catalog/index.ts';
import type { Stripe } from '../transfer/index.ts';
import type { Window } from './window.ts';

/**
 * Of one key's facts, those that the catalog still needs. It only ever leaves facts out, so that
 * snapshots made at the same time can be merged. `swept` has the stripes that this device has swept.
 */
export function purged(
  facts: Keyed[],
  { expired, edge }: Window,
  swept: ReadonlyMap<string, Tombstone['fate']>,
): Keyed[] {
  if (facts.some(({ by }) => by !== undefined && expired.has(by))) return [];
  // Its version was purged while it was being attached.
  if (facts.every(({ row }) => row?.type === 'attached')) return [];
  const row = facts[0]?.row;
  if (row?.type === 'change') return expired.has(row.hash) && !edge.has(row.hash) ? [] : facts;
  if (row?.type !== 'stripe') return facts;
  const stage = swept.get(row.id);
  const rows = facts.map((it) => it.row as StripeRow);
  return facts.filter((_, i) => {
    const fact = rows[i] as StripeRow;
    if (rows.some((other) => other !== fact && outweighs(other, fact))) return false;
    if (fact.stripe && stage) return false;
    return fact.moves.length === 0 || stage !== TOMBSTONE.unlinked;
  });
}

/** Whether `one` says all that `other` does. Of two that say the same, every device picks the same. */
function outweighs(one: StripeRow, other: StripeRow): boolean {
  return implies(one, other) && (!implies(other, one) || (one.hash ?? '') < (other.hash ?? ''));
}

function implies(one: StripeRow, other: StripeRow): boolean {
  const stageOf = ({ fate }: StripeRow): number => (fate ? TOMBSTONE_STAGES.indexOf(fate) : -1);
  if (other.moves.length > 0 || stageOf(one) < stageOf(other)) return false;
  return !other.stripe || (one.stripe !== undefined && placesAll(one.stripe, other.stripe));
}

function placesAll(one: Stripe, other: Stripe): boolean {
  return (
    isSameStripe(one, other) &&
    other.packs.every(({ holders, tried }, i) => {
      const pack = one.packs[i];
      const isHolder = (id: string): boolean => pack?.holders.includes(id) ?? false;
      return (
        holders.every(isHolder) && tried.every((id) => isHolder(id) || pack?.tried.includes(id))
      );
    })
  );
}
