import type { Catalog, FileEntry, FolderEntry, View } from '../catalog/index.ts';
import { KEYS, type StripeRow, StripeTable, storedStripes } from '../catalog/index.ts';
import { foldersAbove, isTrashed } from '../format/index.ts';
import type { Session } from '../membership/index.ts';
import type { Inventory } from '../repair/index.ts';
import { type Evidence, type FileHealth, healthOf } from '../repair/index.ts';
import type { SchemeId } from '../schemes/index.ts';
import type { Many } from '../util/index.ts';
import { Budget, getOrAdd } from '../util/index.ts';
import { type FolderCount, FolderCounter } from './folder-counter.ts';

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

type Health = Pick<Totals, 'survivesNow' | 'isWeakened'>;
type Sum = Totals & { schemes: Set<SchemeId> };

interface TotallerParts {
  session: Session;
  catalog: Catalog;
  inventory: Inventory;
}

/**
 * Adds up sizes and health. It holds a few numbers for each folder and stripe, and none for a file.
 */
export class Totaller {
  readonly #parts: TotallerParts;
  readonly #current: FolderCounter;
  readonly #earlier: FolderCounter;
  readonly #turn = new Budget(1);
  /** By stripe, as of the evidence with `#stamp`. */
  readonly #health = new Map<string, FileHealth | undefined>();
  #stamp = '';
  #revision = 0;
  #summed: { state: string; sums: ReadonlyMap<string, Sum> } | undefined;
  #past: { view: WeakRef<View>; stripes: Set<string> } | undefined;
  #floor: { state: string; survives: number } | undefined;

  constructor(parts: TotallerParts) {
    this.#parts = parts;
    this.#current = new FolderCounter(parts.catalog, 'current');
    this.#earlier = new FolderCounter(parts.catalog, 'earlier');
    parts.catalog.changes.listen(() => {
      this.#revision += 1;
    });
    parts.catalog.index.changes.listen((added) => {
      if (!added) this.#health.clear();
      for (const { id } of added?.flatMap(({ record }) => record.stripes) ?? [])
        this.#health.delete(id);
    });
  }

  async of(entry: FileEntry | Pick<FolderEntry, 'type' | 'path'>): Promise<Totals> {
    const { catalog, inventory } = this.#parts;
    const evidence = await inventory.ofVault();
    if (entry.type === 'folder') return this.ofFolder(entry.path, evidence);
    const sum = { ...nothing(), files: 1, bytes: entry.size };
    addHealth(sum, await healthOf(catalog.stripesOf(entry), evidence));
    return sum;
  }

  async ofFolder(path: string, evidence: Evidence): Promise<Totals> {
    return (await this.#inTurn(evidence, () => this.#sums(evidence))).get(path) ?? nothing();
  }

  ofEarlierVersions(evidence: Evidence): Promise<Health> {
    return this.#inTurn(evidence, async () => {
      const sum = nothing();
      const counts = await this.#earlier.counts();
      const health = await this.#healthByStripe(counts.values(), evidence);
      for (const count of counts.values()) add(sum, sumOf(count, health));
      return sum;
    });
  }

  /**
   * Of the removed versions that history holds. Finding them takes a pass over the catalog, so they
   * are left out when no stripe at all survives fewer than `enough` losses.
   */
  ofHistory(evidence: Evidence, enough: number): Promise<Health> {
    return this.#inTurn(evidence, async () => {
      const sum = nothing();
      if (await this.#areAllAsStrong(evidence, enough)) return sum;
      const stripes = await this.#parts.catalog.read((view) => this.#stripesOfHistory(view));
      const health = await this.#healthByStripe([{ stripes }], evidence);
      for (const id of stripes) addHealth(sum, health.get(id));
      return sum;
    });
  }

  async #stripesOfHistory(view: View): Promise<Set<string>> {
    if (this.#past?.view.deref() === view) return this.#past.stripes;
    const stripes = new Set<string>();
    for await (const { extents } of (await StripeTable.read(view)).pastVersions())
      for (const { stripe } of extents) stripes.add(stripe);
    this.#past = { view: new WeakRef(view), stripes };
    return stripes;
  }

  async #areAllAsStrong(evidence: Evidence, enough: number): Promise<boolean> {
    const isWhole = this.#parts.catalog.missing.length === 0;
    return isWhole && enough < Infinity && (await this.#weakestStripe(evidence)) >= enough;
  }

  #inTurn<Result>({ stamp }: Evidence, task: () => Promise<Result>): Promise<Result> {
    return this.#turn.run(1, this.#parts.session.signal, () => {
      if (stamp !== this.#stamp) {
        this.#stamp = stamp;
        this.#health.clear();
        this.#current.recheckLosses();
        this.#earlier.recheckLosses();
      }
      return task();
    });
  }

  async #sums(evidence: Evidence): Promise<ReadonlyMap<string, Sum>> {
    const { catalog } = this.#parts;
    const state = `${this.#revision} ${evidence.stamp}`;
    if (this.#summed?.state === state) return this.#summed.sums;
    const counts = await this.#current.counts();
    const health = await this.#healthByStripe(counts.values(), evidence);
    const sums = new Map<string, Sum>();
    for (const [folder, count] of counts) {
      const own = sumOf(count, health);
      const top = folder === '' || isTrashed(folder) ? [] : [''];
      for (const path of [folder, ...foldersAbove(folder), ...top])
        add(getOrAdd(sums, path, nothing), own);
      await catalog.breathe();
    }
    this.#summed = { state, sums };
    return sums;
  }

  /**
   * A lower bound on the losses that every stripe survives. It reads every stripe's row only once
   * for each snapshot.
   */
  #weakestStripe(evidence: Evidence): Promise<number> {
    return this.#parts.catalog.read(async (view) => {
      const weakestOf = async (rows: Many<StripeRow>): Promise<number> => {
        let least = Infinity;
        for await (const { stripe } of rows) {
          const health = stripe && (await healthOf([stripe], evidence));
          least = Math.min(least, health?.survivesNow ?? least);
        }
        return least;
      };
      const state = `${evidence.stamp} ${view.snapshots.map(({ known }) => known.hash)}`;
      if (this.#floor?.state !== state) {
        const survives = await weakestOf(view.scan<StripeRow>(KEYS.stripe(), 'once'));
        this.#floor = { state, survives };
      }
      const recent = [...view.records.values()].flatMap(({ record }) => record.stripes);
      const rows = [...new Set(recent.map(({ id }) => id))].sort().map((id) => view.stripeRow(id));
      return Math.min(this.#floor.survives, await weakestOf(await Promise.all(rows)));
    });
  }

  /** Gives a copy of `#health`, since a change to the catalog may delete from that meanwhile. */
  async #healthByStripe(
    counts: Iterable<Pick<FolderCount, 'stripes'>>,
    evidence: Evidence,
  ): Promise<Map<string, FileHealth | undefined>> {
    const { catalog } = this.#parts;
    const health = new Map(this.#health);
    const unknown = new Set<string>();
    for (const { stripes } of counts) {
      for (const id of stripes) if (!health.has(id)) unknown.add(id);
    }
    const { view } = catalog;
    const distinct = new Map<string, FileHealth | undefined>();
    for await (const stripe of storedStripes(catalog, unknown)) {
      const own = await healthOf([stripe], evidence);
      health.set(
        stripe.id,
        getOrAdd(distinct, JSON.stringify(own), () => own),
      );
    }
    if (catalog.view === view) for (const id of unknown) this.#health.set(id, health.get(id));
    return health;
  }
}

const LOST = { survivesNow: -1, isWeakened: true };

function nothing(): Sum {
  return { files: 0, bytes: 0, schemes: new Set(), survivesNow: Infinity, isWeakened: false };
}

function sumOf(
  { files, bytes, stripes, hasLost }: FolderCount,
  health: ReadonlyMap<string, FileHealth | undefined>,
): Sum {
  const sum = { ...nothing(), files, bytes, ...(hasLost && LOST) };
  for (const id of stripes) addHealth(sum, health.get(id));
  return sum;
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
