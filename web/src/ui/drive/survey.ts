import { nextTask } from '../../browser/next-task.ts';
import type { Entry, FileEntry, SchemeId, Vault } from '../../engine/index.ts';
import { getOrAdd } from '../../engine/util/lists.ts';

/** After this many files, the page gets its thread back. */
const FILES_PER_TASK = 2000;
const naturalOrder = new Intl.Collator(undefined, { numeric: true });

/** A file, or all the files below a folder. */
export interface Totals {
  files: number;
  bytes: number;
  schemes: ReadonlySet<SchemeId>;
  /** The further losses that the weakest file survives now. Infinite when no file has packs. */
  survivesNow: number;
  /** Whether some file survives fewer losses now than its layout promises. */
  isWeakened: boolean;
}

/** Listings and totals for one state of the vault, each worked out once. */
export class Survey {
  readonly #vault: Vault;
  readonly #folders = new Map<string, Promise<Totals>>();
  #filesSeen = 0;

  constructor(vault: Vault) {
    this.#vault = vault;
  }

  /** Folders first, and "2" before "10". */
  async list(path: string): Promise<Entry[]> {
    const entries = await this.#vault.list({ path });
    return entries.toSorted(
      (a, b) =>
        Number(a.type === 'file') - Number(b.type === 'file') ||
        naturalOrder.compare(a.name, b.name),
    );
  }

  totalsOf(entry: Entry): Promise<Totals> {
    return entry.type === 'file' ? this.#totalsOfFile(entry) : this.totalsBelow(entry.path);
  }

  totalsBelow(path: string): Promise<Totals> {
    return getOrAdd(this.#folders, path, async () => {
      const schemes = new Set<SchemeId>();
      const sum = { files: 0, bytes: 0, schemes, survivesNow: Infinity, isWeakened: false };
      for (const entry of await this.#vault.list({ path })) {
        const totals = await this.totalsOf(entry);
        sum.files += totals.files;
        sum.bytes += totals.bytes;
        sum.survivesNow = Math.min(sum.survivesNow, totals.survivesNow);
        sum.isWeakened ||= totals.isWeakened;
        for (const scheme of totals.schemes) schemes.add(scheme);
      }
      return sum;
    });
  }

  async #totalsOfFile(file: FileEntry): Promise<Totals> {
    if (++this.#filesSeen % FILES_PER_TASK === 0) await nextTask();
    const health = await this.#vault.health(file);
    return {
      files: 1,
      bytes: file.size,
      schemes: new Set(health && [health.coding.scheme]),
      survivesNow: health?.survivesNow ?? Infinity,
      isWeakened: health !== undefined && health.survivesNow < health.coding.r,
    };
  }
}
