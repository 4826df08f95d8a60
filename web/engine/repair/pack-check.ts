import type { TrackedProvider } from '../providers/index.ts';
import type { Stripe, TransferContext } from '../transfer/index.ts';
import { type CopyState, PackCopies, type PackCopy } from '../transfer/index.ts';
import { at, forEachAhead, type Many } from '../util/index.ts';
import type { Flaws } from './findings.ts';
import type { MaintenanceRun } from './run.ts';

/** A browser has six connections to a host. */
const STRIPES_AT_ONCE = 4;

export type VerifyDepth =
  /** Reads every root, record and pack. */
  | 'full'
  /** Reads the roots and a sample of each pack, and lists the records. */
  | 'quick'
  /** As `quick`, but it only lists the packs. Damage counts as this device last found it. */
  | 'known';

/** The providers that hold some stripes: the vault's own, or those of one share link. */
export interface PackStore {
  readonly context: TransferContext;
  /** False for a provider that has left. Its copies are ignored. */
  has(id: string): boolean;
  /** Undefined for a provider that cannot be used now. */
  reach(id: string): Promise<TrackedProvider | undefined>;
  /** What earlier checks have found wrong with the stripe. */
  knownFlaws(stripe: Stripe): Promise<Flaws>;
  /** Whether to read this stripe whole or by sample, where the depth is not to decide. */
  readsWhole?: ((stripeId: string) => boolean) | undefined;
}

/** What was found at one provider that holds a pack, or may hold it. */
export interface CopyResult {
  id: string;
  /** Undefined when its provider cannot be reached. */
  copy: PackCopy | undefined;
  /** False where the pack was only tried, so that its absence is no loss. */
  isHolder: boolean;
  state: CopyState;
  /** The provider's error, when that left the state unknown. */
  cause: string | undefined;
}

export interface StripeResult {
  stripe: Stripe;
  /** By pack. */
  results: CopyResult[][];
  /** From before this check. */
  known: Flaws;
  flaws: Flaws;
}

/** Checks every pack of these stripes, and writes to no provider. */
export function checkPacks(
  store: PackStore,
  stripes: Many<Stripe>,
  depth: VerifyDepth,
  run: MaintenanceRun,
  onChecked: (result: StripeResult, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  return forEachAhead(stripes, STRIPES_AT_ONCE, run.signal, async (stripe, signal) => {
    const copies = new PackCopies(store.context, stripe, { signal, onReceived: run.onReceived });
    const known = await store.knownFlaws(stripe);
    const isWhole = store.readsWhole?.(stripe.id) ?? depth === 'full';
    const results = await checkStripe(store, stripe, async (copy) => {
      if (depth === 'known') {
        const isHolder = at(stripe.packs, copy.index).holders.includes(copy.id);
        return known[copy.id] ?? (isHolder ? 'sound' : 'missing');
      }
      // A sample could miss damage that is already known, and so clear it.
      const isSample = !isWhole && known[copy.id] !== 'damaged';
      // The only piece of a small pack comes with its head and its last byte, in one request.
      return copies.inspect(copy, isSample && copies.shape.chunkCount > 1 ? 'sample' : 'whole');
    });
    await onChecked({ stripe, results, known, flaws: flawsIn(results.flat(), known) }, signal);
  });
}

/** Inspects each pack at its holders and, if none is sound, at the providers where it was tried. */
export function checkStripe(
  store: Pick<PackStore, 'has' | 'reach'>,
  { packs }: Stripe,
  inspect: (copy: PackCopy) => Promise<CopyState>,
): Promise<CopyResult[][]> {
  const checkAt = (ids: string[], index: number, isHolder: boolean): Promise<CopyResult[]> =>
    Promise.all(
      ids
        .filter((id) => store.has(id))
        .map(async (id) => {
          const provider = await store.reach(id);
          const copy = provider && { index, id, provider };
          const state = copy ? await inspect(copy) : 'unknown';
          const cause = state === 'unknown' ? provider?.fault?.message : undefined;
          return { id, copy, isHolder, state, cause };
        }),
    );
  return Promise.all(
    packs.map(async ({ holders, tried }, index) => {
      const held = await checkAt(holders, index, true);
      return held.some(isSound) ? held : [...held, ...(await checkAt(tried, index, false))];
    }),
  );
}

export function isSound({ state }: CopyResult): boolean {
  return state === 'sound';
}

/** A provider that gives no answer now keeps the flaw that it was known to have. */
export function flawsIn(results: readonly CopyResult[], known: Flaws): Flaws {
  const flaws: Flaws = {};
  for (const { id, copy, isHolder, state } of results) {
    if (state === 'sound' || (state !== 'damaged' && !isHolder)) continue;
    const flaw = state === 'unknown' ? (known[id] ?? (copy && state)) : state;
    if (flaw) flaws[id] = flaw;
  }
  return flaws;
}
