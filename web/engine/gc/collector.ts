import type { CommitParts, Tombstone, View } from '../catalog/index.ts';
import {
  DAY_MS,
  earliestNow,
  isIn,
  KEYS,
  References,
  type Slice,
  type StripeRow,
  slicesOf,
  statementOf,
} from '../catalog/index.ts';
import { messageOf, ProviderError, StrewError, TooFewProvidersError } from '../errors.ts';
import { finishRevocations } from '../links/index.ts';
import { deletingRefusals, providerTypeOf, type TrackedProvider } from '../providers/index.ts';
import { StripeShape, schemeById } from '../schemes/index.ts';
import type { TransferContext } from '../transfer/index.ts';
import { discardPending, listPending } from '../upload/index.ts';
import { chunksOf, forEachAhead, getOrAdd, sum } from '../util/index.ts';
import { applyRetention } from './expiry.ts';
import { MarkAges } from './marks.ts';
import { findOrphans, type Orphan, type PackCopy } from './orphans.ts';
import { purgeFilter } from './purge.ts';
import { gatherGroup, repack } from './repack.ts';
import { type Group, planRepacking, type Remnant } from './repack-plan.ts';
import type { GcOptions, GcProgress, GcReport, Waiting } from './report.ts';
import { shareBytesOf } from './space.ts';
import { checkComplete, collectorOptions, markAndSweep, type Swept } from './sweep.ts';
import { SnapshotTrust, UntrustedSnapshotError } from './trust.ts';
import { describeUnreadable, type UnreadableFile, unreadableFilesOf } from './unreadable.ts';
import { Window } from './window.ts';

export const PENDING_DAYS = 30;
const DELETES_AT_ONCE = 4;
/** With no file to forget, the catalog is written afresh once it has this many changes to forget. */
const CHANGES_WORTH_PURGING = 256;
const PURGE_TRIES = 3;
/** Many stripes are swept in rounds, to bound memory. Each takes a pass, so there are only a few. */
const LEAST_ROUND_STRIPES = 2048;
const MOST_ROUNDS = 10;
const WRONG_COPY =
  'The catalog says that some data was copied, and the copy differs, so files may read wrongly. ' +
  'The original is kept. "strew history" and "strew discard" undo that change.';

interface CollectorParts extends CommitParts {
  context: TransferContext;
}

/** One run of the garbage collector. It may be stopped at any step, and takes no lock. */
export class Collector {
  readonly #parts: CollectorParts;
  readonly #options: GcOptions;
  readonly #signal: AbortSignal;
  readonly #counts = {
    freedBytes: 0,
    mayFreeLess: false,
    deletedPacks: 0,
    repackedStripes: 0,
    expiredUploads: 0,
    expiredLinks: 0,
    expiredTrash: 0,
    expiredVersions: 0,
    unreadableStripes: 0,
    doubtsClock: false,
  };
  readonly #left = new Set<string>();
  #unreadableFiles: UnreadableFile[] = [];
  readonly #givenUpFiles: UnreadableFile[] = [];
  readonly #trust: SnapshotTrust;
  readonly #markAges: MarkAges | undefined;
  readonly #swept = new Map<string, Tombstone['fate']>();
  /** The stripes that this run has copied each repacked or recoded one into. */
  readonly #copies = new Map<string, Set<string>>();
  /** Leaves every stripe alone that has no move. */
  #onlyCopied = false;
  #waiting: Waiting | undefined;
  #hasExpiredVersions = false;
  #refusals: Promise<Map<TrackedProvider, unknown> | undefined> | undefined;

  constructor(parts: CollectorParts, options: GcOptions, signal: AbortSignal) {
    this.#parts = parts;
    this.#options = options;
    this.#signal = signal;
    this.#trust = new SnapshotTrust(parts, signal);
    const mayLag = parts.session.configs.some((it) => providerTypeOf(it).listingsMayLag);
    this.#markAges = mayLag && !options.now ? new MarkAges(parts.catalog) : undefined;
  }

  async run(): Promise<GcReport> {
    const { catalog, snapshots } = this.#parts;
    const signal = this.#signal;
    this.#reportProgress('looking');
    await catalog.sync(signal, { thorough: true });
    if (this.#options.now && (await this.#deletingRefusals())) {
      throw new StrewError(
        'invalid',
        'Erasing history takes credentials that may delete, and no provider lets these.',
      );
    }
    if (this.#options.acceptLoss) await this.#acceptLoss();
    await catalog.reread(collectorOptions(catalog, signal));
    if (catalog.unserved.length > 0) await snapshots.makeIfDue(signal);
    await this.#finishRevocations();
    checkComplete(catalog);
    await this.#expireUploads();
    Object.assign(this.#counts, await applyRetention(catalog, signal));
    await snapshots.makeIfDue(signal);
    return this.#withWindow(
      () => Window.of(catalog, this.#options.now ?? false),
      async (window) => {
        for (const slice of await slicesOf(catalog)) await this.#collect(slice, window);
        await this.#markAges?.forgetOthers();
        await this.#purge(window);
      },
    );
  }

  /** After this device has committed a move of its own making. */
  noteCopy(from: string, to: string): void {
    getOrAdd(this.#copies, from, () => new Set()).add(to);
  }

  /**
   * Frees only stripes that have been copied, and lets nothing expire. It may run several times. The
   * last also repacks the rest of those that were copied in part. It never purges the catalog,
   * since only this device could finish a purge that is cut short.
   */
  async freeCopied({ isLast }: { isLast: boolean }): Promise<GcReport> {
    const { catalog } = this.#parts;
    this.#onlyCopied = true;
    await catalog.reread(collectorOptions(catalog, this.#signal));
    checkComplete(catalog);
    return this.#withWindow(
      () => Window.of(catalog, false, { keepsAll: true }),
      async (window) => {
        for (const slice of await slicesOf(catalog))
          await (isLast ? this.#collect(slice, window) : this.#freeUnused(slice, window));
      },
    );
  }

  /** Runs `task` only under a snapshot that can be trusted. */
  async #withWindow(
    open: () => Promise<Window>,
    task: (window: Window) => Promise<void>,
  ): Promise<GcReport> {
    const { catalog } = this.#parts;
    try {
      await this.#trust.merge();
      const window = await open();
      await this.#trust.vouchFor(catalog.view, window);
      await task(window);
    } catch (error) {
      if (!(error instanceof UntrustedSnapshotError)) throw error;
      this.#left.add(error.message);
    }
    await catalog.settled();
    return this.#report;
  }

  get #report(): GcReport {
    const freedBytes = Math.max(0, this.#counts.freedBytes);
    return {
      ...this.#counts,
      freedBytes,
      markedStripes: this.#markAges?.waiting.size ?? 0,
      waiting: this.#waiting,
      left: [...this.#unreadableFiles.map(describeUnreadable), ...this.#left],
      unreadableFiles: this.#unreadableFiles,
      givenUpFiles: [...this.#givenUpFiles],
    };
  }

  #reportProgress(step: GcProgress['step'], done = 0, total = 0): void {
    this.#options.onProgress?.({ ...this.#report, step, done, total });
  }

  async #acceptLoss(): Promise<void> {
    const { catalog, snapshots, session } = this.#parts;
    catalog.auditor.acceptsLoss = true;
    try {
      await catalog.reread(collectorOptions(catalog, this.#signal));
      if (catalog.missing.length + catalog.unserved.length === 0) return;
      if (await snapshots.make(this.#signal, { acceptLoss: true })) session.forgetProblems();
    } finally {
      catalog.auditor.acceptsLoss = false;
    }
  }

  async #finishRevocations(): Promise<void> {
    const { expiredLinks, deleted, freedBytes, left } = await finishRevocations(
      this.#parts,
      this.#signal,
    );
    this.#counts.expiredLinks = expiredLinks;
    this.#counts.deletedPacks += deleted;
    this.#counts.freedBytes += freedBytes;
    for (const sentence of left) this.#left.add(sentence);
  }

  /**
   * Discards uploads that were left unfinished. A wrong clock can cost one its progress, and no
   * more.
   */
  async #expireUploads(): Promise<void> {
    const { catalog } = this.#parts;
    const now = earliestNow(catalog.providerSet);
    const expired = (await listPending(catalog))
      .filter(({ time }) => now - time > PENDING_DAYS * DAY_MS)
      .map(({ id }) => id);
    await discardPending(catalog, expired, { signal: this.#signal });
    this.#counts.expiredUploads = expired.length;
  }

  /** Deleting comes before repacking, which needs room. */
  async #collect(slice: Slice, window: Window): Promise<void> {
    const codings = await this.#freeUnused(slice, window);
    for await (const moved of this.#repack(codings)) await this.#free(moved, window);
  }

  /** Gives only the plan for repacking, so that the slice's references can leave memory. */
  async #freeUnused(slice: Slice, window: Window): Promise<Group[][]> {
    const { catalog } = this.#parts;
    const signal = this.#signal;
    this.#reportProgress('looking');
    const onlyCopied = this.#onlyCopied;
    const orphans = onlyCopied
      ? []
      : await findOrphans(catalog, slice, signal, (...it) => this.#reportLeftAt(...it));
    const isWanted = ({ id, moves }: StripeRow): boolean =>
      !onlyCopied || (moves.length > 0 && !this.#swept.has(id));
    const { found, candidates } = await catalog.read(async () => {
      const found = await this.#findReferences(slice, window);
      return { found, candidates: await candidatesIn(slice, found, orphans, isWanted) };
    });
    checkComplete(catalog);
    await this.#trust.vouchFor(found.view, window);
    await this.#countWaiting(found, window);
    if (!onlyCopied) await catalog.commitAll('removals', found.dangling, { signal });
    // Without its stripe a pack cannot be marked, and it may be a sound one that was misread.
    for (const { provider } of orphans.filter(({ stripe }) => stripe === undefined)) {
      this.#left.add(
        `${provider.label} keeps a pack that no record names, as its head is damaged.`,
      );
    }
    let waiting = orphans;
    for (const round of chunksOf([...candidates].sort(), roundSizeFor(candidates.size)))
      waiting = await this.#free(new Set(round), window, waiting);
    await this.#free(new Set(), window, waiting);
    const options = {
      erasesAll: this.#options.now ?? false,
      stripeBytes: catalog.tuning.stripeBytes,
      onlyCopied,
    };
    return catalog.read((view) => planRepacking(view, found, options));
  }

  /** Sweeps stripes, and deletes their packs. Gives the orphans that it has left. */
  async #free(
    candidates: ReadonlySet<string>,
    window: Window,
    orphans: Orphan[] = [],
  ): Promise<Orphan[]> {
    const swept = await this.#sweep(candidates, window);
    const isUnwanted = ({ stripe }: Orphan): boolean =>
      stripe !== undefined && this.#swept.has(stripe);
    await this.#delete([...this.#copiesOf(swept), ...orphans.filter(isUnwanted)]);
    // The records of a round stay in memory until a snapshot covers them.
    if (candidates.size >= LEAST_ROUND_STRIPES) await this.#parts.snapshots.makeIfDue(this.#signal);
    return orphans.filter((it) => !isUnwanted(it));
  }

  async #sweep(candidates: ReadonlySet<string>, window: Window): Promise<Swept[]> {
    const swept = await markAndSweep(this.#parts.catalog, candidates, {
      keptUntil: window.keptUntil,
      markAges: this.#markAges,
      ownCopies: this.#copies,
      vouchFor: (view: View) => this.#trust.vouchFor(view, window),
      onWrongCopy: () => this.#left.add(WRONG_COPY),
      signal: this.#signal,
    });
    for (const { stripe, fate } of swept) this.#swept.set(stripe, fate);
    return swept;
  }

  async #countWaiting(found: References, { watchedSince, doubtsClock }: Window): Promise<void> {
    this.#hasExpiredVersions ||= found.expiredVersions > 0;
    for (const id of [...found.keptUntil.keys()].sort()) {
      const length = found.historyBytesIn(id);
      const stripe = length > 0 ? await this.#parts.catalog.stripe(id) : undefined;
      if (!stripe) continue;
      const bytes = (this.#waiting?.bytes ?? 0) + Math.ceil(shareBytesOf(stripe, length));
      const until = Math.max(this.#waiting?.until ?? 0, found.keptUntil.get(id) ?? 0);
      this.#waiting = { bytes, until, watchedSince };
      this.#counts.doubtsClock ||= doubtsClock;
    }
  }

  /** Writes the catalog afresh, without what has left history and the stripes that were swept. */
  async #purge(window: Window): Promise<void> {
    const { catalog, snapshots } = this.#parts;
    const isWorthIt =
      this.#options.now ||
      this.#swept.size > 0 ||
      this.#hasExpiredVersions ||
      window.expired.size >= CHANGES_WORTH_PURGING;
    // Other devices know an honest purge by the deletion of what it replaces.
    if (!isWorthIt || (await this.#deletingRefusals())) return snapshots.makeIfDue(this.#signal);
    for (let tries = 0; tries < PURGE_TRIES; tries++) {
      const keep = (view: View) => purgeFilter(view, window, this.#swept, this.#signal);
      if (await snapshots.make(this.#signal, { keep })) return window.forgetExpired();
      checkComplete(catalog);
    }
    this.#left.add(
      'The catalog still names what was freed, since another device was rewriting it.',
    );
  }

  /** It first removes the unreadable versions that `giveUp` allows it to. */
  async #findReferences(slice: Slice, { keptUntil }: Window): Promise<References> {
    const { catalog } = this.#parts;
    const signal = this.#signal;
    for (;;) {
      const found = await References.read(catalog, {
        isAsked: (id) => isIn(slice, id),
        keptUntil,
        signal,
      });
      if (found.hasWrongList) this.#left.add(WRONG_COPY);
      this.#unreadableFiles = await unreadableFilesOf(catalog, found, signal);
      const lost = this.#unreadableFiles.filter((it) => it.isLost && this.#options.giveUp?.(it));
      if (lost.length === 0) return found;
      await catalog.commitAll(
        'removals',
        lost.map(({ removal }) => removal),
        { signal },
      );
      this.#givenUpFiles.push(...lost);
    }
  }

  /** Gives the stripes that have been copied, a round at a time. */
  async *#repack(codings: readonly Group[][]): AsyncGenerator<Set<string>> {
    const total = sum(codings.flat().map(({ remnants }) => remnants.length));
    const refusals = total > 0 ? await this.#deletingRefusals() : undefined;
    if (codings.flat().some(({ isMerge }) => !isMerge))
      for (const [provider, error] of refusals ?? []) this.#reportLeftAt(provider, error);
    if (refusals) return;
    let moved = new Set<string>();
    let done = 0;
    for (const groups of codings) {
      for (const group of groups) {
        this.#reportProgress('repacking', done + moved.size, total);
        try {
          for (const { id } of await this.#repackGroup(group)) moved.add(id);
        } catch (error) {
          this.#signal.throwIfAborted();
          const what = group.isMerge
            ? 'small stripes were not merged'
            : 'partly used space was not repacked';
          this.#left.add(`Some ${what}. ${messageOf(error)}`);
          // A provider that is full or down would refuse the other groups of this coding too.
          if (error instanceof TooFewProvidersError) break;
        }
        if (moved.size < roundSizeFor(total)) continue;
        yield moved;
        done += moved.size;
        moved = new Set();
      }
    }
    yield moved;
  }

  /** Gives the remnants that it copied. */
  async #repackGroup(group: Group): Promise<Remnant[]> {
    const { catalog, context } = this.#parts;
    const gathered = await gatherGroup(catalog, context, group, this.#signal, (error) => {
      this.#counts.unreadableStripes += 1;
      this.#left.add(
        `A ${group.isMerge ? 'small' : 'partly used'} stripe cannot be read, and was not repacked. ` +
          `Verify the vault to see which files it holds. ${messageOf(error)}`,
      );
    });
    // Beside stripes that cannot be read, the same one would be copied on every run.
    if (!gathered || (group.isMerge && gathered.remnants.length === 1)) return [];
    const copy = await repack(catalog, context, gathered, this.#signal);
    for (const { id } of gathered.remnants) this.noteCopy(id, copy.id);
    this.#counts.freedBytes -= new StripeShape(copy, copy.length).storedBytes;
    this.#counts.repackedStripes += gathered.remnants.length;
    return gathered.remnants;
  }

  /** With append-only credentials, repacking would only add data. Undefined if deleting is allowed. */
  #deletingRefusals(): Promise<Map<TrackedProvider, unknown> | undefined> {
    this.#refusals ??= deletingRefusals(this.#parts.catalog.providerSet, this.#signal);
    return this.#refusals;
  }

  #copiesOf(swept: readonly Swept[]): PackCopy[] {
    const { providerSet } = this.#parts.catalog;
    return swept.flatMap(({ placed: stripe, wasSwept }) => {
      if (!stripe) return [];
      const { packBytes } = new StripeShape(stripe, stripe.length);
      const mayBeShared = schemeById(stripe.scheme).deduplication !== undefined;
      return stripe.packs.flatMap(({ hash, holders, tried }) =>
        [...holders, ...tried].flatMap((id) => {
          const provider = providerSet.get(id);
          // Any pack that an earlier run has left is also found as an orphan, and counted there.
          const bytes = holders.includes(id) && !wasSwept ? packBytes : 0;
          return provider ? { provider, name: `packs/${hash}` as const, bytes, mayBeShared } : [];
        }),
      );
    });
  }

  /** What stays at a provider that fails is found there by the next run, as an orphan. */
  async #delete(copies: readonly PackCopy[]): Promise<void> {
    const signal = this.#signal;
    const byProvider = new Map<TrackedProvider, Map<string, PackCopy>>();
    for (const copy of copies)
      getOrAdd(byProvider, copy.provider, () => new Map()).set(copy.name, copy);
    let done = 0;
    const deleteAll = async ([provider, packs]: [TrackedProvider, Map<string, PackCopy>]) => {
      const deleting = forEachAhead(packs.values(), DELETES_AT_ONCE, signal, async (copy) => {
        await provider.delete(copy.name, { signal });
        this.#counts.deletedPacks += Math.sign(copy.bytes);
        this.#counts.freedBytes += copy.bytes;
        if (copy.mayBeShared) this.#counts.mayFreeLess = true;
        this.#reportProgress('deleting', ++done, copies.length);
      });
      await deleting.catch((error) => this.#reportLeftAt(provider, error));
    };
    await Promise.all([...byProvider].map(deleteAll));
  }

  /** The cause comes from the error: any later request that succeeds clears the provider's fault. */
  #reportLeftAt(provider: TrackedProvider, error: unknown): void {
    if (!(error instanceof ProviderError)) throw error;
    this.#left.add(`Unused packs may remain at ${provider.label}: ${error.message}.`);
  }
}

function roundSizeFor(stripes: number): number {
  return Math.max(LEAST_ROUND_STRIPES, Math.ceil(stripes / MOST_ROUNDS));
}

/** The slice's stripes that nothing needs, and those that only orphaned packs name. */
async function candidatesIn(
  slice: Slice,
  found: References,
  orphans: readonly Orphan[],
  isWanted: (row: StripeRow) => boolean,
): Promise<Set<string>> {
  const { view } = found;
  const candidates = new Set<string>();
  for await (const row of view.scan<StripeRow>(KEYS.stripe(), 'once')) {
    const { id, moves } = row;
    if (!isIn(slice, id) || found.needed.has(id) || !isWanted(row)) continue;
    if (statementOf(row) || (moves.length > 0 && !found.reached.has(id))) candidates.add(id);
  }
  for (const id of [...new Set(orphans.flatMap(({ stripe }) => stripe ?? []))].sort()) {
    if (!(await view.stripeRow(id)).stripe && !found.needed.has(id)) candidates.add(id);
  }
  return candidates;
}
