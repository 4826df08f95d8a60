import { StrewError } from '../errors.ts';
import type { Extent } from '../transfer/index.ts';
import { firstIndex } from '../util/index.ts';
import type { Move } from './changes.ts';

// Recoding may spread one extent over several stripes. So an extent is first cut wherever a move's
// range starts or ends in it, and each part then has its own copies.

/** Where the moves of its stripe lead. `via` has the stripes whose moves led to the extent. */
export function copiesOf(extent: Extent, moves: readonly Move[], via: readonly string[]): Extent[] {
  if (via.includes(extent.stripe)) {
    throw new StrewError('damaged', 'The catalog moves this file’s data round in a circle.');
  }
  return moves.flatMap(({ to, ranges }) => {
    const range = ranges[firstIndex(ranges, ([offset]) => offset > extent.offset) - 1];
    if (!range || extent.offset + extent.length > range[0] + range[1]) return [];
    return { stripe: to, offset: range[2] + extent.offset - range[0], length: extent.length };
  });
}

/** The parts of an extent, in order. Each lies wholly in or out of any range that its moves lead through. */
export function cutByMoves(extent: Extent, movesOf: (stripe: string) => readonly Move[]): Extent[] {
  if (movesOf(extent.stripe).length === 0) return [extent];
  const cuts = new Set([extent.length]);
  const visit = (copy: Extent, start: number, via: readonly string[]): void => {
    cuts.add(start).add(start + copy.length);
    if (via.includes(copy.stripe)) return;
    for (const next of overlapsOf(copy, movesOf(copy.stripe)))
      visit(next.copy, start + next.start, [...via, copy.stripe]);
  };
  visit(extent, 0, []);
  const [, ...ends] = [...cuts].sort((a, b) => a - b);
  return ends.map((end, i) => {
    const start = ends[i - 1] ?? 0;
    return { stripe: extent.stripe, offset: extent.offset + start, length: end - start };
  });
}

/** As `cutByMoves`, where moves have to be looked up. */
export async function cutByStoredMoves(
  extent: Extent,
  movesOf: (stripe: string) => Promise<readonly Move[]>,
): Promise<Extent[]> {
  const known = new Map<string, readonly Move[]>();
  const load = async (copy: Extent, via: readonly string[]): Promise<void> => {
    if (via.includes(copy.stripe)) return;
    const moves = known.get(copy.stripe) ?? (await movesOf(copy.stripe));
    known.set(copy.stripe, moves);
    for (const next of overlapsOf(copy, moves)) await load(next.copy, [...via, copy.stripe]);
  };
  await load(extent, []);
  return cutByMoves(extent, (id) => known.get(id) ?? []);
}

/** The copy of each part of the extent that a range covers, and where that part starts in it. */
function* overlapsOf(
  { offset, length }: Extent,
  moves: readonly Move[],
): Generator<{ copy: Extent; start: number }> {
  for (const { to, ranges } of moves) {
    const first = Math.max(0, firstIndex(ranges, ([from]) => from > offset) - 1);
    const last = firstIndex(ranges, ([from]) => from >= offset + length);
    for (const [from, bytes, newOffset] of ranges.slice(first, last)) {
      const [start, end] = [Math.max(from, offset), Math.min(from + bytes, offset + length)];
      if (start >= end) continue;
      const copy = { stripe: to, offset: newOffset + start - from, length: end - start };
      yield { copy, start: start - offset };
    }
  }
}
