import { isUnreadable } from '../errors.ts';
import type { Extent } from '../transfer/index.ts';
import { type Bytes, concatBytes, equalBytes } from '../util/index.ts';
import type { Move } from './changes.ts';
import { downloadLocated } from './locate.ts';
import { References } from './references.ts';
import { byKey, isSameStripe, type Keyed, statementOf } from './rows.ts';
import { probeStripe } from './stripe-probe.ts';
import { View } from './view.ts';

/**
 * Of what discarded changes say of stripes, all that keeps no file of `then` from being read.
 * `later` is in the order in which it reached the catalog.
 */
export async function soundStripeFacts(
  then: View,
  later: readonly Keyed[],
  signal: AbortSignal,
): Promise<Keyed[]> {
  const viewWith = (facts: readonly Keyed[]): View => {
    const added = new Set(facts);
    const includes = (fact: Keyed): boolean => added.has(fact) || Boolean(then.includes?.(fact));
    return new View(then.data, { ...then, includes, tail: [...then.tail, ...facts].sort(byKey) });
  };
  const facts = later.flatMap((fact) =>
    fact.row?.type === 'stripe' ? { fact, row: fact.row } : [],
  );
  const placed: Keyed[] = [];
  for (const { fact, row } of facts.filter(({ row }) => row.stripe)) {
    const stated = statementOf(await then.stripeRow(row.id));
    if (!stated || isSameStripe(stated, row.stripe ?? stated)) placed.push(fact);
  }
  const moves = facts.filter(({ row }) => row.moves.length > 0);
  const after = viewWith([...placed, ...moves.map(({ fact }) => fact)]);
  // Once a stripe is freed, only its earlier moves can show a later one to be false.
  const rounds: (typeof moves)[] = [];
  const counts = new Map<string, number>();
  for (const it of moves) {
    const round = counts.get(it.row.id) ?? 0;
    counts.set(it.row.id, round + 1);
    rounds[round] ??= [];
    rounds[round].push(it);
  }
  const moved: Keyed[] = [];
  for (const round of rounds) {
    const before = viewWith([...placed, ...moved]);
    for (const { fact, row } of round)
      if (!(await isFalse(row.moves[0] as Move, before, after, signal))) moved.push(fact);
  }

  const view = viewWith([...placed, ...moved]);
  const tombstones = facts.filter(({ row }) => row.fate);
  const marked = new Set(tombstones.map(({ row }) => row.id));
  const { needed } = await References.find(view, { isAsked: (id) => marked.has(id), signal });
  for (const id of needed) {
    const stripe = statementOf(await view.stripeRow(id));
    if (stripe && (await probeStripe(view.data.context, stripe, { signal })) !== 'lost')
      marked.delete(id);
  }
  return [
    ...placed,
    ...moved,
    ...tombstones.flatMap(({ fact, row }) => (marked.has(row.id) ? fact : [])),
  ];
}

/** Whether the bytes can be read without the move, and it does not lead to the same. */
async function isFalse(
  { from, to, ranges }: Move,
  before: View,
  after: View,
  signal: AbortSignal,
): Promise<boolean> {
  const read = async (view: View, extents: Extent[]): Promise<Bytes | undefined> => {
    const parts: Bytes[] = [];
    try {
      const options = { signal, onProblem() {} };
      for await (const part of downloadLocated(view, view.data.context, extents, options))
        parts.push(part);
    } catch (error) {
      if (isUnreadable(error)) return undefined;
      throw error;
    }
    return concatBytes(...parts);
  };
  const isInside = async (id: string, offset: number, length: number): Promise<boolean> =>
    offset + length <= (statementOf(await after.stripeRow(id))?.length ?? Infinity);
  for (const [offset, length, newOffset] of ranges) {
    if (!(await isInside(from, offset, length)) || !(await isInside(to, newOffset, length)))
      return true;
  }
  const earlier = (await before.stripeRow(from)).moves.map((it) => overlapOf(ranges, it.ranges));
  for (const part of [ranges, ...earlier].filter(({ length }) => length > 0)) {
    const original = await read(
      before,
      part.map(([offset, length]) => ({ stripe: from, offset, length })),
    );
    if (!original) continue;
    const copy = await read(
      after,
      part.map(([, length, offset]) => ({ stripe: to, offset, length })),
    );
    if (!copy || !equalBytes(original, copy)) return true;
  }
  return false;
}

/** The parts of `ranges` that `others` move too. */
function overlapOf(ranges: Move['ranges'], others: Move['ranges']): Move['ranges'] {
  return ranges.flatMap(([offset, length, newOffset]) =>
    others.flatMap(([otherOffset, otherLength]): Move['ranges'] => {
      const start = Math.max(offset, otherOffset);
      const end = Math.min(offset + length, otherOffset + otherLength);
      return start < end ? [[start, end - start, newOffset + start - offset]] : [];
    }),
  );
}
