import { StrewError } from '../errors.ts';
import type { VaultKeys } from '../membership/index.ts';
import type { TrackedProvider } from '../providers/index.ts';
import type { Bytes } from '../util/index.ts';
import { forEachAhead, gather, getOrAdd } from '../util/index.ts';
import { type CatalogIndex, segmentsNamedBy } from './catalog-index.ts';
import type { Miss, RecordCopies } from './copies.ts';
import { type KnownRecord, knownRecord } from './known-record.ts';
import { discardSegment, isSegment, isSnapshotName, openRecord } from './record.ts';

const RECORDS_AT_ONCE = 6;
/** So many new names are likely to be covered records that a provider has kept. */
const MANY_RECORDS = 64;

export interface ListingOptions {
  /** Listings to wait for, and how much longer to wait for the rest. */
  wanted(): number;
  graceMs: number;
  /** Whether something's safety depends on it. */
  steady: boolean;
}

export interface FetchParts {
  keys: VaultKeys;
  copies: RecordCopies;
  /** Records whose bytes are sound, but not this vault's. Fetching them again would not help. */
  rejected: Set<string>;
  report(hash: string, predicate: string, provider?: string): void;
}

/** One read of the catalog: the providers' latest listings, and the records fetched so far. */
export class RecordFetch {
  readonly signal: AbortSignal;
  readonly records = new Map<string, KnownRecord>();
  /** Records that the vault's key has sealed in a later format, each with its refusal. */
  readonly newer = new Map<string, StrewError>();
  listers: TrackedProvider[] = [];
  /** Each listed record, with the providers that list it. */
  names = new Map<string, TrackedProvider[]>();
  /** Why a record could not be had from each provider, since the latest listings. */
  misses = new Map<string, Map<TrackedProvider, Miss>>();
  /** Listed records that turned out to be absent, for the first time since the latest listings. */
  vanished: string[] = [];
  readonly #absent = new Set<string>();
  readonly #parts: FetchParts;

  constructor(parts: FetchParts, signal: AbortSignal) {
    this.#parts = parts;
    this.signal = signal;
  }

  async list({ wanted, graceMs, steady }: ListingOptions): Promise<void> {
    const { copies } = this.#parts;
    const providers = [...copies.providerSet.providers];
    const listings = await gather(
      providers.map((provider) => copies.list(provider, steady, this.signal)),
      (results) => results.length >= wanted(),
      graceMs,
      this.signal,
    );
    this.listers = providers.filter(({ id }, i) => id !== undefined && listings[i]);
    this.names = new Map();
    this.misses = new Map();
    this.vanished = [];
    providers.forEach((provider, i) => {
      for (const hash of listings[i] ?? []) getOrAdd(this.names, hash, () => []).push(provider);
    });
  }

  /** Those of the hashes that have not been fetched, or tried since the latest listings. */
  untried(hashes: Iterable<string>): string[] {
    const { rejected, copies } = this.#parts;
    const tried = [this.records, this.misses, this.newer, rejected, copies.segments];
    return [...hashes].filter((hash) => !tried.some((it) => it.has(hash)));
  }

  /** Skips those that the index has, that its snapshots cover, and that a snapshot calls segments. */
  async fetchUncovered(hashes: readonly string[], index: CatalogIndex): Promise<void> {
    const unread = hashes.filter((hash) => !index.has(hash));
    let asksSnapshots = unread.length > MANY_RECORDS;
    const giveUp = (): boolean => (asksSnapshots = false);
    const skip = async (hash: string): Promise<boolean> =>
      asksSnapshots && index.isCovered(hash).catch(giveUp);
    await this.fetch(unread.filter(isSnapshotName), skip);
    const segments = this.claimedSegments(index);
    await this.fetch(
      unread.filter((hash) => !isSnapshotName(hash) && !segments.has(hash)),
      skip,
    );
  }

  /** The objects that any snapshot known to this read calls segments. */
  claimedSegments(index: CatalogIndex): Set<string> {
    const named = [...this.records.values()].flatMap(({ record }) => segmentsNamedBy(record));
    return new Set([...index.claimedSegments, ...named]);
  }

  /** A record that nobody listed, such as a parent that arrived late, is asked of every provider. */
  async fetch(hashes: readonly string[], skip?: (hash: string) => Promise<boolean>): Promise<void> {
    const { copies, report } = this.#parts;
    const answering = copies.providerSet.providers.filter(
      (it) => it.id !== undefined && !it.isDown,
    );
    await forEachAhead(hashes, RECORDS_AT_ONCE, this.signal, async (hash) => {
      if (await skip?.(hash)) return;
      const holders = this.names.get(hash) ?? answering;
      const causes = new Map<TrackedProvider, Miss>();
      for (const provider of holders.toSorted((a, b) => Number(!!a.fault) - Number(!!b.fault))) {
        const copy = await copies.fetch(provider, hash, this.signal);
        if (typeof copy !== 'string') return this.#open(hash, copy, holders);
        causes.set(provider, copy);
        if (copy === 'damaged') report(hash, `is damaged at ${provider.label}`, provider.label);
      }
      this.misses.set(hash, causes);
      const hasVanished = this.names.has(hash) && [...causes.values()].includes('absent');
      if (!hasVanished || this.#absent.has(hash)) return;
      this.#absent.add(hash);
      this.vanished.push(hash);
    });
  }

  async #open(hash: string, sealed: Bytes, holders: readonly TrackedProvider[]): Promise<void> {
    const { keys, copies, rejected, report } = this.#parts;
    if (isSegment(sealed)) {
      copies.segments.add(hash);
      return discardSegment(sealed);
    }
    try {
      this.records.set(hash, knownRecord(hash, await openRecord(keys, sealed), sealed));
    } catch (error) {
      if (!(error instanceof StrewError)) throw error;
      if (error.code === 'newer-format') return void this.newer.set(hash, error);
      rejected.add(hash);
      const labels = holders.map(({ label }) => label).join(', ');
      report(hash, `at ${labels} is ignored: ${error.message}`);
    }
  }
}
