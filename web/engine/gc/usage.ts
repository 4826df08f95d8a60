import type { Catalog, View } from '../catalog/index.ts';
import { isIn, KEYS, References, type StripeRow, slicesOf } from '../catalog/index.ts';
import { linkCoding, packBytesOfCopy, readLinks } from '../links/index.ts';
import type { SchemeId } from '../schemes/index.ts';
import { pieceCount, StripeShape, schemeById } from '../schemes/index.ts';
import { fileBytesIn } from '../transfer/index.ts';
import { getOrAdd, sum } from '../util/index.ts';
import { planRepacking } from './repack-plan.ts';
import { Owners, SPACE_PARTS, type Space, type SpacePart, shareBytesOf } from './space.ts';
import { Window } from './window.ts';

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
  /** What `heldBytes` is held for. `freeable` leaves out packs that no record names. */
  space: Space;
  /** For each scheme that some pack is stored with. */
  schemes: (Sizes & { scheme: SchemeId })[];
  /** In the order of the providers file. */
  providers: { label: string; heldBytes: number }[];
}

const FIELDS = ['logicalBytes', 'logicalShareBytes', 'transferredBytes', 'heldBytes'] as const;

/** Adds up the sizes from the catalog alone, which it reads whole, a slice at a time. */
export async function usageOf(catalog: Catalog, signal: AbortSignal): Promise<Usage> {
  const links = await readLinks(catalog);
  const window = await Window.of(catalog, false);
  return catalog.read(async (view) => {
    const bySchemes = new Map<SchemeId, Sizes>();
    const sizesFor = (scheme: SchemeId): Sizes =>
      getOrAdd(bySchemes, scheme, () => sizesOf(() => 0));
    const held = new Map<string | undefined, number>();
    const hold = (scheme: SchemeId, holders: readonly string[], bytes: number): number => {
      const members = holders.filter((it) => catalog.providerSet.ids.includes(it));
      for (const id of members) {
        sizesFor(scheme).heldBytes += bytes;
        held.set(id, (held.get(id) ?? 0) + bytes);
      }
      return members.length * bytes;
    };
    const space = Object.fromEntries(SPACE_PARTS.map(({ id }) => [id, 0])) as Space;
    for await (const use of stripesWithUse(catalog, view, window, signal)) {
      const { stripe, logicalBytes, liveBytes } = use;
      const sizes = sizesFor(stripe.scheme);
      sizes.logicalBytes += logicalBytes;
      sizes.logicalShareBytes += (logicalBytes * pieceCount(stripe)) / stripe.k;
      sizes.transferredBytes += shareBytesOf(stripe, liveBytes);
      const holders = stripe.packs.flatMap((pack) => pack.holders);
      const heldBytes = hold(
        stripe.scheme,
        holders,
        new StripeShape(stripe, stripe.length).packBytes,
      );
      // A stripe may lack packs, and then holds less than its shares would take.
      let rest = heldBytes;
      const take = (part: SpacePart, bytes: number): void => {
        const taken = Math.min(rest, Math.round(bytes));
        space[part] += taken;
        rest -= taken;
      };
      for (const [part, bytes] of use.parts) take(part, shareBytesOf(stripe, bytes));
      take('freeable', heldBytes * use.freeable);
      take('other', rest);
    }
    for (const [id, { ready, k, providers, bytes }] of links.records) {
      if (!ready) continue;
      const coding = linkCoding(k, providers.length);
      const holders = links.revoked.get(id) ?? providers;
      const part = links.revoked.has(id) || links.expired.has(id) ? 'freeable' : 'links';
      space[part] += hold(coding.scheme, holders, packBytesOfCopy(coding, bytes));
    }
    const schemes = [...bySchemes]
      .map(([scheme, sizes]) => ({ scheme, ...sizesOf((field) => Math.round(sizes[field])) }))
      .sort((a, b) => b.logicalBytes - a.logicalBytes);
    return {
      ...sizesOf((field) => sum(schemes.map((sizes) => sizes[field]))),
      space,
      schemes,
      providers: catalog.providerSet.providers.map(({ id, label }) => ({
        label,
        heldBytes: held.get(id) ?? 0,
      })),
    };
  });
}

async function* stripesWithUse(catalog: Catalog, view: View, window: Window, signal: AbortSignal) {
  const { keptUntil } = window;
  const { stripeBytes } = catalog.tuning;
  for (const slice of await slicesOf(catalog)) {
    const owners = new Owners();
    const isAsked = (id: string): boolean => isIn(slice, id);
    const found = await References.find(view, { isAsked, keptUntil, listener: owners, signal });
    const { current, fileBytes } = found;
    const [first] = found.unreadable;
    // The list may only have been repacked. Throwing makes `catalog.read` start again.
    if (first && (await catalog.mayStartAfresh(view, first.error, 1))) throw first.error;
    const groups = (await planRepacking(view, found, { erasesAll: false, stripeBytes })).flat();
    const repacked = new Map(
      groups.flatMap((it) => (it.isMerge ? [] : it.remnants)).map(({ id, bytes }) => [id, bytes]),
    );
    for await (const { id, stripe } of view.scan<StripeRow>(KEYS.stripe(), 'once')) {
      if (!stripe || !isAsked(id)) continue;
      const logicalBytes = fileBytes.get(id) ?? 0;
      const liveBytes = sum((current.get(id) ?? []).map(({ length }) => length));
      const whole = fileBytesIn(stripe);
      const keptBytes = found.needed.has(id) ? (repacked.get(id) ?? whole) : 0;
      yield {
        stripe,
        logicalBytes,
        // Lists of extents are live too, and are no file's data.
        liveBytes: Math.min(logicalBytes, liveBytes),
        parts: [...owners.of(id), ['history', found.historyBytesIn(id)] as const],
        /** The share of it that a collection would free. */
        freeable: keptBytes === 0 ? 1 : Math.max(0, 1 - keptBytes / whole),
      };
    }
  }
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
