import { open, rename, rm } from 'node:fs/promises';
import pLimit from 'p-limit';
import { StrewError } from '../../../../web/src/engine/errors.ts';
import { at } from '../../../../web/src/engine/util/lists.ts';
import { type Claim, type Rival, tryClaim } from '../claim.ts';
import { readAt, writeSynced } from '../files.ts';
import type { CheckedPack } from '../object-check.ts';
import { newFileBuffer } from '../spare-buffers.ts';
import type { StoreFolder } from '../store-folder.ts';
import { compact, Marks, markFromLists } from './compaction.ts';
import { MAX_CONTAINER_BYTES } from './container.ts';
import { type Batch, batchesOf, Intake } from './intake.ts';
import { Ledger } from './ledger.ts';
import { appendToRuns, encodeList, type Run, readRuns } from './pack-list.ts';
import type { SharedFolder } from './shared-folder.ts';

/** A pack that has passed its check, and lies in a draft. */
export interface Arrival {
  pack: CheckedPack;
  draft: string;
  /** The tenant's. */
  folder: StoreFolder;
  listPath: string;
}

/**
 * The one process that may change a node's containers and index. Readers need nothing from it.
 *
 * Containers are durable before a list names them, and a span goes only when no list and no put
 * under way names it. A crash at any point therefore leaves unused spans, never a broken pack.
 */
export class Keeper {
  readonly shared: SharedFolder;
  readonly ledger: Ledger;
  readonly #claim: Claim;
  readonly #inTurn = pLimit(1);
  /** Used in turn, so that memory is the same for any number of puts. */
  readonly #arrived = newFileBuffer(MAX_CONTAINER_BYTES);
  readonly #scratch = newFileBuffer(MAX_CONTAINER_BYTES);
  /** The places of puts whose lists are not there yet. */
  readonly #underWay = new Set<Run[]>();
  #marks: Marks | undefined;
  /** Whether any span may have lost its last reference. Whoever acts on that resets it. */
  mayHaveWaste = true;

  static async claim(
    shared: SharedFolder,
    onIndexFailure: (error: unknown) => void,
  ): Promise<Keeper | Rival> {
    await shared.prepare();
    const claim = await tryClaim(shared.path);
    if ('pid' in claim) return claim;
    const keeper = new Keeper(shared, claim, onIndexFailure);
    // A draft that cannot be deleted harms nothing.
    await shared.deleteDrafts().catch(() => {});
    await keeper.ledger.open();
    return keeper;
  }

  private constructor(shared: SharedFolder, claim: Claim, onFailure: (error: unknown) => void) {
    this.shared = shared;
    this.#claim = claim;
    this.ledger = new Ledger(shared, this.#inTurn, onFailure);
  }

  /** The list is in place when this resolves. The caller syncs its folder. */
  async store(tenant: string, { pack, draft, folder, listPath }: Arrival): Promise<void> {
    const runs: Run[] = [];
    const listDraft = folder.newDraftPath();
    this.#underWay.add(runs);
    try {
      await this.checkClaim();
      await this.shared.addUser(tenant);
      for (const batch of batchesOf(pack)) await this.#inTurn(() => this.#take(draft, batch, runs));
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

  /** Compacts those of the containers that are worth it, and returns the bytes freed. One at a time. */
  async sweep(ids: readonly string[], leastWaste: number, signal: AbortSignal): Promise<number> {
    const marks = new Marks(ids);
    this.#marks = marks;
    for (const runs of this.#underWay) marks.mark(runs);
    const checkClaim = () => this.checkClaim();
    const parts = { shared: this.shared, marks, leastWaste, scratch: this.#scratch, checkClaim };
    let freedBytes = 0;
    try {
      await markFromLists(this.shared, marks, signal);
      // Deleting comes first, because on a full disk it makes the room that rewriting needs.
      const inOrder = ids.toSorted((a, b) => Number(marks.hasAny(a)) - Number(marks.hasAny(b)));
      for (const id of inOrder) {
        signal.throwIfAborted();
        await this.#inTurn(async () => {
          const done = await compact(id, parts);
          if (done) this.ledger.index?.remove(id, done.dropped, done.isDeleted);
          freedBytes += done?.freedBytes ?? 0;
        });
      }
    } finally {
      this.#marks = undefined;
    }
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

  /** Once all other calls have settled, or the claim is lost and they can only fail. */
  async close({ mayKeepIndex = true } = {}): Promise<void> {
    try {
      await this.ledger.close(mayKeepIndex && (await this.hasClaim()));
    } finally {
      await this.#claim.release();
    }
  }

  async #take(draft: string, { offset, length, cuts }: Batch, runs: Run[]): Promise<void> {
    const { index } = this.ledger;
    if (!index) throw new StrewError('invalid', 'There is no index until it has been rebuilt.');
    const bytes = this.#arrived.subarray(0, length);
    const file = await open(draft, 'r');
    const filled = await readAt(file, bytes, offset).finally(() => file.close());
    if (filled < length) throw new StrewError('damaged', 'A draft was cut short.');
    const places = await new Intake(this.shared, index, this.#scratch).place(cuts, bytes);
    for (const [i, place] of places.entries()) appendToRuns(runs, place, at(cuts, i).length);
    this.#marks?.mark(runs);
  }

  #changeList(tenant: string, path: string, runs: Run[], change: () => Promise<void>) {
    return this.#inTurn(async () => {
      // A list that cannot be read can still be replaced or deleted, but not counted off.
      const before = await readRuns(path).catch(() => 'damaged' as const);
      await change();
      if (before === 'damaged') this.ledger.doubtCounts();
      else this.ledger.noteChange(tenant, path, before, runs);
      this.mayHaveWaste ||= before === 'damaged' || before.length > 0;
    });
  }
}
