import { LRUCache } from 'lru-cache';
import { piecesNeeded } from '../schemes/index.ts';
import type { PlacedPack, Stripe, TransferContext } from '../transfer/index.ts';
import { type CheckDepth, type CopyState, PackCopies } from '../transfer/index.ts';
import { gather } from '../util/index.ts';
import { remember } from './local-store.ts';

const ANSWERS_KEPT = 10_000;

/** A stripe is 'lost' only if providers have said that they lack too many of its packs. */
export type Availability = 'readable' | 'lost' | 'unknown';

export interface ProbeOptions {
  signal: AbortSignal;
  /** By default, a pack's last byte is read. */
  checkDepth?: CheckDepth | undefined;
  /** Counts a provider that gives no answer as one that lacks its pack. */
  silentIsMissing?: boolean | undefined;
}

/** Tells whether a stripe can be read now. It asks about each once. */
export function readabilityCheck(
  context: TransferContext,
  signal: AbortSignal,
): (stripe: Stripe) => Promise<boolean> {
  const answers = new LRUCache<string, Promise<boolean>>({ max: ANSWERS_KEPT });
  const probe = async (stripe: Stripe): Promise<boolean> =>
    (await probeStripe(context, stripe, { signal })) === 'readable';
  return (stripe) => remember(answers, stripe.id, () => probe(stripe));
}

/** Asks the providers whether they hold enough of a stripe's packs to read it. */
export async function probeStripe(
  context: TransferContext,
  stripe: Stripe,
  { signal, checkDepth = 'length', silentIsMissing }: ProbeOptions,
): Promise<Availability> {
  const { providerSet } = context;
  const copies = new PackCopies(context, stripe, { signal, onReceived() {} });
  const probePack = async ({ holders, tried }: PlacedPack, index: number): Promise<CopyState> => {
    let state: CopyState = 'missing';
    for (const id of [...holders, ...tried].filter((it) => providerSet.ids.includes(it))) {
      const provider = await providerSet.reach(id);
      const found = provider
        ? await copies.inspect({ index, id, provider }, checkDepth)
        : 'unknown';
      if (found === 'sound') return found;
      if (found === 'unknown' && !silentIsMissing) state = found;
    }
    return state;
  };
  const needed = piecesNeeded(stripe);
  const availabilityOf = (states: readonly (CopyState | undefined)[]): Availability => {
    const count = (state: CopyState): number => states.filter((it) => it === state).length;
    if (count('sound') >= needed) return 'readable';
    return stripe.packs.length - count('missing') < needed ? 'lost' : 'unknown';
  };
  const isDecided = (states: readonly CopyState[]): boolean => availabilityOf(states) !== 'unknown';
  return availabilityOf(await gather(stripe.packs.map(probePack), isDecided, 0, signal));
}
