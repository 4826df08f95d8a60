import type { ProviderError } from '../errors.ts';
import type { TrackedProvider } from '../providers/index.ts';
import { at, getOrAdd } from '../util/index.ts';

export const READ_MODES = ['hedged', 'plain', 'degraded', 'greedy'] as const;
/**
 * - hedged: the fastest n − r packs, and another when one lags.
 * - plain: the first n − r packs.
 * - degraded: the last n − r, as if the first r were lost.
 * - greedy: all n, of which the first n − r to arrive are used.
 *
 * Hedged and plain reads of a small range fetch only the pieces that it needs.
 */
export type ReadMode = (typeof READ_MODES)[number];

/** Stands for a pack's head where chunks are listed. Every fetch brings the head. */
export const HEAD = -1;
/** Providers this near in speed count as equal, so that noise does not reshuffle them. */
const SPEED_TOLERANCE = 1.5;

/** One pack at one provider. */
export interface Copy {
  index: number;
  provider: TrackedProvider;
  /** Whether the provider ever confirmed that it holds the pack. */
  confirmed: boolean;
  /** Why it cannot be asked again. */
  failure: ProviderError | undefined;
  badChunks: Set<number>;
}

/** A chunk to decode, or the key shares in the heads. */
export interface Need {
  chunk: number;
  /** The few packs that give the wanted bytes, if it takes fewer than n − r. */
  shortcut: number[] | undefined;
}

/** The head of a pack, and its pieces of the chunks from `firstChunk` up to `endChunk`. */
export interface PackRequest {
  copy: Copy;
  firstChunk: number;
  endChunk: number;
}

interface PlanInput {
  needs: readonly Need[];
  /** How many pieces decode any chunk. */
  enough: number;
  greedy: boolean;
  /** The packs whose piece of a chunk has come, or is coming in good time. */
  expected(chunk: number): number[];
  /** The copies that may still be asked for a chunk, best first. */
  candidates(chunk: number): Copy[];
}

/** The fewest further fetches that would meet every need. `HEAD` comes last among the needs. */
export function planRequests({
  needs,
  enough,
  greedy,
  expected,
  candidates,
}: PlanInput): PackRequest[] {
  const requestsOf = new Map<Copy, PackRequest[]>();
  for (const { chunk, shortcut } of needs) {
    const have = new Set(expected(chunk));
    if (chunk === HEAD) for (const copy of requestsOf.keys()) have.add(copy.index);
    const picks = pickCopies(have, candidates(chunk), greedy ? Infinity : enough, shortcut);
    for (const copy of picks) {
      const requests = getOrAdd(requestsOf, copy, () => []);
      const last = requests.at(-1);
      if (chunk === HEAD) requests.push({ copy, firstChunk: 0, endChunk: 0 });
      else if (last?.endChunk === chunk) last.endChunk += 1;
      else requests.push({ copy, firstChunk: chunk, endChunk: chunk + 1 });
    }
  }
  return [...requestsOf.values()].flat();
}

function pickCopies(
  have: ReadonlySet<number>,
  candidates: readonly Copy[],
  enough: number,
  shortcut: readonly number[] | undefined,
): Copy[] {
  if (have.size >= enough) return [];
  const bestOf = new Map<number, Copy>();
  for (const copy of candidates) {
    if (!have.has(copy.index) && !bestOf.has(copy.index)) bestOf.set(copy.index, copy);
  }
  const direct = shortcut?.filter((index) => !have.has(index)).map((index) => bestOf.get(index));
  if (direct?.every((copy) => copy && troubleOf(copy) === 0)) return direct as Copy[];
  return [...bestOf.values()].slice(0, enough - have.size);
}

/** Best first. Copies at failing or lagging providers come last, but stay: the fault may have passed. */
export function rankCopies(copies: readonly Copy[], mode: ReadMode, enough: number): Copy[] {
  const speeds = new Map(copies.map((copy) => [copy, copy.provider.readSpeed ?? Infinity]));
  const fastestFirst = [...speeds.values()].sort((a, b) => (a === b ? 0 : a > b ? -1 : 1));
  const fastEnough = (fastestFirst[enough - 1] ?? 0) / SPEED_TOLERANCE;
  const slownessOf = (copy: Copy): number => {
    const speed = speeds.get(copy) as number;
    if (mode !== 'hedged') return 0;
    // A provider of unknown speed goes first, which is how its speed becomes known.
    if (speed === Infinity) return -1;
    return speed >= fastEnough ? 0 : 1 / (1 + speed);
  };
  const keyed = copies.map((copy) => ({
    copy,
    keys: [troubleOf(copy), slownessOf(copy), mode === 'degraded' ? -copy.index : copy.index],
  }));
  keyed.sort((a, b) => a.keys.map((key, i) => key - at(b.keys, i)).find(Boolean) ?? 0);
  return keyed.map(({ copy }) => copy);
}

function troubleOf({ provider, confirmed }: Copy): number {
  if (provider.fault || !confirmed) return 2;
  return provider.isLagging ? 1 : 0;
}
