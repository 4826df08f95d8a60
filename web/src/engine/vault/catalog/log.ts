import { ProviderError, StrewError, TooFewProvidersError } from '../../errors.ts';
import { hashOf, splitName } from '../../format/names.ts';
import type { Roster } from '../../providers/roster.ts';
import type { TrackedProvider } from '../../providers/tracked.ts';
import type { Problem } from '../../transfer/context.ts';
import type { Patience } from '../../transfer/patience.ts';
import { forEachAhead, gather } from '../../util/async.ts';
import type { Bytes } from '../../util/bytes.ts';
import { getOrAdd } from '../../util/lists.ts';
import type { VaultKeys } from '../keys.ts';
import { STRAGGLER_GRACE_MS } from '../session.ts';
import type { CatalogIndex } from './catalog-index.ts';
import { type Changes, openRecord, sealRecord } from './record.ts';

const RECORDS_AT_ONCE = 6;
const WRITING = 'Changing the vault';

export interface LogParts {
  keys: VaultKeys;
  roster: Roster;
  index: CatalogIndex;
  report(problem: Problem): void;
}

/** Keeps the index and the providers' copies of the catalog's records in step. */
export class CatalogLog {
  readonly #parts: LogParts;
  /** For each record, the providers that are known to hold it. */
  readonly #holders = new Map<string, Set<TrackedProvider>>();
  /** Records whose bytes are sound, but not this vault's. Fetching them again would not help. */
  readonly #rejected = new Set<string>();
  readonly #copying = new Set<Promise<unknown>>();
  #listedBy: TrackedProvider[] = [];

  constructor(parts: LogParts) {
    this.#parts = parts;
  }

  get quorum(): number {
    return this.#parts.roster.quorum;
  }

  /** Why the vault is read-only, as of the last sync; undefined when it is not. */
  get shortfall(): TooFewProvidersError | undefined {
    return this.#listedBy.length < this.quorum ? this.#tooFew(this.#listedBy) : undefined;
  }

  /** Reads the records that this device lacks, from whichever providers answer. */
  async sync(signal: AbortSignal): Promise<void> {
    const { roster, index } = this.#parts;
    const listings = await gather(
      roster.providers.map((provider) => this.#list(provider, signal)),
      (providers) => providers.length >= this.quorum,
      STRAGGLER_GRACE_MS,
      signal,
    );
    this.#listedBy = listings.filter((provider) => provider !== undefined);
    const unread = [...this.#holders.keys()].filter(
      (hash) => !index.links.has(hash) && !this.#rejected.has(hash),
    );
    await forEachAhead(unread, RECORDS_AT_ONCE, signal, (hash) => this.#read(hash, signal));
    this.#reportGaps();
  }

  /** Resolves once the record is committed. Copies to further providers may still be on their way. */
  async commit(changes: Changes, patience: Patience, signal: AbortSignal): Promise<void> {
    const { keys, index } = this.#parts;
    const known = [...index.links.values()];
    const built = new Set(known.flatMap(({ parents }) => parents));
    const record = {
      parents: known.map(({ hash }) => hash).filter((hash) => !built.has(hash)),
      depth: known.reduce((deepest, { depth }) => Math.max(deepest, depth), 0) + 1,
      time: Date.now(),
      ...changes,
    };
    // Sealed once: a second sealing would have another name, and add every file twice.
    const sealed = await sealRecord(keys, record);
    const hash = await hashOf(sealed);
    await patience.retry(signal, async (attempt) => {
      if (attempt > 0 || this.shortfall) await this.sync(signal);
      if (this.shortfall) throw this.shortfall;
      for (const link of known) {
        if (this.#holdersOf(link.hash).size >= this.quorum) continue;
        await this.#copyOut(link.hash, await index.sealedRecord(link.hash), signal);
      }
      await this.#copyOut(hash, sealed, signal);
    });
    await index.add(hash, record, sealed);
  }

  /** Resolves once no copy is on its way. */
  async settled(): Promise<void> {
    await Promise.all(this.#copying);
  }

  #holdersOf(hash: string): Set<TrackedProvider> {
    return getOrAdd(this.#holders, hash, () => new Set());
  }

  async #list(provider: TrackedProvider, signal: AbortSignal): Promise<TrackedProvider> {
    await this.#parts.roster.review(provider);
    if (provider.id === undefined) throw new ProviderError('transient', 'not identified');
    const heldBefore = [...this.#holders].filter(([, holders]) => holders.has(provider));
    const names = await provider.listAll('records', { signal });
    const hashes = new Set(names.map((name) => splitName(name).hash));
    for (const [hash, holders] of heldBefore) if (!hashes.has(hash)) holders.delete(provider);
    for (const hash of hashes) this.#holdersOf(hash).add(provider);
    return provider;
  }

  async #read(hash: string, signal: AbortSignal): Promise<void> {
    const { keys, index } = this.#parts;
    const sealed = await this.#fetch(hash, signal);
    if (!sealed) return;
    try {
      await index.add(hash, await openRecord(keys, sealed), sealed);
    } catch (error) {
      if (!(error instanceof StrewError && error.code === 'damaged')) throw error;
      this.#rejected.add(hash);
      const holders = [...this.#holdersOf(hash)].map(({ label }) => label).join(', ');
      this.#report(hash, `at ${holders} is ignored: ${error.message}`);
    }
  }

  async #fetch(hash: string, signal: AbortSignal): Promise<Bytes | undefined> {
    const holders = this.#holdersOf(hash);
    if (holders.size === 0) return undefined;
    for (const provider of [...holders].sort((a, b) => Number(!!a.fault) - Number(!!b.fault))) {
      const bytes = await provider.getWhole(`records/${hash}`, { signal }).catch((error) => {
        if (!(error instanceof ProviderError)) throw error;
      });
      if (!bytes) continue;
      if ((await hashOf(bytes)) === hash) return bytes;
      holders.delete(provider);
      this.#report(hash, `is damaged at ${provider.label}`, provider.label);
    }
    this.#report(hash, 'has no sound copy within reach, so files may be missing or out of date');
    return undefined;
  }

  #reportGaps(): void {
    const { links } = this.#parts.index;
    for (const { hash, parents } of links.values()) {
      for (const parent of parents) {
        if (links.has(parent) || this.#holders.has(parent)) continue;
        this.#report(parent, 'is missing, so files may be missing or out of date');
      }
      if (!this.shortfall && this.#holdersOf(hash).size === 0) {
        this.#report(
          hash,
          'is gone from the providers. The next change puts this device’s copy back',
        );
      }
    }
  }

  async #copyOut(hash: string, sealed: Bytes, signal: AbortSignal): Promise<void> {
    const holders = this.#holdersOf(hash);
    const { roster } = this.#parts;
    const copies = roster.ids.map(async (id) => {
      const provider = await roster.reach(id);
      if (!provider || holders.has(provider)) return;
      await provider.put(`records/${hash}`, sealed);
      holders.add(provider);
    });
    const copying: Promise<unknown> = Promise.allSettled(copies).then(() =>
      this.#copying.delete(copying),
    );
    this.#copying.add(copying);
    await gather(copies, () => holders.size >= this.quorum, 0, signal);
    if (holders.size < this.quorum) throw this.#tooFew([...holders]);
  }

  #tooFew(usable: readonly TrackedProvider[]): TooFewProvidersError {
    const { roster } = this.#parts;
    const missing = roster.ids.filter((id) => !usable.some((provider) => provider.id === id));
    return new TooFewProvidersError(
      WRITING,
      this.quorum,
      usable.length,
      roster.problemsOf(missing),
    );
  }

  #report(hash: string, predicate: string, provider?: string): void {
    const message = `The catalog record ${hash.slice(0, 12)} ${predicate}.`;
    this.#parts.report({ kind: 'record', provider, message });
  }
}
