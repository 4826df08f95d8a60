import { open, rename, rm } from 'node:fs/promises';
import { StrewError } from '../../../web/engine/errors.ts';
import { at } from '../../../web/engine/util/index.ts';
import type { CheckedPack } from '../objects/object-check.ts';
import type { StoreFolder } from '../objects/store-folder.ts';
import { type Claim, type ClaimHolder, tryClaim } from '../util/claim.ts';
import { readAt, writeSynced } from '../util/files.ts';
import { ReadWriteLock } from '../util/read-write-lock.ts';
import { compact, Marks, markFromLists } from './compaction.ts';
import { withSpanBuffer } from './container.ts';
import { Indexer } from './indexer.ts';
import { appendToRuns, encodeList, type Run } from './pack-list.ts';
import type { SharedFolder } from './shared-folder.ts';
import { type Batch, batchesOf, SpanWriter } from './span-writer.ts';

/** A batch takes up to 8 MiB. Other puts wait in their drafts, so memory is the same for any number. */
const BATCHES_AT_ONCE = 4;
/** How long compaction holds puts up before they get their turn. */
const COMPACTION_TURN_MS = 250;

/** A pack that has passed its check, and lies in a draft. */
export interface ReceivedPack {
  pack: CheckedPack;
  draft: string;
  /** The tenant's store. */
  folder: StoreFolder;
  listPath: string;
}

/**
 * Changes a node's containers and index. Only the process that holds the claim on the shared
 * folder has one. Readers do not need it.
 *
 * Containers are durable before a list names them, and a span goes only when no list and no put
 * under way names it. A crash at any point therefore leaves unused spans, never a broken pack.
 */
export class ContainerStore {
  readonly shared: SharedFolder;
  readonly indexer: Indexer;
  readonly #claim: Claim;
  readonly #spanWriter: SpanWriter;
  /** Puts hold it shared, and compaction exclusively. */
  readonly #lock = new ReadWriteLock(BATCHES_AT_ONCE);
  /** The places of puts whose lists are not there yet. */
  readonly #underWay = new Set<Run[]>();
  #marks: Marks | undefined;
  /** Whether any span may have lost its last reference. A routine sweep resets it. */
  mayHaveWaste = true;

  static async claim(
    shared: SharedFolder,
    onIndexFailure: (error: unknown) => void,
  ): Promise<ContainerStore | ClaimHolder> {
    await shared.prepare();
    const claim = await tryClaim(shared.path);
    if ('pid' in claim) return claim;
    const containers = new ContainerStore(shared, claim, onIndexFailure);
    // A draft that cannot be deleted harms nothing.
    await shared.deleteDrafts().catch(() => {});
    await containers.indexer.open();
    return containers;
  }

  private constructor(shared: SharedFolder, claim: Claim, onFailure: (error: unknown) => void) {
    this.shared = shared;
    this.#claim = claim;
    this.indexer = new Indexer(shared, onFailure);
    this.#spanWriter = new SpanWriter(shared, () => this.indexer.index);
  }

  /** The list is in place when this resolves. The caller syncs its folder. */
  async put(tenant: string, { pack, draft, folder, listPath }: ReceivedPack): Promise<void> {
    const runs: Run[] = [];
    const listDraft = folder.newDraftPath();
    this.#underWay.add(runs);
    try {
      await this.checkClaim();
      await this.shared.addUser(tenant);
      for (const batch of batchesOf(pack)) {
        await this.#lock.shared(() => this.#placeBatch(draft, batch, runs));
      }
      await writeSynced(listDraft, encodeList(listPath, pack.head, runs));
      await this.#changeList(tenant, listPath, runs, () =>
        folder.createIn(listPath, () => rename(listDraft, listPath)),
      );
      // A process that takes the folder over from now on will find the list.
      await this.checkClaim();
    } catch (error) {
      this.mayHaveWaste = true;
      await rm(listDraft, { force: true });
      throw error;
    } finally {
      this.#underWay.delete(runs);
    }
  }

  /** The caller syncs the list's folder. */
  deleteList(tenant: string, listPath: string): Promise<void> {
    return this.#changeList(tenant, listPath, [], () => rm(listPath, { force: true }));
  }

  /** Compacts those of the containers that are worth it, and returns the bytes freed. Sweeps must not overlap. */
  async sweep(ids: readonly string[], leastWaste: number, signal: AbortSignal): Promise<number> {
    const marks = new Marks(ids);
    this.#marks = marks;
    for (const runs of this.#underWay) marks.mark(runs);
    const checkClaim = () => this.checkClaim();
    let freedBytes = 0;
    let failure: unknown;
    const compactSome = async (left: string[], scratch: Buffer) => {
      const compaction = { shared: this.shared, marks, leastWaste, scratch, checkClaim };
      const until = performance.now() + COMPACTION_TURN_MS;
      do {
        const id = left.pop() as string;
        // One that cannot be read must not keep all the others.
        const done = await compact(id, compaction).catch((error): undefined => {
          failure ??= error;
        });
        if (done) this.indexer.index?.remove(id, done.dropped, done.isDeleted);
        freedBytes += done?.freedBytes ?? 0;
      } while (left.length > 0 && performance.now() < until);
    };
    try {
      await markFromLists(this.shared, marks, signal);
      // Deleting comes first, because on a full disk it makes the room that rewriting needs.
      const left = ids.toSorted((a, b) => Number(marks.hasAny(b)) - Number(marks.hasAny(a)));
      while (left.length > 0) {
        signal.throwIfAborted();
        await this.#lock.exclusive(() => withSpanBuffer((buffer) => compactSome(left, buffer)));
      }
    } finally {
      this.#marks = undefined;
    }
    if (failure) throw failure;
    return freedBytes;
  }

  hasClaim(): Promise<boolean> {
    return this.#claim.isHeld().catch(() => false);
  }

  async checkClaim(): Promise<void> {
    if (await this.hasClaim()) return;
    throw new StrewError(
      'invalid',
      `${this.shared.path} is missing, or another process has taken it over.`,
    );
  }

  /** Call it once all other calls have settled, or the claim is lost and they can only fail. */
  async close({ mayKeepIndex = true } = {}): Promise<void> {
    try {
      await this.indexer.close(mayKeepIndex && (await this.hasClaim()));
    } finally {
      await this.#claim.release();
    }
  }

  #placeBatch(draft: string, { offset, length, cuts }: Batch, runs: Run[]): Promise<void> {
    return withSpanBuffer(async (buffer) => {
      if (!(await this.indexer.hasIndex())) {
        throw new StrewError('invalid', 'The index is yet to be rebuilt.');
      }
      const bytes = buffer.subarray(0, length);
      const file = await open(draft, 'r');
      const filled = await readAt(file, bytes, offset).finally(() => file.close());
      if (filled < length) throw new StrewError('damaged', 'A draft was cut short.');
      const places = await this.#spanWriter.place(cuts, bytes);
      for (const [i, place] of places.entries()) appendToRuns(runs, place, at(cuts, i).length);
      this.#marks?.mark(runs);
    });
  }

  async #changeList(tenant: string, path: string, runs: Run[], change: () => Promise<void>) {
    if (await this.indexer.changeList(tenant, path, runs, change)) this.mayHaveWaste = true;
  }
}
