import type { SchemeId } from '../../schemes/registry.ts';
import { Budget } from '../../util/budget.ts';
import { getOrAdd } from '../../util/lists.ts';
import type { FileEntry, FolderEntry } from '../catalog/entries.ts';
import { type FileHealth, healthOf } from '../health.ts';
import type { VaultParts } from '../parts.ts';
import { foldersAbove, isTrashed } from '../paths.ts';
import { FolderCensus, type FolderCount } from './folder-census.ts';

/** A file, or all the files below a folder. Earlier versions do not count. */
export interface Totals {
  files: number;
  bytes: number;
  schemes: ReadonlySet<SchemeId>;
  /** The further losses that the weakest file survives now. Infinite when no file has packs. */
  survivesNow: number;
  /** Whether some file survives fewer losses now than its layout promises. */
  isWeakened: boolean;
}

type Sum = Totals & { schemes: Set<SchemeId> };

/** Adds up sizes and health. It holds a few numbers for each folder and stripe, and none for a file. */
export class Totaller {
  readonly #parts: VaultParts;
  readonly #census: FolderCensus;
  readonly #turn = new Budget(1);
  /** By stripe, as of `#conditions`. */
  readonly #health = new Map<string, FileHealth | undefined>();
  #conditions = '';
  #summed: { state: string; sums: ReadonlyMap<string, Sum> } | undefined;

  constructor(parts: VaultParts) {
    this.#parts = parts;
    this.#census = new FolderCensus(parts.catalog);
    parts.catalog.index.watch((news) => {
      if (!news) this.#health.clear();
      for (const { id } of news?.flatMap(({ record }) => record.stripes) ?? [])
        this.#health.delete(id);
    });
  }

  async of(entry: FileEntry | Pick<FolderEntry, 'type' | 'path'>): Promise<Totals> {
    const { catalog, findings, session } = this.#parts;
    if (entry.type === 'folder') {
      const sums = await this.#turn.run(1, session.signal, () => this.#sums());
      return sums.get(entry.path) ?? nothing();
    }
    const sum = { ...nothing(), files: 1, bytes: entry.size };
    addHealth(sum, await healthOf(catalog.stripesOf(entry), catalog.roster, findings));
    return sum;
  }

  async #sums(): Promise<ReadonlyMap<string, Sum>> {
    const { catalog, findings } = this.#parts;
    const { roster } = catalog;
    const conditions = `${findings.revision} ${roster.ids.filter((id) => roster.isUsable(id))}`;
    const state = `${catalog.revision} ${conditions}`;
    if (this.#summed?.state === state) return this.#summed.sums;
    if (conditions !== this.#conditions) {
      this.#conditions = conditions;
      this.#health.clear();
      this.#census.doubtLosses();
    }
    const counts = await this.#census.take();
    const health = await this.#assess(counts);
    const sums = new Map<string, Sum>();
    for (const [folder, { files, bytes, stripes, hasLost }] of counts) {
      const own = { ...nothing(), files, bytes, ...(hasLost && LOST) };
      for (const id of stripes) addHealth(own, health.get(id));
      const top = folder === '' || isTrashed(folder) ? [] : [''];
      for (const path of [folder, ...foldersAbove(folder), ...top])
        add(getOrAdd(sums, path, nothing), own);
      await catalog.breathe();
    }
    this.#summed = { state, sums };
    return sums;
  }

  /** A copy, which stays whole when news of a stripe comes in. */
  async #assess(
    counts: ReadonlyMap<string, FolderCount>,
  ): Promise<Map<string, FileHealth | undefined>> {
    const { catalog, findings } = this.#parts;
    const health = new Map(this.#health);
    const unknown = new Set<string>();
    for (const { stripes } of counts.values()) {
      for (const id of stripes) if (!health.has(id)) unknown.add(id);
    }
    // In the order of their rows, so that each page is read once.
    for (const id of [...unknown].sort()) {
      const { view } = catalog;
      const stripe = await catalog.stripe(id);
      health.set(id, await healthOf(stripe ? [stripe] : [], catalog.roster, findings));
      if (catalog.view === view) this.#health.set(id, health.get(id));
    }
    return health;
  }
}

const LOST = { survivesNow: -1, isWeakened: true };

function nothing(): Sum {
  return { files: 0, bytes: 0, schemes: new Set(), survivesNow: Infinity, isWeakened: false };
}

function addHealth(sum: Sum, health: FileHealth | undefined): void {
  if (!health) return;
  sum.schemes.add(health.coding.scheme);
  sum.survivesNow = Math.min(sum.survivesNow, health.survivesNow);
  sum.isWeakened ||= health.survivesNow < health.coding.r;
}

function add(sum: Sum, { files, bytes, schemes, survivesNow, isWeakened }: Totals): void {
  sum.files += files;
  sum.bytes += bytes;
  sum.survivesNow = Math.min(sum.survivesNow, survivesNow);
  sum.isWeakened ||= isWeakened;
  for (const scheme of schemes) sum.schemes.add(scheme);
}
