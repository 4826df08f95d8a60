import { LRUCache } from 'lru-cache';
import { at, sum } from '../../util/lists.ts';
import { byPosition, type SnapshotRoot } from './changes.ts';
import { Listing } from './entries.ts';
import type { KnownRecord } from './known-record.ts';
import { remember } from './local-store.ts';
import { KEYS, type Keyed, mergeRows, type Row, type StripeRow } from './rows.ts';
import { anyCovers, type CatalogData, type Snapshot, withPrefix } from './snapshot.ts';

const LISTINGS_KEPT = 64;
const STRIPES_KEPT = 1024;

export interface ViewParts {
  /** Those that no snapshot covers, by hash. The snapshots' own records are among them. */
  records: ReadonlyMap<string, KnownRecord>;
  /** Those in force. Usually one; more when they were made at the same time. */
  snapshots: readonly Snapshot[];
  /** The rows of `records`, sorted. */
  tail: readonly Keyed[];
  /** Parents that are neither known nor covered. */
  gaps: readonly string[];
}

/** The merged catalog at one moment. It never changes; the `Catalog` moves on to another. */
export class View implements ViewParts {
  readonly data: CatalogData;
  readonly records: ViewParts['records'];
  readonly snapshots: ViewParts['snapshots'];
  readonly tail: ViewParts['tail'];
  readonly gaps: ViewParts['gaps'];
  readonly #listings = new LRUCache<string, Promise<Listing>>({ max: LISTINGS_KEPT });
  readonly #stripes = new LRUCache<string, Promise<StripeRow>>({ max: STRIPES_KEPT });

  constructor(data: CatalogData, parts?: ViewParts) {
    this.data = data;
    this.records = parts?.records ?? new Map();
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

  /** At least as many as `scan` gives. */
  get rowCount(): number {
    return this.tail.length + sum(this.snapshots.map(({ root }) => root.rows));
  }

  /** What a record that builds on this view starts with. */
  get lineage(): { parents: string[]; depth: number } {
    const known = [...this.records.values()];
    const built = new Set(known.flatMap(({ record }) => record.parents));
    return {
      parents: known.map(({ hash }) => hash).filter((hash) => !built.has(hash)),
      depth: known.reduce((deepest, { depth }) => Math.max(deepest, depth), 0) + 1,
    };
  }

  /** The rows whose keys start with `prefix`, in order. The prefix decides their type. */
  async *scan<Found extends Row = Row>(prefix: string): AsyncGenerator<Found> {
    const sources: (Iterator<Keyed> | AsyncIterator<Keyed>)[] = [
      ...this.snapshots.map((snapshot) => snapshot.scan(prefix)),
      withPrefix(this.tail, prefix).values(),
    ];
    try {
      const heads: (Keyed | undefined)[] = [];
      for (const source of sources) heads.push((await source.next()).value);
      for (let least = leastOf(heads); least; least = leastOf(heads)) {
        const lacking = this.snapshots.filter((_, i) => heads[i]?.key !== least.key);
        let { row } = least;
        for (let i = 0; i < sources.length; i++) {
          for (let head = heads[i]; head?.key === least.key; head = heads[i]) {
            if (head !== least) row = mergeRows(row, head.row);
            heads[i] = (await at(sources, i).next()).value;
          }
        }
        const isDisputed = lacking.length > 0 && lacking.length < this.snapshots.length;
        // A snapshot that covers a row's record, and lacks the row, has seen it cancelled.
        if (row && 'depth' in row && isDisputed) {
          if (await anyCovers(lacking, row.hash, row.depth)) continue;
        }
        if (row) yield row as Found;
      }
    } finally {
      for (const source of sources) await source.return?.();
    }
  }

  async rows<Found extends Row>(prefix: string): Promise<Found[]> {
    const rows: Found[] = [];
    for await (const row of this.scan<Found>(prefix)) rows.push(row);
    return rows;
  }

  listing(folder: string): Promise<Listing> {
    return remember(
      this.#listings,
      folder,
      async () => new Listing(await this.rows(KEYS.inFolder(folder))),
    );
  }

  /** Also for a stripe that no record mentions. */
  stripeRow(id: string): Promise<StripeRow> {
    return remember(this.#stripes, id, async () => {
      const [row] = await this.rows<StripeRow>(KEYS.stripe(id));
      return row ?? { type: 'stripe', id, moves: [] };
    });
  }
}

function leastOf(heads: readonly (Keyed | undefined)[]): Keyed | undefined {
  return heads.reduce((least, head) => (head && !(least && least.key <= head.key) ? head : least));
}
