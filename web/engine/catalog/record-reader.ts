import { isUnreadable, type StrewError } from '../errors.ts';
import type { VaultKeys } from '../membership/index.ts';
import type { TrackedProvider } from '../providers/index.ts';
import type { Problem } from '../transfer/index.ts';
import type { Auditor } from './auditor.ts';
import type { CatalogIndex } from './catalog-index.ts';
import type { RecordCopies } from './copies.ts';
import { type ListingOptions, RecordFetch } from './record-fetch.ts';
import type { RollbackNotice } from './rollback-notice.ts';

const MOST_ROUNDS = 6;

export interface ReadOptions extends ListingOptions {
  /** Audits whatever the listings show, and reads the snapshots from the providers. */
  thorough?: boolean | undefined;
}

export interface Reading {
  /** The providers whose every record is now in the view, or is bad at that provider. */
  listers: TrackedProvider[];
  /** Records that cannot be read, though more providers list them than may be faulty. */
  unreadable: string[];
  /** The listed objects that are segments, or that a snapshot calls so. */
  segments: string[];
  /** The refusal of a record in a later format that no snapshot covers, if there is one. */
  newer?: StrewError | undefined;
}

export interface ReaderParts {
  keys: VaultKeys;
  index: CatalogIndex;
  copies: RecordCopies;
  auditor: Auditor;
  notice: RollbackNotice;
  report(problem: Problem): void;
}

/** Brings the index up to date with the providers. */
export class RecordReader {
  readonly #parts: ReaderParts;
  readonly #rejected = new Set<string>();

  constructor(parts: ReaderParts) {
    this.#parts = parts;
  }

  async read(options: ReadOptions, signal: AbortSignal): Promise<Reading> {
    const { index, auditor } = this.#parts;
    const fetch = this.startFetch(signal);
    const outcome = options.thorough ? 'unreadable' : await this.#catchUp(fetch, options);
    if (outcome !== 'done' && !(await auditor.audit(fetch, options, outcome === 'unreadable'))) {
      // Too few answer for any change, so nothing is built on what they have.
      await this.#fetchNew(fetch, fetch.names.keys());
      await index.add(fetch.records.values());
    }
    return this.#conclude(fetch);
  }

  startFetch(signal: AbortSignal): RecordFetch {
    const { keys, copies } = this.#parts;
    return new RecordFetch({ keys, copies, rejected: this.#rejected, report: this.report }, signal);
  }

  readonly report = (hash: string, predicate: string, provider?: string): void => {
    const message = `The catalog record ${hash.slice(0, 12)} ${predicate}.`;
    this.#parts.report({ kind: 'record', provider, message });
  };

  async #catchUp(
    fetch: RecordFetch,
    options: ReadOptions,
  ): Promise<'done' | 'suspect' | 'unreadable'> {
    const { index, auditor } = this.#parts;
    for (let round = 1; round <= MOST_ROUNDS; round++) {
      await fetch.list(options);
      await this.#fetchNew(fetch, fetch.names.keys());
      // A record that vanished after it was listed has a snapshot, which the next listing shows.
      if (fetch.vanished.length === 0) break;
    }
    try {
      for (;;) {
        const isAdded = await index.add(fetch.records.values(), (it) => auditor.accepts(it, fetch));
        if (!isAdded) return 'suspect';
        // A parent may have arrived after the listings, or be at providers that were slow to list.
        const fetchedBefore = fetch.records.size;
        await this.#fetchNew(fetch, index.view.gaps);
        if (fetch.records.size === fetchedBefore) return 'done';
      }
    } catch (error) {
      if (isUnreadable(error)) return 'unreadable';
      throw error;
    }
  }

  #fetchNew(fetch: RecordFetch, hashes: Iterable<string>): Promise<void> {
    const { index } = this.#parts;
    const cached = new Set(index.cached.map(({ hash }) => hash));
    return fetch.fetchUncovered(
      fetch.untried(hashes).filter((hash) => !cached.has(hash)),
      index,
    );
  }

  async #conclude(fetch: RecordFetch): Promise<Reading> {
    const { listers, names, misses, vanished } = fetch;
    const { index, copies, notice, report } = this.#parts;
    const claimed = fetch.claimedSegments(index);
    const isSegment = (hash: string): boolean => claimed.has(hash) || copies.segments.has(hash);
    const isUnread = (hash: string): boolean => !index.has(hash) && !isSegment(hash);
    const lost = [...misses].filter(([hash]) => names.has(hash) && isUnread(hash));
    let newer: StrewError | undefined;
    for (const [hash, refusal] of fetch.newer) if (!(await index.isCovered(hash))) newer = refusal;
    await notice.review(index.view);
    notice.announce(report);
    this.#reportLosses(lost.map(([hash]) => hash));
    if (listers.length >= copies.providerSet.quorum) this.#reportGone();
    return {
      newer,
      segments: [...names.keys()].filter(isSegment),
      listers: listers.filter(
        (it) =>
          !lost.some(([, causes]) => causes.get(it) === 'unreachable') &&
          !vanished.some((hash) => misses.get(hash)?.has(it)),
      ),
      unreadable: [...names]
        .filter(([hash, holders]) => holders.length > copies.providerSet.losses && isUnread(hash))
        .map(([hash]) => hash)
        .filter((hash) => misses.has(hash) || this.#rejected.has(hash)),
    };
  }

  #reportLosses(unread: readonly string[]): void {
    const { gaps, doubted } = this.#parts.index.view;
    const effect = 'so files may be missing or out of date';
    for (const hash of unread) this.report(hash, `has no sound copy within reach, ${effect}`);
    // The notice of a rollback speaks for the gaps that it leaves.
    for (const hash of doubted.size > 0 ? [] : gaps) {
      if (!unread.includes(hash)) this.report(hash, `is missing, ${effect}`);
    }
  }

  /** Records that only this device has, and that an audit has kept. */
  #reportGone(): void {
    const { index, copies, auditor } = this.#parts;
    for (const known of index.view.records.values()) {
      if (copies.holdingOf(known.hash).holders > 0 || auditor.isSuspect(known)) continue;
      this.report(
        known.hash,
        'is gone from the providers. The next change puts this device’s copy back',
      );
    }
  }
}
