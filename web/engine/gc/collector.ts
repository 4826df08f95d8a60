import type { CommitParts } from '../catalog/index.ts';
import {
  DAY_MS,
  deleteCovered,
  earliestNow,
  isIn,
  KEYS,
  References,
  type Slice,
  type StripeRow,
  slicesOf,
} from '../catalog/index.ts';
import { messageOf, ProviderError, TooFewProvidersError } from '../errors.ts';
import { finishRevocations } from '../links/index.ts';
import type { TrackedProvider } from '../providers/index.ts';
import { StripeShape } from '../schemes/index.ts';
import type { Stripe, TransferContext } from '../transfer/index.ts';
import { discardPending, listPending } from '../upload/index.ts';
import { forEachAhead, getOrAdd, randomBytes, toHex } from '../util/index.ts';
import { applyRetention, type Expired } from './expiry.ts';
import { findOrphans, type Orphan, type PackCopy } from './orphans.ts';
import { gatherGroup, planRepacking, type Remnant, repack } from './repack.ts';
import { checkComplete, collectorOptions, markAndSweep } from './sweep.ts';
import { describeUnreadable, type UnreadableFile, unreadableFilesOf } from './unreadable.ts';

export const PENDING_DAYS = 30;
const DELETES_AT_ONCE = 4;
const HASH_BYTES = 32;

export interface GcReport extends Expired {
  /** Bytes of deleted packs, less those of the packs that repacking wrote. */
  freedBytes: number;
  deletedPacks: number;
  repackedStripes: number;
  expiredUploads: number;
  /** What could not be done this time, each as a sentence. The next run tries again. */
  left: string[];
  /** While there is one, no stripe is deleted or repacked. `left` names them too. */
  unreadableFiles: UnreadableFile[];
  /** The unreadable files that this run removed, as `giveUp` allowed. */
  givenUpFiles: UnreadableFile[];
  /** Stripes that were due for repacking, and could not be read. */
  unreadableStripes: number;
}

export interface GcProgress extends GcReport {
  step: 'looking' | 'deleting' | 'repacking';
  /** Packs or stripes of this step. Both are 0 while it is looking. */
  done: number;
  total: number;
}

export interface GcOptions {
  /** Gives up, for good, whatever the catalog's missing records stored. */
  acceptLoss?: boolean | undefined;
  /** Whether to remove, for good, a version whose list of extents is lost. */
  giveUp?: ((file: UnreadableFile) => boolean) | undefined;
  onProgress?: ((progress: GcProgress) => void) | undefined;
  signal?: AbortSignal | undefined;
}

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
    deletedPacks: 0,
    repackedStripes: 0,
    expiredUploads: 0,
    expiredTrash: 0,
    expiredVersions: 0,
    unreadableStripes: 0,
  };
  readonly #left = new Set<string>();
  #unreadableFiles: UnreadableFile[] = [];
  readonly #givenUpFiles: UnreadableFile[] = [];

  constructor(parts: CollectorParts, options: GcOptions, signal: AbortSignal) {
    this.#parts = parts;
    this.#options = options;
    this.#signal = signal;
  }

  async run(): Promise<GcReport> {
    const { catalog, snapshots } = this.#parts;
    const signal = this.#signal;
    this.#reportProgress('looking');
    await catalog.sync(signal, { thorough: true });
    if (this.#options.acceptLoss) await this.#acceptLoss();
    await catalog.reread(collectorOptions(catalog, signal));
    if (catalog.unserved.length > 0) await snapshots.makeIfDue(signal);
    await this.#finishRevocations();
    checkComplete(catalog);
    await this.#expireUploads();
    Object.assign(this.#counts, await applyRetention(catalog, signal));
    await snapshots.makeIfDue(signal);
    for (const slice of slicesOf(catalog)) await this.#collect(slice);
    await snapshots.makeIfDue(signal);
    await deleteCovered(catalog, signal);
    await catalog.settled();
    return this.#report;
  }

  get #report(): GcReport {
    const freedBytes = Math.max(0, this.#counts.freedBytes);
    return {
      ...this.#counts,
      freedBytes,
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
      if (await snapshots.make(this.#signal, true)) session.forgetProblems();
    } finally {
      catalog.auditor.acceptsLoss = false;
    }
  }

  async #finishRevocations(): Promise<void> {
    const { deleted, freedBytes, left } = await finishRevocations(this.#parts, this.#signal);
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
  async #collect(slice: Slice): Promise<void> {
    const { catalog } = this.#parts;
    const signal = this.#signal;
    this.#reportProgress('looking');
    const orphans = await findOrphans(catalog, slice, signal, (...it) => this.#reportLeftAt(...it));
    const { found, candidates } = await catalog.read(async () => {
      const found = await this.#findReferences(slice);
      return { found, candidates: await candidatesIn(slice, found, orphans) };
    });
    checkComplete(catalog);
    await catalog.commitAll('removals', found.dangling, { signal });
    const swept = await markAndSweep(catalog, candidates, signal);
    // Without its stripe a pack cannot be marked, and it may be a sound one that was misread.
    for (const { provider } of orphans.filter(({ stripe }) => stripe === undefined)) {
      this.#left.add(
        `${provider.label} keeps a pack that no record names, as its head is damaged.`,
      );
    }
    const unwanted = orphans.filter(({ stripe }) => stripe !== undefined && swept.has(stripe));
    await this.#delete([...this.#copiesOf(swept), ...unwanted]);
    const moved = await this.#repack(found);
    await this.#delete(this.#copiesOf(await markAndSweep(catalog, moved, signal)));
  }

  /** It first removes the unreadable versions that `giveUp` allows it to. */
  async #findReferences(slice: Slice): Promise<References> {
    const { catalog } = this.#parts;
    const signal = this.#signal;
    for (;;) {
      const found = await References.read(catalog, (id) => isIn(slice, id), signal);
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

  /** Gives the stripes that have been copied. */
  async #repack(found: References): Promise<Set<string>> {
    const codings = await planRepacking(this.#parts.catalog, found);
    const total = codings.flat(2).length;
    const moved = new Set<string>();
    if (total === 0 || (await this.#isDeletingRefused())) return moved;
    for (const groups of codings) {
      for (const group of groups) {
        this.#reportProgress('repacking', moved.size, total);
        try {
          for (const { stripe } of await this.#repackGroup(group)) moved.add(stripe.id);
        } catch (error) {
          this.#signal.throwIfAborted();
          this.#left.add(`Some partly used space was not repacked. ${messageOf(error)}`);
          // A provider that is full or down would refuse the other groups of this coding too.
          if (error instanceof TooFewProvidersError) break;
        }
      }
    }
    return moved;
  }

  /** Gives the remnants that it copied. */
  async #repackGroup(group: readonly Remnant[]): Promise<Remnant[]> {
    const { catalog, context } = this.#parts;
    const gathered = await gatherGroup(context, group, this.#signal, (error) => {
      this.#counts.unreadableStripes += 1;
      this.#left.add(
        'A partly used stripe cannot be read, and was not repacked. Verify the vault to see which ' +
          `files it holds. ${messageOf(error)}`,
      );
    });
    if (gathered.remnants.length === 0) return [];
    this.#counts.freedBytes -= await repack(catalog, context, gathered, this.#signal);
    this.#counts.repackedStripes += gathered.remnants.length;
    return gathered.remnants;
  }

  /**
   * With append-only credentials, repacking would only add data. It finds out by deleting a pack
   * that does not exist, at one provider after another until one allows it.
   */
  async #isDeletingRefused(): Promise<boolean> {
    const name = `packs/${toHex(randomBytes(HASH_BYTES))}` as const;
    const refusals = new Map<TrackedProvider, unknown>();
    for (const provider of this.#parts.catalog.providerSet.providers.filter(({ id }) => id)) {
      try {
        await provider.delete(name, { signal: this.#signal });
        return false;
      } catch (error) {
        refusals.set(provider, error);
      }
    }
    for (const [provider, error] of refusals) this.#reportLeftAt(provider, error);
    return true;
  }

  #copiesOf(swept: ReadonlyMap<string, Stripe | undefined>): PackCopy[] {
    const { providerSet } = this.#parts.catalog;
    return [...swept.values()].flatMap((stripe) => {
      if (!stripe) return [];
      const { packBytes } = new StripeShape(stripe, stripe.length);
      return stripe.packs.flatMap(({ hash, holders, tried }) =>
        [...holders, ...tried].flatMap((id) => {
          const provider = providerSet.get(id);
          const bytes = holders.includes(id) ? packBytes : 0;
          return provider ? { provider, name: `packs/${hash}` as const, bytes } : [];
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

/** The slice's stripes that nothing needs, and those that only orphaned packs name. */
async function candidatesIn(
  slice: Slice,
  found: References,
  orphans: readonly Orphan[],
): Promise<Set<string>> {
  const { view } = found;
  const candidates = new Set<string>();
  for await (const { id, stripe, moves } of view.scan<StripeRow>(KEYS.stripe())) {
    if (!isIn(slice, id) || found.needed.has(id)) continue;
    if (stripe || (moves.length > 0 && !found.reached.has(id))) candidates.add(id);
  }
  for (const id of new Set(orphans.flatMap(({ stripe }) => stripe ?? []))) {
    if (!(await view.stripeRow(id)).stripe) candidates.add(id);
  }
  return candidates;
}
