import { dirname } from 'node:path';
import { chunksOf, mapAhead } from '../../../web/engine/util/index.ts';
import { ignoringSystemErrors, syncFolder } from '../util/files.ts';
import { ReadWriteLock } from '../util/read-write-lock.ts';
import { openEmpty, openSealed, seal } from './index-file.ts';
import { listFolders, runsIn } from './list-folders.ts';
import { type Run, readRuns } from './pack-list.ts';
import type { SharedFolder } from './shared-folder.ts';
import { type IndexedSpan, SpanIndex } from './span-index.ts';

/** In one transaction, which holds up the process while it lasts. */
const CONTAINERS_AT_ONCE = 8;
const CHANGES_AT_ONCE = 32;

/** Keeps the index in step with the files, and rebuilds it from them while puts and deletes go on. */
export class Indexer {
  readonly #shared: SharedFolder;
  /** A change to a list holds it shared, and a count exclusively. */
  readonly #lock = new ReadWriteLock(CHANGES_AT_ONCE);
  readonly #onFailure: (error: unknown) => void;
  #index: SpanIndex | undefined;
  #hasPlaces = false;
  #hasCounts = false;
  #invalidations = 0;
  /** Folders that a count has yet to read, and whose changes it will find by itself. */
  #uncounted = new Set<string>();

  constructor(shared: SharedFolder, onFailure: (error: unknown) => void) {
    this.#shared = shared;
    this.#onFailure = onFailure;
  }

  /** The index may be part way through a rebuild. */
  get index(): SpanIndex | undefined {
    return this.#index?.isUsable ? this.#index : undefined;
  }

  /** Waits out the moment in which a rebuild changes one index for another. */
  async hasIndex(): Promise<boolean> {
    return (this.index ?? (await this.#lock.shared(async () => this.index))) !== undefined;
  }

  get needsRebuild(): boolean {
    return !this.index || !this.#hasPlaces;
  }

  get isComplete(): boolean {
    return !this.needsRebuild && this.#hasCounts;
  }

  /** Opens the index that the previous process left, if that can be trusted. */
  open(): Promise<void> {
    return this.#lock
      .exclusive(async () => {
        const database = await openSealed(this.#shared.indexPath);
        this.#index = database && new SpanIndex(database, this.#onFailure);
        this.#hasPlaces = this.#hasCounts = database !== undefined;
      })
      .catch(this.#onFailure);
  }

  /**
   * Runs `change`, which gives a list these runs or deletes it; one at a time for each list.
   * Returns whether the list may have named any spans before.
   */
  changeList(
    tenant: string,
    path: string,
    runs: readonly Run[],
    change: () => Promise<void>,
  ): Promise<boolean> {
    return this.#lock.shared(async () => {
      // A list that cannot be read can still be replaced or deleted, but not counted off.
      const before = await readRuns(path).catch(() => 'damaged' as const);
      await change();
      if (before === 'damaged') {
        this.invalidateCounts();
      } else if (!this.#uncounted.has(dirname(path))) {
        this.#index?.refer(tenant, runs, 1);
        this.#index?.refer(tenant, before, -1);
      }
      return before === 'damaged' || before.length > 0;
    });
  }

  invalidateCounts(): void {
    this.#hasCounts = false;
    this.#invalidations += 1;
  }

  /** Starts an empty index, and enters every container. The counts are then still to be made. */
  async rebuildPlaces(signal: AbortSignal): Promise<void> {
    const index = await this.#lock.exclusive(async () => {
      this.#hasPlaces = this.#hasCounts = false;
      await this.#index?.close();
      this.#index = undefined;
      this.#index = new SpanIndex(await openEmpty(this.#shared.indexPath), this.#onFailure);
      return this.#index;
    });
    for await (const ids of this.#shared.containerIds()) {
      // After a crash, a container may be there but not yet durable. No pack may build on that.
      await syncFolder(dirname(this.#shared.containerPath(ids[0] as string)));
      for (const some of chunksOf(ids, CONTAINERS_AT_ONCE)) {
        const tables: [string, IndexedSpan[]][] = [];
        const reading = mapAhead(some, some.length, signal, (id) => this.#readTable(id));
        for await (const table of reading) tables.push(table);
        index.add(tables);
      }
    }
    this.#hasPlaces = true;
  }

  async recount(signal: AbortSignal): Promise<void> {
    const invalidations = this.#invalidations;
    const folders = await this.#lock.exclusive(async () => {
      this.#hasCounts = false;
      this.#index?.clearReferences();
      const all = await listFolders(this.#shared);
      this.#uncounted = new Set(all.map(({ path }) => path));
      return all;
    });
    for (const folder of folders) {
      signal.throwIfAborted();
      await this.#lock.exclusive(async () => {
        for await (const runs of runsIn(folder, signal)) this.#index?.refer(folder.tenant, runs, 1);
        this.#uncounted.delete(folder.path);
      });
    }
    this.#hasCounts = invalidations === this.#invalidations;
  }

  async close(maySeal: boolean): Promise<void> {
    const isWorthKeeping = maySeal && this.isComplete;
    await this.#index?.close();
    if (isWorthKeeping) await seal(this.#shared.indexPath);
  }

  /** A damaged container is entered with no spans, so that it is deleted once no list names it. */
  async #readTable(id: string): Promise<[string, IndexedSpan[]]> {
    const spans = await this.#shared
      .withContainer(id, async (container) => {
        if (!container) return undefined;
        const fingerprintAt = await container.readFingerprints();
        return container.entries.map((it) => ({ ...it, fingerprint: fingerprintAt(it.slot) }));
      })
      .catch(ignoringSystemErrors);
    return [id, spans ?? []];
  }
}
