import { ProviderError } from '../errors.ts';
import type { TrackedProvider } from '../providers/index.ts';
import { forEachAhead, gather } from '../util/index.ts';
import type { Catalog } from './catalog.ts';
import { segmentsOf } from './changes.ts';
import { discardSegment } from './record.ts';

const REQUESTS_AT_ONCE = 4;

export interface CopyCheckOptions {
  /** Reads every copy, rather than trust the listings. */
  deep?: boolean | undefined;
  /** Puts a sound copy wherever one is missing or damaged. */
  repair?: boolean | undefined;
  /** Reads the snapshots' pages from the providers. By default it does. */
  thorough?: boolean | undefined;
  signal: AbortSignal;
}

export interface CopyCheck {
  provider: TrackedProvider;
  /** Copies that were missing or damaged before any repair. */
  missing: number;
  damaged: number;
  repaired: number;
  /** Why the provider did not take a copy. */
  refusal?: string | undefined;
  /** The hashes of the records whose copies were found damaged. */
  damagedHashes: string[];
}

/** The state of the records and segments at each provider that answers. */
export async function checkCopies(
  catalog: Catalog,
  options: CopyCheckOptions,
): Promise<CopyCheck[]> {
  const { signal, thorough = true } = options;
  await catalog.sync(signal, { thorough });
  const unserved = new Set(
    catalog.unserved.flatMap(({ known }) => [known.hash, ...segmentsOf(known.record)]),
  );
  // What only the cache has may follow a snapshot that turns out to be lost.
  const isUnproven = (hash: string): boolean =>
    catalog.auditor.isUncertain && catalog.copies.holdersOf(hash).length === 0;
  const objects = catalog.view.objects.filter((hash) => !unserved.has(hash) && !isUnproven(hash));
  const looks = catalog.providerSet.providers.map((it) => lookAt(catalog, it, objects, options));
  const findings = await gather(looks, () => false, 0, signal);
  // A snapshot may have replaced records meanwhile, and those are not missing.
  if (findings.some((it) => it?.bad.size)) await catalog.sync(signal);
  const checks = findings
    .filter((it) => it !== undefined)
    .map(async ({ provider, bad }) => {
      const damagedHashes = [...bad].flatMap(([hash, state]) => (state === 'damaged' ? hash : []));
      const check: CopyCheck = { provider, missing: 0, damaged: 0, repaired: 0, damagedHashes };
      let takesPuts = options.repair;
      const { copies, view } = catalog;
      for (const hash of view.objects) {
        const state = bad.get(hash);
        if (!state) continue;
        check[state] += 1;
        const known = view.records.get(hash);
        takesPuts &&= await succeeds(
          known ? copies.put(provider, known) : copies.bringSegments(provider, [hash]),
        );
        if (takesPuts) check.repaired += 1;
        else if (options.repair) check.refusal ??= provider.fault?.message;
      }
      return check;
    });
  return Promise.all(checks);
}

async function lookAt(
  { copies, reader, view }: Catalog,
  provider: TrackedProvider,
  objects: readonly string[],
  { deep, signal }: CopyCheckOptions,
): Promise<{ provider: TrackedProvider; bad: Map<string, 'missing' | 'damaged'> }> {
  const listed = new Set(await copies.list(provider, false, signal));
  const bad = new Map<string, 'missing' | 'damaged'>();
  const look = async (hash: string): Promise<void> => {
    const isRead = deep || copies.isDamagedAt(provider, hash);
    const copy = listed.has(hash)
      ? isRead && (await copies.fetch(provider, hash, signal))
      : 'absent';
    if (typeof copy === 'object') discardSegment(copy);
    if (copy === 'unreachable') throw new ProviderError('transient', 'not reachable');
    if (copy === 'absent') bad.set(hash, 'missing');
    if (copy !== 'damaged') return;
    bad.set(hash, 'damaged');
    reader.report(hash, `is damaged at ${provider.label}`, provider.label);
  };
  const records = objects.filter((hash) => view.records.has(hash));
  await forEachAhead(records, REQUESTS_AT_ONCE, signal, look);
  // Segments are large, and every provider's are read at the same time.
  for (const hash of objects) if (!view.records.has(hash)) await look(hash);
  return { provider, bad };
}

/** Whether a request to a provider succeeded. Any other failure is thrown. */
function succeeds(request: Promise<unknown>): Promise<boolean> {
  return request.then(
    () => true,
    (error) => {
      if (error instanceof ProviderError) return false;
      throw error;
    },
  );
}
