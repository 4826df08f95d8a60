import type { Catalog } from '../catalog/index.ts';
import { isIn, KEYS, PackSet, type Slice, type StripeRow, type View } from '../catalog/index.ts';
import { ProviderError, StrewError } from '../errors.ts';
import {
  decodePackHead,
  hashOf,
  measurePackHead,
  type ObjectName,
  splitName,
} from '../format/index.ts';
import type { TrackedProvider } from '../providers/index.ts';
import { type Bytes, forEachAhead, KIB, sum } from '../util/index.ts';

const HEADS_AT_ONCE = 4;
/** Holds the head of any pack that a full stripe of 64 chunks has. */
const USUAL_HEAD_BYTES = 4 * KIB;

/** One provider's copy of a pack. */
export interface PackCopy {
  provider: TrackedProvider;
  name: ObjectName;
  /** Zero where that is not known. */
  bytes: number;
  /** Whether storage that deduplicates may keep parts of it for other packs. */
  mayBeShared?: boolean;
}

export interface Orphan extends PackCopy {
  /** Undefined when its head is damaged, so that it is of no use to any stripe. */
  stripe: string | undefined;
}

/** The packs of a slice that no stripe in the catalog names. Some may belong to running uploads. */
export async function findOrphans(
  catalog: Catalog,
  slice: Slice,
  signal: AbortSignal,
  onUnreachable: (provider: TrackedProvider, error: ProviderError) => void,
): Promise<Orphan[]> {
  const providers = catalog.providerSet.providers.filter(({ id }) => id !== undefined);
  const reportAt =
    (provider: TrackedProvider) =>
    (error: unknown): undefined => {
      if (!(error instanceof ProviderError)) throw error;
      onUnreachable(provider, error);
    };
  const read = async (view: View) => ({ view, packs: await packsNamedIn(view, slice) });
  const before = await catalog.read(read);
  const listings = await Promise.all(
    providers.map((it) => listOthers(it, slice, before.packs, signal).catch(reportAt(it))),
  );
  // After the listings, so that fewer packs of running uploads are taken for orphans.
  await catalog.sync(signal);
  const { packs: named } = catalog.view === before.view ? before : await catalog.read(read);
  const orphans: Orphan[] = [];
  const identifyAll = async (provider: TrackedProvider, i: number): Promise<void> => {
    const names = listings[i]?.filter((name) => !named.has(splitName(name).hash));
    await forEachAhead(names ?? [], HEADS_AT_ONCE, signal, async (name) => {
      const orphan = await identify(provider, name, signal);
      if (orphan) orphans.push(orphan);
    }).catch(reportAt(provider));
  };
  await Promise.all(providers.map(identifyAll));
  return orphans;
}

async function packsNamedIn(view: View, slice: Slice): Promise<PackSet> {
  const packs = new PackSet();
  for await (const rows of view.batches<StripeRow>(KEYS.stripe(), 'once')) {
    for (const { hash } of rows.flatMap(({ stripe }) => stripe?.packs ?? []))
      if (isIn(slice, hash)) packs.add(hash);
  }
  return packs;
}

/** The provider's packs in a slice, less the `named` ones, which it never holds in memory. */
function listOthers(
  provider: TrackedProvider,
  { start, end }: Slice,
  named: PackSet,
  signal: AbortSignal,
): Promise<ObjectName[]> {
  return provider.listAll('packs', {
    after: `packs/${start.padEnd(64, '0')}`,
    before: `packs/${end}`,
    isWanted: (name) => !named.has(splitName(name).hash),
    signal,
  });
}

/** Undefined for a pack that has gone, or that a later Strew wrote. */
async function identify(
  provider: TrackedProvider,
  name: ObjectName,
  signal: AbortSignal,
): Promise<Orphan | undefined> {
  const start = (length: number): Promise<Bytes> =>
    provider.getRange(name, { offset: 0, length }, { signal });
  try {
    const first = await start(USUAL_HEAD_BYTES);
    const headBytes = measurePackHead(first);
    const head = headBytes > first.length ? await start(headBytes) : first.subarray(0, headBytes);
    if ((await hashOf(head)) === splitName(name).hash) {
      const { stripeId, spans } = decodePackHead(head);
      const bytes = headBytes + sum(spans.map(({ length }) => length));
      return { provider, name, bytes, stripe: stripeId };
    }
  } catch (error) {
    if (!(error instanceof StrewError)) throw error;
    const fault = error instanceof ProviderError ? error.fault : error.code;
    if (fault === 'absent' || fault === 'newer-format') return undefined;
    if (fault !== 'corrupt' && fault !== 'damaged') throw error;
  }
  return { provider, name, bytes: 0, stripe: undefined };
}
