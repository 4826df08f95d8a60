import { StrewError } from '../errors.ts';
import type { Problem, Stripe } from '../transfer/index.ts';
import { readExtents, sliceExtents, wholeOf } from '../transfer/index.ts';
import type { Bytes } from '../util/index.ts';
import type { PageLink, StripedRoot } from './changes.ts';
import type { KnownRecord } from './known-record.ts';
import { scanPages } from './page-tree.ts';
import { KEYS, type Keyed, mergePlacements } from './rows.ts';
import type { CatalogData, ScanOptions, Snapshot } from './snapshot.ts';

/** Reads a snapshot of format 1, whose pages are stored as a file's data is. It has no history. */
export class StripedSnapshot implements Snapshot {
  readonly known: KnownRecord;
  readonly root: StripedRoot;
  readonly #data: CatalogData;
  readonly #beside: readonly KnownRecord[];

  /** The records `beside` it state its stripes, and any placement that a repair has added. */
  constructor(known: KnownRecord, beside: readonly KnownRecord[], data: CatalogData) {
    this.known = known;
    this.root = known.record.snapshot as StripedRoot;
    this.#beside = beside;
    this.#data = data;
  }

  get stripes(): Stripe[] {
    return this.root.stripes.map((id) => this.#stripe(id));
  }

  async covers(hash: string, depth = 0): Promise<boolean> {
    if (hash === this.root.proposal) return true;
    if (depth >= this.known.depth) return false;
    for await (const _ of this.scan(KEYS.covered(hash), { use: 'often' })) return true;
    return false;
  }

  async *scan(prefix: string, { use }: ScanOptions): AsyncGenerator<Keyed[]> {
    const pages = scanPages(this.root.pages, prefix, (link) =>
      this.#data.store.page(this.known.hash, link[1], use, () => this.#fetch(link)),
    );
    for await (const rows of pages) yield rows.flatMap(factsOf);
  }

  async #fetch([, offset, length]: PageLink): Promise<Bytes> {
    const { context, signal } = this.#data;
    const problems: Problem[] = [];
    const bytes = await readExtents(
      context,
      sliceExtents(wholeOf(this.stripes), { offset, length }),
      async (id) => this.#stripe(id),
      { signal, onProblem: (problem) => problems.push(problem) },
    );
    // Reported only after a success: when the read fails, the packs may be those of a snapshot that
    // has been replaced.
    for (const problem of problems) context.report(problem);
    return bytes;
  }

  #stripe(id: string): Stripe {
    const statements = this.#beside.flatMap(({ record }) =>
      record.stripes.filter((stripe) => stripe.id === id),
    );
    if (statements.length > 0) return statements.reduce(mergePlacements);
    throw new StrewError('damaged', 'The catalog’s snapshot does not say where its pages are.');
  }
}

/** Format 1 merged all that was said of a stripe into one row. */
function factsOf({ key, row }: Keyed): Keyed[] {
  if (row?.type !== 'stripe') return [{ key, row }];
  const { type, id, stripe, moves, fate } = row;
  const parts = [
    ...(stripe ? [{ stripe }] : []),
    ...moves.map((move) => ({ moves: [move] })),
    ...(fate ? [{ fate }] : []),
  ];
  return parts.map((part) => ({ key, row: { type, id, moves: [], ...part } }));
}
