import { LRUCache } from 'lru-cache';
import { at, sum } from '../util/index.ts';
import { byPosition, type SnapshotRoot } from './changes.ts';
import type { KnownRecord } from './known-record.ts';
import { ListingCache } from './listing.ts';
import { type PageUse, remember } from './local-store.ts';
import { inStep, mergeByKey, runsOf } from './merge.ts';
import { KEYS, type Keyed, type Row, type StripeRow } from './rows.ts';
import { anyCovers, type CatalogData, type Snapshot, withPrefix } from './snapshot.ts';

const STRIPES_KEPT = 1024;

export interface ViewParts {
  /** The records that no snapshot covers, by hash. The snapshots' own records are among them. */
  records: ReadonlyMap<string, KnownRecord>;
  /**
   * The records that rest on data which the providers have lost, or come after one that does. They
   * have only the rows that still hold. None is spread or built on.
   */
  doubted: ReadonlyMap<string, KnownRecord>;
  /** The snapshots in force: one, unless several were made at the same time. */
  snapshots: readonly Snapshot[];
  /** The rows of `records` and `doubted`, sorted. */
  tail: readonly Keyed[];
  /** Parents that are neither known nor covered. */
  gaps: readonly string[];
}

/** The merged catalog at one moment. It never changes; the `Catalog` moves on to another. */
export class View implements ViewParts {
  readonly data: CatalogData;
  readonly records: ViewParts['records'];
  readonly doubted: ViewParts['doubted'];
  readonly snapshots: ViewParts['snapshots'];
  readonly tail: ViewParts['tail'];
  readonly gaps: ViewParts['gaps'];
  readonly listings: ListingCache = new ListingCache(this);
  readonly #stripes = new LRUCache<string, Promise<StripeRow>>({ max: STRIPES_KEPT });

  constructor(data: CatalogData, parts?: ViewParts) {
    this.data = data;
    this.records = parts?.records ?? new Map();
    this.doubted = parts?.doubted ?? new Map();
    this.snapshots = parts?.snapshots ?? [];
    this.tail = parts?.tail ?? [];
    this.gaps = parts?.gaps ?? [];
  }

  /** The default coding that was chosen last, if any was. */
  get choice(): SnapshotRoot['choice'] {
    const choices = [...this.records.values()].flatMap(({ hash, depth, record }) => {
      const { coding, snapshot } = record;
      return coding ? { hash, depth, coding } : (snapshot?.choice ?? []);
    });
    return choices.sort(byPosition).at(-1);
  }

  /** An upper bound on the number of rows. */
  get rowCount(): number {
    return this.tail.length + sum(this.snapshots.map(({ root }) => root.rows));
  }

  /** The parents and the depth of a record that builds on this view. */
  get lineage(): { parents: string[]; depth: number } {
    const known = [...this.records.values()];
    const built = new Set(known.flatMap(({ record }) => record.parents));
    const seen = [...known, ...this.doubted.values()];
    return {
      parents: known.map(({ hash }) => hash).filter((hash) => !built.has(hash)),
      depth: seen.reduce((deepest, { depth }) => Math.max(deepest, depth), 0) + 1,
    };
  }

  /** The rows whose keys start with `prefix`, in order. The prefix decides their type. */
  async *scan<Found extends Row = Row>(prefix: string, use?: PageUse): AsyncGenerator<Found> {
    for await (const rows of this.batches<Found>(prefix, use)) yield* rows;
  }

  /** As `scan`, some hundreds at a time, which is several times as quick. */
  async *batches<Found extends Row>(
    prefix: string,
    use: PageUse = 'often',
  ): AsyncGenerator<Found[]> {
    const sources = [
      ...this.snapshots.map((snapshot) => snapshot.scan(prefix, use)),
      runsOf(withPrefix(this.tail, prefix)),
    ];
    for await (const parts of inStep(sources)) {
      let merged = mergeByKey(parts);
      if (this.snapshots.length > 1) merged = await this.#withoutCancelled(merged, parts);
      yield merged.flatMap(({ row }) => (row as Found | undefined) ?? []);
      await this.data.breathe();
    }
  }

  async rows<Found extends Row>(prefix: string): Promise<Found[]> {
    const batches: Found[][] = [];
    for await (const rows of this.batches<Found>(prefix)) batches.push(rows);
    return batches.flat();
  }

  /** A stripe that no record mentions gets an empty row. */
  stripeRow(id: string): Promise<StripeRow> {
    return remember(this.#stripes, id, async () => {
      const [row] = await this.rows<StripeRow>(KEYS.stripe(id));
      return row ?? { type: 'stripe', id, moves: [] };
    });
  }

  /** Drops the rows that a snapshot has seen cancelled: it covers their record, and lacks them. */
  async #withoutCancelled(merged: readonly Keyed[], parts: readonly Keyed[][]): Promise<Keyed[]> {
    const keys = parts.map((part) => new Set(part.map(({ key }) => key)));
    const standing: Keyed[] = [];
    for (const { key, row } of merged) {
      const lacking = this.snapshots.filter((_, i) => !at(keys, i).has(key));
      const isDisputed = row && 'depth' in row && lacking.length < this.snapshots.length;
      if (!isDisputed || !(await anyCovers(lacking, row.hash, row.depth))) {
        standing.push({ key, row });
      }
    }
    return standing;
  }
}
