import type { Catalog, View } from '../catalog/index.ts';
import { isIn, KEYS, References, type StripeRow, slicesOf } from '../catalog/index.ts';
import { linkCoding, packBytesOfCopy, readLinks } from '../links/index.ts';
import type { SchemeId } from '../schemes/index.ts';
import { pieceCount, StripeShape, schemeById } from '../schemes/index.ts';
import { dataBytesOf } from '../transfer/index.ts';
import { formatBytes, getOrAdd, sum } from '../util/index.ts';

/**
 * CDStore's sizes, as far as one vault can know them. What a node then shares, it tells no tenant.
 */
export interface Sizes {
  /** Every version of every file, those in the trash too, as far as its extents can be read. */
  logicalBytes: number;
  /** Their pieces on all providers, if nothing were deduplicated: n / k times as much. */
  logicalShareBytes: number;
  /** The same with each stored chunk counted once, and compressed: what had to be sent for those files. */
  transferredBytes: number;
  /**
   * All the vault's packs: also heads, links, and what a collection would free. Not the catalog's
   * records, whose sizes no listing gives.
   */
  heldBytes: number;
}

export interface Usage extends Sizes {
  /** Of `heldBytes`: the pieces of removed files, which only history holds. */
  historyBytes: number;
  /** For each scheme that some pack is stored with. */
  schemes: (Sizes & { scheme: SchemeId })[];
  /** In the order of the providers file. */
  providers: { label: string; heldBytes: number }[];
}

const FIELDS = ['logicalBytes', 'logicalShareBytes', 'transferredBytes', 'heldBytes'] as const;

/** Adds up the sizes from the catalog alone, which it reads whole, a slice at a time. */
export async function usageOf(catalog: Catalog, signal: AbortSignal): Promise<Usage> {
  const links = await readLinks(catalog);
  return catalog.read(async (view) => {
    const bySchemes = new Map<SchemeId, Sizes>();
    const sizesFor = (scheme: SchemeId): Sizes =>
      getOrAdd(bySchemes, scheme, () => sizesOf(() => 0));
    const held = new Map<string | undefined, number>();
    const hold = (scheme: SchemeId, holders: readonly string[], bytes: number): void => {
      for (const id of holders.filter((it) => catalog.providerSet.ids.includes(it))) {
        sizesFor(scheme).heldBytes += bytes;
        held.set(id, (held.get(id) ?? 0) + bytes);
      }
    };
    let historyBytes = 0;
    for await (const use of stripesWithUse(catalog, view, signal)) {
      const { stripe, logicalBytes, liveBytes, pastBytes } = use;
      const sizes = sizesFor(stripe.scheme);
      const factor = pieceCount(stripe) / stripe.k;
      sizes.logicalBytes += logicalBytes;
      sizes.logicalShareBytes += logicalBytes * factor;
      const compressed = stripe.length / dataBytesOf(stripe);
      sizes.transferredBytes += liveBytes * factor * compressed;
      historyBytes += Math.ceil(pastBytes * factor * compressed);
      const holders = stripe.packs.flatMap((pack) => pack.holders);
      hold(stripe.scheme, holders, new StripeShape(stripe, stripe.length).packBytes);
    }
    for (const [id, { ready, k, providers, bytes }] of links.records) {
      const coding = linkCoding(k, providers.length);
      if (ready)
        hold(coding.scheme, links.revoked.get(id) ?? providers, packBytesOfCopy(coding, bytes));
    }
    const schemes = [...bySchemes]
      .map(([scheme, sizes]) => ({ scheme, ...sizesOf((field) => Math.round(sizes[field])) }))
      .sort((a, b) => b.logicalBytes - a.logicalBytes);
    return {
      ...sizesOf((field) => sum(schemes.map((sizes) => sizes[field]))),
      historyBytes,
      schemes,
      providers: catalog.providerSet.providers.map(({ id, label }) => ({
        label,
        heldBytes: held.get(id) ?? 0,
      })),
    };
  });
}

async function* stripesWithUse(catalog: Catalog, view: View, signal: AbortSignal) {
  for (const slice of await slicesOf(catalog)) {
    const found = await References.find(view, { isAsked: (id) => isIn(slice, id), signal });
    const { current, fileBytes } = found;
    const [first] = found.unreadable;
    // The list may only have been repacked. Throwing makes `catalog.read` start again.
    if (first && (await catalog.mayStartAfresh(view, first.error, 1))) throw first.error;
    for await (const { id, stripe } of view.scan<StripeRow>(KEYS.stripe(), 'once')) {
      if (!stripe || !isIn(slice, id)) continue;
      const logicalBytes = fileBytes.get(id) ?? 0;
      const liveBytes = sum((current.get(id) ?? []).map(({ length }) => length));
      const pastBytes = found.historyBytesIn(id);
      // Lists of extents are live too, and are no file's data.
      yield { stripe, logicalBytes, liveBytes: Math.min(logicalBytes, liveBytes), pastBytes };
    }
  }
}

export function describeHistoryBytes({ historyBytes }: Usage): string {
  return `History holds ${formatBytes(historyBytes)} of removed files at the providers.`;
}

/** Why a provider's disk shows another figure than `heldBytes`. */
export function describeHeldBytes({ schemes }: Usage): string {
  const shared = schemes.map(({ scheme }) => scheme).filter((id) => schemeById(id).deduplication);
  const names = new Intl.ListFormat('en-GB').format(shared);
  return (
    'These are packs as they were sent. Each provider also holds the catalog, which is not counted.' +
    (names && ` Storage that deduplicates keeps the repeats in ${names} once, and so needs less.`)
  );
}

function sizesOf(value: (field: keyof Sizes) => number): Sizes {
  return Object.fromEntries(FIELDS.map((field) => [field, value(field)])) as unknown as Sizes;
}
