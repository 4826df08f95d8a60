import type { Catalog, CatalogChange } from './catalog/index.ts';
import type { Session } from './membership/index.ts';

/** What has changed in an open vault, by this device or by another, since the last such event. */
export interface VaultChange {
  /**
   * The paths of the folders whose own entries have changed, or 'all' when any may have. The trash
   * counts as the folders at and below its own path.
   */
  folders: ReadonlySet<string> | 'all';
  /** The default coding, the retention, zones or links. */
  values: boolean;
  /**
   * What `survival`, `totals`, `details` or `pendingUploads` give. True with every other change to
   * the catalog.
   */
  health: boolean;
  /** `providers`, `readOnly`, `problems`, `rollback`, `outdatedKit`, `passphraseIds`, `k` or `r`. */
  status: boolean;
}

export type VaultListener = (change: VaultChange) => void;

/**
 * Joins the events of the catalog and the session into `VaultChange`s. Listeners run in a microtask
 * of their own, so they never see a step half done, and one that throws fails no operation.
 */
export class ChangeFeed {
  readonly #listeners = new Set<VaultListener>();
  readonly #closing: AbortSignal;
  readonly #describeStatus: () => string;
  #status = '';
  #next: (Omit<VaultChange, 'folders'> & { folders: Set<string> | 'all' }) | undefined;

  /** `describeStatus` gives a text that differs whenever the vault's status does. */
  constructor(session: Session, catalog: Catalog, describeStatus: () => string) {
    this.#closing = session.signal;
    this.#describeStatus = describeStatus;
    catalog.changes.listen((change) => this.#add({ ...change, health: true }));
    catalog.synced.listen(() => this.#add({}));
    session.changes.listen((kind) => this.#add({ health: kind === 'health' }));
  }

  subscribe(listener: VaultListener): () => void {
    if (this.#listeners.size === 0) this.#status = this.#describeStatus();
    const own: VaultListener = (change) => listener(change);
    this.#listeners.add(own);
    return () => this.#listeners.delete(own);
  }

  #add({ folders = [], values, health }: Partial<CatalogChange & { health: boolean }>): void {
    if (this.#listeners.size === 0) return;
    if (!this.#next) queueMicrotask(() => this.#deliver());
    this.#next ??= { folders: new Set(), values: false, health: false, status: false };
    const next = this.#next;
    if (folders === 'all') next.folders = 'all';
    else if (next.folders !== 'all') for (const folder of folders) next.folders.add(folder);
    next.values ||= values ?? false;
    next.health ||= health ?? false;
  }

  #deliver(): void {
    const change = this.#next;
    this.#next = undefined;
    if (!change || this.#closing.aborted) return;
    const status = this.#describeStatus();
    change.status = status !== this.#status;
    this.#status = status;
    // Every figure of health depends on which providers answer.
    change.health ||= change.status;
    if (!change.health) return;
    for (const listener of this.#listeners) {
      queueMicrotask(() => this.#listeners.has(listener) && listener(change));
    }
  }
}
