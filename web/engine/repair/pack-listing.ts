import { ProviderError } from '../errors.ts';
import type { ObjectName } from '../format/names.ts';
import type { TrackedProvider } from '../providers/tracked.ts';
import type { Stripe } from '../transfer/stripe.ts';
import { abortScope } from '../util/abort.ts';
import { gather } from '../util/async.ts';
import { at } from '../util/lists.ts';
import type { Findings } from './findings.ts';

/** The names that one request lists, at nodes and buckets alike. */
export const NAMES_PER_PAGE = 1000;
/** How much longer than most providers the others may take, for each page. */
const GRACE_PER_PAGE_MS = 3000;

/** Providers by id. */
export type Providers = ReadonlyMap<string, TrackedProvider>;

export interface ListingOptions {
  /** Waits for every provider until it fails, rather than leave a slow one out. */
  patient: boolean;
  signal: AbortSignal;
}

/** Runs `list` at each provider. The result lacks those that fail, or fall far behind the rest. */
export async function listAtEach<Result>(
  providers: Providers,
  pages: number,
  { patient, signal: parent }: ListingOptions,
  list: (id: string, provider: TrackedProvider, signal: AbortSignal) => Promise<Result>,
): Promise<Map<string, Result>> {
  const { signal, abort } = abortScope(parent);
  const listings = await gather(
    [...providers].map(async ([id, provider]) => [id, await list(id, provider, signal)] as const),
    (done) => !patient && done.length > providers.size / 2,
    pages * GRACE_PER_PAGE_MS,
    signal,
  ).finally(abort);
  return new Map(listings.filter((it) => it !== undefined));
}

/**
 * Looks for the stripes' packs in the providers' listings, and notes which are missing and which
 * are back. A listing cannot show damage, so it clears none. Gives the providers that answered.
 */
export async function listPacks(
  stripes: readonly Stripe[],
  providers: Providers,
  findings: Findings,
  options: ListingOptions,
): Promise<{ listed: Providers; isAnyMissing: boolean }> {
  const packsAt = (id: string, { packs }: Stripe): string[] =>
    packs.flatMap(({ hash, holders }) => (holders.includes(id) ? hash : []));
  const pages = Math.ceil((stripes.length + 1) / NAMES_PER_PAGE);
  const missing = await listAtEach(providers, pages, options, (id, provider, signal) =>
    missingAt(provider, stripes.flatMap((stripe) => packsAt(id, stripe)).sort(), signal),
  );
  for (const stripe of stripes) {
    options.signal.throwIfAborted();
    await findings.update(stripe.id, (flaws) => {
      for (const [id, hashes] of missing) {
        if (packsAt(id, stripe).some((hash) => hashes.has(hash))) flaws[id] ??= 'missing';
        else if (flaws[id] === 'missing') delete flaws[id];
      }
    });
  }
  return {
    listed: new Map([...providers].filter(([id]) => missing.has(id))),
    isAnyMissing: [...missing.values()].some(({ size }) => size > 0),
  };
}

/** Each page starts at the next wanted pack, so a few packs take a few requests in any vault. */
async function missingAt(
  provider: TrackedProvider,
  sortedHashes: readonly string[],
  signal: AbortSignal,
): Promise<Set<string>> {
  const missing = new Set<string>();
  for (let next = 0; next < sortedHashes.length; ) {
    const first = at(sortedHashes, next);
    const { names, more } = await provider.listPage('packs', nameBefore(first), { signal });
    const last = names.at(-1) ?? '';
    if (more && last < `packs/${first}`) {
      throw new ProviderError('permanent', 'its listing never ends');
    }
    const held = new Set(names);
    for (; next < sortedHashes.length; next++) {
      const hash = at(sortedHashes, next);
      if (more && `packs/${hash}` > last) break;
      if (!held.has(`packs/${hash}`)) missing.add(hash);
    }
  }
  return missing;
}

function nameBefore(hash: string): ObjectName {
  return `packs/${(BigInt(`0x${hash}`) - 1n).toString(16).padStart(hash.length, '0')}`;
}
