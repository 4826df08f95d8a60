import { StrewError } from '../errors.ts';
import type { Stripe } from '../transfer/index.ts';
import { isSameJson } from '../util/index.ts';
import type { LevelledRoot, PageLink, Segment } from './changes.ts';
import type { KnownRecord } from './known-record.ts';
import type { LoadedPage, PageUse } from './local-store.ts';
import { inStep } from './merge.ts';
import { scanPages, spanOf } from './page-tree.ts';
import { byKey, KEYS, type Keyed } from './rows.ts';
import { fetchPage } from './segment.ts';
import type { CatalogData, ScanOptions, Snapshot } from './snapshot.ts';

/** A snapshot made of levels, which it shares with the snapshots before and after it. */
export class LevelledSnapshot implements Snapshot {
  readonly known: KnownRecord;
  readonly root: LevelledRoot;
  readonly stripes: Stripe[] = [];
  readonly #data: CatalogData;

  constructor(known: KnownRecord, data: CatalogData) {
    this.known = known;
    this.root = known.record.snapshot as LevelledRoot;
    this.#data = data;
  }

  async covers(hash: string, depth = 0): Promise<boolean> {
    if (depth > this.root.deepest) return false;
    for await (const _ of this.scan(KEYS.covered(hash), { use: 'often' })) return true;
    return false;
  }

  async *scan(prefix: string, { use, past, without = [] }: ScanOptions): AsyncGenerator<Keyed[]> {
    const runs = this.root.levels
      .filter((level) => !without.some((it) => isSameJson(it, level)))
      .flatMap((level) => (past ? [level.live, level.past] : [level.live]))
      .map((run) => run.slice(...spanOf(run, ({ top }) => top[0], prefix)))
      .filter((run) => run.length > 0);
    for await (const parts of inStep(runs.map((run) => this.#scanRun(run, prefix, use))))
      yield parts.flat().sort(byKey);
  }

  async *#scanRun(run: readonly Segment[], prefix: string, use: PageUse): AsyncGenerator<Keyed[]> {
    const { store, malformed } = this.#data;
    let last: string | undefined;
    for (const segment of run) {
      const load = (link: PageLink): Promise<LoadedPage> =>
        store.page(segment.hash + segment.id, link[1], use, () =>
          fetchPage(this.#data, segment, link),
        );
      try {
        for await (const facts of scanPages([segment.top], prefix, load)) {
          if (last !== undefined && (facts[0]?.key ?? '') <= last)
            throw new StrewError('damaged', 'The pages of the catalog are out of order.');
          last = facts.at(-1)?.key;
          yield facts;
        }
      } catch (error) {
        if (error instanceof StrewError && error.code === 'damaged') malformed.add(this.known.hash);
        throw error;
      }
    }
  }
}
