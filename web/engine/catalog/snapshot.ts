import { StrewError } from '../errors.ts';
import type { Problem, Stripe, TransferContext } from '../transfer/index.ts';
import { readExtents, sliceExtents, wholeOf } from '../transfer/index.ts';
import type { Breathe, Bytes } from '../util/index.ts';
import { at, firstIndex, mapAhead } from '../util/index.ts';
import type { PageLink, SnapshotRoot } from './changes.ts';
import type { KnownRecord } from './known-record.ts';
import type { LoadedPage, LocalStore, PageUse } from './local-store.ts';
import { KEYS, type Keyed, mergePlacements } from './rows.ts';

const PAGES_AHEAD = 4;

/** What it takes to read the parts of the catalog that are stored as data. */
export interface CatalogData {
  store: LocalStore;
  context: TransferContext;
  breathe: Breathe;
  signal: AbortSignal;
}

/** A snapshot's tree of pages, each fetched when it is first needed. */
export class Snapshot {
  readonly known: KnownRecord;
  readonly root: SnapshotRoot;
  readonly #data: CatalogData;
  readonly #beside: readonly KnownRecord[];

  /** The records `beside` it state its stripes, and any placement that a repair has added. */
  constructor(known: KnownRecord, beside: readonly KnownRecord[], data: CatalogData) {
    this.known = known;
    this.root = known.record.snapshot as SnapshotRoot;
    this.#beside = beside;
    this.#data = data;
  }

  /** The stripes that hold its pages, end to end. */
  get stripes(): Stripe[] {
    return this.root.stripes.map((id) => this.#stripe(id));
  }

  /** Given the record's `depth`, it reads no page for a record that is newer than the snapshot. */
  async covers(hash: string, depth = 0): Promise<boolean> {
    if (hash === this.root.proposal) return true;
    if (depth >= this.known.depth) return false;
    for await (const _ of this.scan(KEYS.covered(hash), 'often')) return true;
    return false;
  }

  /** The rows whose keys start with `prefix`, in order, a page's at a time. */
  scan(prefix: string, use: PageUse): AsyncGenerator<Keyed[]> {
    return this.#scanBelow(this.root.pages, prefix, use, -1, Infinity);
  }

  /** A page lies after all that it leads to, so the links' offsets rise between these two. */
  async *#scanBelow(
    links: readonly PageLink[],
    prefix: string,
    use: PageUse,
    after: number,
    before: number,
  ): AsyncGenerator<Keyed[]> {
    const offsets = [after, ...links.map(([, offset]) => offset), before];
    if (offsets.some((offset, i) => i > 0 && offset <= at(offsets, i - 1))) {
      throw new StrewError('damaged', 'The pages of the catalog’s snapshot do not form a tree.');
    }
    const start = Math.max(0, firstIndex(links, ([key]) => key > prefix) - 1);
    const end = firstIndex(links, ([key]) => key > prefix && !key.startsWith(prefix));
    const wanted = links.slice(start, end);
    const load = (link: PageLink): Promise<LoadedPage> =>
      this.#data.store.page(this.known.hash, link[1], use, () => this.#fetch(link));
    const pages =
      wanted.length > 1 ? mapAhead(wanted, PAGES_AHEAD, undefined, load) : wanted.map(load);
    let i = start;
    for await (const page of pages) {
      const rows = withPrefix(page.rows, prefix);
      if (rows.length > 0) yield rows;
      if (page.pages.length > 0)
        yield* this.#scanBelow(page.pages, prefix, use, at(offsets, i), at(offsets, i + 1));
      i += 1;
    }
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

export async function anyCovers(
  snapshots: readonly Snapshot[],
  hash: string,
  depth?: number,
): Promise<boolean> {
  for (const snapshot of snapshots) if (await snapshot.covers(hash, depth)) return true;
  return false;
}

export function withPrefix(rows: readonly Keyed[], prefix: string): Keyed[] {
  return rows.slice(
    firstIndex(rows, ({ key }) => key >= prefix),
    firstIndex(rows, ({ key }) => key > prefix && !key.startsWith(prefix)),
  );
}
