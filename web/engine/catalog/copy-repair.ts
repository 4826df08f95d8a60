import { ProviderError } from '../errors.ts';
import { STRAGGLER_GRACE_MS } from '../membership/index.ts';
import type { TrackedProvider } from '../providers/index.ts';
import { forEachAhead, gather } from '../util/index.ts';
import type { Catalog } from './catalog.ts';
import { byPosition } from './changes.ts';
import type { KnownRecord } from './known-record.ts';
import { writerQuorum } from './quorums.ts';
import { anyCovers } from './snapshot.ts';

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

/** The state of the records at each provider that answers. */
export async function checkCopies(
  catalog: Catalog,
  options: CopyCheckOptions,
): Promise<CopyCheck[]> {
  const { signal, thorough = true } = options;
  await catalog.sync(signal, { thorough });
  const unserved = catalog.unserved.map(({ known }) => known);
  const records = [...catalog.view.records.values()]
    .filter((it) => !unserved.includes(it))
    .sort(byPosition);
  const looks = catalog.providerSet.providers.map((it) => lookAt(catalog, it, records, options));
  const findings = await gather(looks, () => false, 0, signal);
  // A snapshot may have replaced records meanwhile, and those are not missing.
  if (findings.some((it) => it?.bad.size)) await catalog.sync(signal);
  const checks = findings
    .filter((it) => it !== undefined)
    .map(async ({ provider, bad }) => {
      const damagedHashes = [...bad].flatMap(([{ hash }, state]) =>
        state === 'damaged' ? hash : [],
      );
      const check: CopyCheck = { provider, missing: 0, damaged: 0, repaired: 0, damagedHashes };
      let takesPuts = options.repair;
      for (const known of records) {
        const state = catalog.view.records.has(known.hash) && bad.get(known);
        if (!state) continue;
        check[state] += 1;
        takesPuts &&= await succeeds(catalog.copies.put(provider, known));
        if (takesPuts) check.repaired += 1;
        else if (options.repair) check.refusal ??= provider.fault?.message;
      }
      return check;
    });
  return Promise.all(checks);
}

async function lookAt(
  { copies, reader }: Catalog,
  provider: TrackedProvider,
  records: readonly KnownRecord[],
  { deep, signal }: CopyCheckOptions,
): Promise<{ provider: TrackedProvider; bad: Map<KnownRecord, 'missing' | 'damaged'> }> {
  const listed = new Set(await copies.list(provider, false, signal));
  const bad = new Map<KnownRecord, 'missing' | 'damaged'>();
  await forEachAhead(records, REQUESTS_AT_ONCE, signal, async (known) => {
    const { hash } = known;
    const copy = listed.has(hash) ? deep && (await copies.fetch(provider, hash, signal)) : 'absent';
    if (copy === 'unreachable') throw new ProviderError('transient', 'not reachable');
    if (copy === 'absent') bad.set(known, 'missing');
    if (copy !== 'damaged') return;
    bad.set(known, 'damaged');
    reader.report(hash, `is damaged at ${provider.label}`, provider.label);
  });
  return { provider, bad };
}

/**
 * Deletes the records that the snapshots cover. A provider gets the snapshots first, so whoever
 * held a record goes on holding it in one form or the other.
 */
export async function deleteCovered(catalog: Catalog, signal: AbortSignal): Promise<void> {
  const { copies, providerSet, view } = catalog;
  if (view.snapshots.length === 0 || catalog.unserved.length > 0) return;
  if (view.snapshots.some(({ known }) => catalog.auditor.isSuspect(known))) return;
  const quorum = writerQuorum(providerSet, 'Replacing old records');
  for (const { known } of view.snapshots) await copies.spread(known, quorum, signal);
  const deleteAt = async (provider: TrackedProvider): Promise<true> => {
    const held = copies.heldBy(provider);
    for (const { known } of view.snapshots) {
      if (!held.has(known.hash)) await copies.put(provider, known);
    }
    const others = [...held].filter((hash) => !view.records.has(hash));
    await forEachAhead(others, REQUESTS_AT_ONCE, signal, async (hash) => {
      if (!(await anyCovers(view.snapshots, hash))) return;
      await provider.delete(`records/${hash}`, { signal });
      held.delete(hash);
    });
    return true;
  };
  const providers = providerSet.providers.filter((it) => it.id !== undefined && !it.isDown);
  // One that fails, or may not delete, keeps records that readers then skip.
  const isEnough = (done: unknown[]): boolean => done.length >= providerSet.quorum;
  await gather(providers.map(deleteAt), isEnough, STRAGGLER_GRACE_MS, signal);
}

/** Whether a request to a provider succeeded. Any other failure is thrown. */
export function succeeds(request: Promise<unknown>): Promise<boolean> {
  return request.then(
    () => true,
    (error) => {
      if (error instanceof ProviderError) return false;
      throw error;
    },
  );
}
