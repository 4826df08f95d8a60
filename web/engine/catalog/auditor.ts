import { isUnreadable, StrewError } from '../errors.ts';
import type { Stripe } from '../transfer/index.ts';
import { getOrAdd } from '../util/index.ts';
import type { CatalogIndex, Rebuilt } from './catalog-index.ts';
import type { CatalogRecord } from './changes.ts';
import type { RecordCopies } from './copies.ts';
import { type AuditEvidence, type Holding, isUnderheld } from './evidence.ts';
import { type KnownRecord, wholeRecord } from './known-record.ts';
import { hashesOf } from './lineage.ts';
import { auditRecords } from './record-audit.ts';
import type { ListingOptions, RecordFetch } from './record-fetch.ts';
import type { RollbackNotice } from './rollback-notice.ts';
import type { Snapshot } from './snapshot.ts';
import {
  auditSnapshots,
  readsWhole,
  type SnapshotFindings,
  segmentsAvailable,
  supportOf,
  witnessOf,
  worstOf,
} from './snapshot-audit.ts';
import { type Availability, type ProbeOptions, probeStripe } from './stripe-probe.ts';
import type { View } from './view.ts';
import { buildView } from './view-builder.ts';

const MOST_ROUNDS = 8;

export interface AuditorParts {
  index: CatalogIndex;
  copies: RecordCopies;
  notice: RollbackNotice;
  vaultK(): number;
  /** The providers that were given are all that there are. */
  fromCopies: boolean;
}

interface Findings extends Rebuilt {
  unserved: SnapshotFindings['unserved'];
  isUncertain: boolean;
  /** As of the listings that the findings rest on. */
  holdings: Map<CatalogRecord, Holding>;
  supports: Map<string, Support>;
}

/** 'unheard': every provider that answers has the snapshot, and too few answer. */
type Support = Availability | 'unheard';

/**
 * Keeps the view to what the providers can serve, when some or all of them have gone back in time.
 * Each reading is screened cheaply, and one that looks wrong is audited.
 */
export class Auditor {
  /** Some provider lacks a snapshot, and too few answer to tell whether that can be read. */
  isUncertain = false;
  /** While this is set, such a snapshot counts as lost. */
  acceptsLoss = false;
  readonly #parts: AuditorParts;
  #unserved: SnapshotFindings['unserved'] = new Map();
  #supports: Findings['supports'] = new Map();
  /** How each record was held when it was last looked at. */
  readonly #examined = new WeakMap<CatalogRecord, Holding>();

  constructor(parts: AuditorParts) {
    this.#parts = parts;
  }

  /** For a snapshot in force, as of the last look. */
  availabilityOf(hash: string): Availability {
    return this.#unserved.get(hash) ?? 'readable';
  }

  /** For a record that this device has just committed. */
  trust({ record }: KnownRecord): void {
    const { ids, quorum } = this.#parts.copies.providerSet;
    this.#examined.set(record, { holders: quorum, lackers: ids.length - quorum });
  }

  /** Whether so many more providers lack it than before that it must not be spread unexamined. */
  isSuspect(known: KnownRecord): boolean {
    const holding = this.#parts.copies.holdingOf(known.hash);
    const lackedBefore = this.#examined.get(known.record)?.lackers ?? 0;
    return holding.lackers > lackedBefore && isUnderheld(known, holding, this.#layout);
  }

  /** Whether the view can be used with no audit. */
  async accepts(view: View, fetch: RecordFetch): Promise<boolean> {
    if (!this.#canTell(fetch.listers.length)) return true;
    if (this.isUncertain) return false;
    const isNew = ({ record }: KnownRecord): boolean => !this.#examined.has(record);
    for (const { hash, record } of view.doubted.values()) {
      const { holders } = this.#parts.copies.holdingOf(hash);
      if (holders !== this.#examined.get(record)?.holders) return false;
    }
    const isDoubtful = (hash: string): boolean =>
      view.doubted.has(hash) || view.gaps.includes(hash);
    for (const known of view.records.values()) {
      if (this.isSuspect(known)) return false;
      if (view.doubted.size > 0 && isNew(known) && known.record.parents.some(isDoubtful))
        return false;
    }
    const evidence = this.#evidenceFrom(fetch, false);
    for (const snapshot of view.snapshots) {
      const { known, stripes } = snapshot;
      // Spreading a snapshot makes it look well supported, so this is asked at every reading.
      const support = supportIn(view, snapshot, evidence);
      const before = this.#supports.get(known.hash) ?? 'readable';
      if (support !== before && support !== 'unheard') return false;
      if (await this.#hasLostWitness(view, snapshot, fetch, evidence)) return false;
      if (!isNew(known)) continue;
      const states = await Promise.all(stripes.map(evidence.probe));
      if (worstOf(states) !== 'readable') return false;
      this.#examined.set(known.record, this.#parts.copies.holdingOf(known.hash));
    }
    return true;
  }

  /** Builds the view afresh from what the providers hold. False if too few answer to tell. */
  async audit(fetch: RecordFetch, options: ListingOptions, isThorough: boolean): Promise<boolean> {
    const findings = await this.#parts.index.rebuild(
      fetch.signal,
      () => this.#investigate(fetch, options, isThorough),
      (found) => {
        if (!found) return;
        this.#unserved = found.unserved;
        this.#supports = found.supports;
        this.isUncertain = found.isUncertain;
        for (const [record, holding] of found.holdings) this.#examined.set(record, holding);
      },
    );
    return findings !== undefined;
  }

  get #layout(): Pick<AuditEvidence, 'k' | 'providerSet'> {
    return { k: this.#parts.vaultK(), providerSet: this.#parts.copies.providerSet };
  }

  /**
   * Looks only where the listings give a reason. One provider that lacks a snapshot may have missed
   * it, or have gone back together with one that has not answered, and spreading would hide which.
   */
  async #hasLostWitness(
    view: View,
    snapshot: Snapshot,
    fetch: RecordFetch,
    evidence: AuditEvidence,
  ): Promise<boolean> {
    const { hash, record } = snapshot.known;
    const { holders, lackers } = evidence.holdingOf(hash);
    const mayHide =
      lackers > 0 && holders < evidence.k
        ? this.#listsOlder(view, fetch, 1)
        : !this.#examined.has(record) && this.#listsOlder(view, fetch, evidence.k);
    return (
      mayHide && (await witnessOf(snapshot, view.records.values(), view.data, evidence)) === 'lost'
    );
  }

  /** Whether so many providers list a record that the view's snapshots have replaced. */
  #listsOlder(view: View, fetch: RecordFetch, providers: number): boolean {
    const { index, copies } = this.#parts;
    const segments = fetch.claimedSegments(index);
    const isOlder = (hash: string): boolean =>
      !view.records.has(hash) && !segments.has(hash) && !copies.segments.has(hash);
    return [...fetch.names].some(([hash, holders]) => holders.length >= providers && isOlder(hash));
  }

  #canTell(listers: number): boolean {
    const { k, providerSet } = this.#layout;
    return listers >= Math.min(k, providerSet.quorum);
  }

  #probe(stripe: Stripe, options: ProbeOptions): Promise<Availability> {
    const { index, fromCopies } = this.#parts;
    const silentIsMissing = fromCopies || options.silentIsMissing;
    return probeStripe(index.view.data.context, stripe, { ...options, silentIsMissing });
  }

  /**
   * A collector at work makes packs vanish too, but commits its reason first. So what is newly found
   * to be lost counts only once later listings, from every provider that answers, show the same.
   */
  async #investigate(
    fetch: RecordFetch,
    options: ListingOptions,
    isThorough: boolean,
  ): Promise<Findings | undefined> {
    const { index, copies, notice } = this.#parts;
    const everyone = (): number => copies.providerSet.providers.filter((it) => !it.isDown).length;
    const standing = summaryOf({ view: index.view, dropped: [], unserved: this.#unserved });
    let previous: string | undefined;
    for (let round = 1; round <= MOST_ROUNDS; round++) {
      const wanted = previous === undefined ? options.wanted : everyone;
      await fetch.list({ ...options, wanted, steady: true });
      if (!this.#canTell(fetch.listers.length)) return undefined;
      const fetchedBefore = fetch.records.size;
      const { malformed } = index.view.data;
      const malformedBefore = malformed.size;
      let findings: Findings;
      try {
        findings = await this.#examine(fetch, isThorough);
      } catch (error) {
        // Any number of snapshots may be malformed, and each is met once.
        if (malformed.size > malformedBefore) {
          round -= 1;
          continue;
        }
        // Pages that cannot be read may be those of a snapshot that has been replaced meanwhile.
        const mayBeStale =
          round === 1 || fetch.records.size > fetchedBefore || fetch.vanished.length > 0;
        if (!isUnreadable(error) || !mayBeStale) throw error;
        previous = '';
        continue;
      }
      // A record that vanished after it was listed has a snapshot, which the next listing shows.
      if (fetch.vanished.length > 0 && round < MOST_ROUNDS) continue;
      const summary = summaryOf(findings);
      if (summary === standing || summary === previous) {
        const isAllHeard = fetch.listers.length === copies.providerSet.ids.length;
        if (findings.isBreak) await notice.take(findings, isAllHeard);
        return findings;
      }
      previous = summary;
    }
    throw providersKeepChanging();
  }

  async #examine(fetch: RecordFetch, isThorough: boolean): Promise<Findings> {
    const { index, copies } = this.#parts;
    const { view: before } = index;
    const { data } = before;
    const evidence = this.#evidenceFrom(fetch, isThorough);
    const known = new Map(
      [
        ...index.cached,
        ...before.records.values(),
        ...[...before.doubted.values()].map(wholeRecord),
      ].map((it) => [it.hash, it]),
    );
    const states = new Map<string, Promise<Availability>>();
    const pagesOf = (snapshot: Snapshot): Promise<Availability> =>
      getOrAdd(states, snapshot.known.hash, () => this.#lookAt(snapshot, evidence, fetch.signal));
    const lacking = (hashes: Iterable<string>): string[] =>
      fetch.untried(hashes).filter((hash) => !known.has(hash));

    await fetch.fetchUncovered(lacking(fetch.names.keys()), index);
    for (;;) {
      const all = [...new Map([...fetch.records, ...known]).values()];
      const claimed = fetch.claimedSegments(index);
      const isAnySkipped = lacking(fetch.names.keys()).some((hash) => !claimed.has(hash));
      const snapshots = await auditSnapshots(data, all, evidence, pagesOf, isAnySkipped);
      // What a snapshot covers was skipped, and is needed if that does not hold.
      const skipped = snapshots.unserved.size > 0 ? lacking(fetch.names.keys()) : [];
      if (skipped.length > 0) {
        await fetch.fetch(skipped);
        continue;
      }
      const viewOf = (doubted: KnownRecord[], dropped: KnownRecord[] = []) => {
        const left = new Set(hashesOf([...doubted, ...dropped]));
        const records = all.filter(({ hash }) => !left.has(hash));
        return buildView(data, { records, doubted }, snapshots.inForce);
      };
      const whole = await viewOf(snapshots.setAside);
      const gaps = lacking(whole.view.gaps);
      if (gaps.length > 0) {
        await fetch.fetch(gaps);
        continue;
      }
      const holdings = new Map(all.map((it) => [it.record, copies.holdingOf(it.hash)]));
      const suspected = [
        ...before.doubted.keys(),
        ...hashesOf(all.filter((it) => isUnderheld(it, copies.holdingOf(it.hash), evidence))),
      ];
      const audited = { view: whole.view, suspected };
      const { doubted, dropped } = await auditRecords(audited, evidence, fetch.signal);
      const { view, covered } =
        doubted.length + dropped.length > 0 ? await viewOf(doubted, dropped) : whole;
      const isKept = (hash: string): boolean => view.records.has(hash) || view.doubted.has(hash);
      const unserved = new Map([...snapshots.unserved].filter(([hash]) => isKept(hash)));
      const isUncertain = [...unserved].some(
        ([hash, state]) => state === 'unknown' && evidence.holdingOf(hash).lackers > 0,
      );
      const forgotten = dropped.filter(({ hash }) => known.has(hash));
      const isBreak = forgotten.length > 0 || doubtsOf(view) !== doubtsOf(before);
      const supports = new Map(
        view.snapshots.map((it) => [it.known.hash, supportIn(view, it, evidence)]),
      );
      return {
        view,
        covered,
        dropped: forgotten,
        isBreak,
        unserved,
        isUncertain,
        holdings,
        supports,
      };
    }
  }

  #evidenceFrom({ listers, names, signal }: RecordFetch, isThorough: boolean): AuditEvidence {
    const { copies, fromCopies } = this.#parts;
    const unheard = Math.max(0, copies.providerSet.ids.length - listers.length);
    const probes = new Map<string, Promise<Availability>>();
    const placementOf = ({ packs }: Stripe): string => JSON.stringify(packs);
    return {
      ...this.#layout,
      isThorough,
      silent: fromCopies || this.acceptsLoss ? 0 : unheard,
      writtenOff: this.acceptsLoss ? unheard : 0,
      soundHoldersOf: (hash) =>
        names.get(hash)?.filter((it) => !copies.isDamagedAt(it, hash)) ?? [],
      isQuorum: listers.length >= this.#layout.providerSet.quorum,
      holdingOf(hash) {
        const holders = names.get(hash)?.length ?? 0;
        return { holders, lackers: Math.max(0, listers.length - holders) };
      },
      probe: (stripe) =>
        getOrAdd(probes, placementOf(stripe), () => this.#probe(stripe, { signal })),
    };
  }

  /** Whether its pages can be read. A probe of packs misses damage, so those in doubt are read. */
  async #lookAt(
    snapshot: Snapshot,
    evidence: AuditEvidence,
    signal: AbortSignal,
  ): Promise<Availability> {
    const { index } = this.#parts;
    const { hash } = snapshot.known;
    if (index.view.data.malformed.has(hash)) return 'lost';
    if ('levels' in snapshot.root) return segmentsAvailable(snapshot, evidence);
    if (evidence.isThorough || this.#unserved.has(hash)) {
      if (await readsWhole(index.view.data, snapshot, signal)) return 'readable';
      const options = { signal, checkDepth: 'whole', silentIsMissing: this.acceptsLoss } as const;
      return worstOf(await Promise.all(snapshot.stripes.map((it) => this.#probe(it, options))));
    }
    return worstOf(await Promise.all(snapshot.stripes.map(evidence.probe)));
  }
}

export function providersKeepChanging(): StrewError {
  return new StrewError('failed', 'The providers keep changing what they hold. Try again shortly.');
}

function supportIn({ doubted }: View, snapshot: Snapshot, evidence: AuditEvidence): Support {
  const newer = [...doubted.values()].filter(({ record }) => record.snapshot);
  const support = supportOf(snapshot, newer, evidence);
  const isLacked = evidence.holdingOf(snapshot.known.hash).lackers > 0;
  return support === 'unknown' && !isLacked ? 'unheard' : support;
}

function doubtsOf({ doubted }: View): string {
  const rowsOf = ({ hash, rows }: KnownRecord): string =>
    hash + rows.map(({ key, row }) => key + (row?.type === 'stripe' ? row.fate : '')).join();
  return [...doubted.values()].map(rowsOf).sort().join();
}

function summaryOf({
  view,
  dropped,
  unserved,
}: Pick<Findings, 'view' | 'dropped' | 'unserved'>): string {
  const states = view.snapshots.flatMap(({ known: { hash } }) =>
    unserved.has(hash) ? `${hash} ${unserved.get(hash)}` : [],
  );
  return JSON.stringify([doubtsOf(view), hashesOf(dropped).sort(), states]);
}
