import { StrewError, TooFewProvidersError } from '../errors.ts';
import type { Session } from '../membership/index.ts';
import { type Coding, DEFAULT_SCHEME, pieceCount } from '../schemes/index.ts';
import type { Stripe, TransferContext } from '../transfer/index.ts';
import { readExtents, storeBytes, stripeBytesOf, wholeOf } from '../transfer/index.ts';
import { type Bytes, concatBytes, equalBytes, sum } from '../util/index.ts';
import type { Catalog } from './catalog.ts';
import type { Changes } from './changes.ts';
import { deleteCovered } from './copy-repair.ts';
import { withFolderTotals } from './folder-totals.ts';
import { PageWriter } from './page-writer.ts';
import { byKey, isMarked, keyed, type Row } from './rows.ts';
import { View } from './view.ts';

/** A snapshot rewrites the whole catalog, so in a large vault more may gather before the next. */
const TAIL_CHARACTERS_PER_ROW = 4;
/** An upload under way puts up with this many times the usual tail, to keep its speed. */
const BUSY_FACTOR = 16;
/** A snapshot costs some hundred requests, and a vault this small opens quickly without one. */
const FIRST_FACTOR = 4;

export interface CommitParts {
  session: Session;
  catalog: Catalog;
  snapshots: SnapshotMaker;
}

/** Commits one record, and makes a snapshot if one is due. */
export function commitChange(
  { session, catalog, snapshots }: CommitParts,
  changes: Partial<Changes>,
): Promise<void> {
  return session.run(undefined, async (signal) => {
    await catalog.commit(changes, { signal });
    await snapshots.makeIfDue(signal);
  });
}

/** Makes a snapshot whenever enough records have gathered, and deletes those that it covers. */
export class SnapshotMaker {
  readonly #catalog: Catalog;
  readonly #context: TransferContext;
  readonly #vaultK: () => number;
  #running: Promise<void> | undefined;
  /** After a failure, the next try waits until the tail has grown. */
  #leastLoad = 1;

  constructor(catalog: Catalog, vaultK: () => number) {
    this.#catalog = catalog;
    this.#context = catalog.view.data.context;
    this.#vaultK = vaultK;
  }

  /** Never rejects: without a snapshot the vault is as safe, and only opens more slowly. */
  async makeIfDue(signal: AbortSignal, isBusy = false): Promise<void> {
    while (this.#running) await this.#running;
    const load = this.#load;
    const { view, auditor } = this.#catalog;
    // The pages of a lost snapshot may be left in this device's cache alone.
    const isLost = view.snapshots.some(
      ({ known }) => auditor.availabilityOf(known.hash) === 'lost',
    );
    const isDue = isLost || load >= this.#leastLoad * (isBusy ? BUSY_FACTOR : 1);
    if (!isDue || signal.aborted) return;
    const end = (leastLoad: number): void => {
      this.#leastLoad = leastLoad;
      this.#running = undefined;
    };
    this.#running = this.make(signal).then(
      (isMade) => end(isMade ? 1 : load * 1.25),
      () => end(load * 1.25),
    );
    await this.#running;
  }

  /**
   * Gives false if records are missing, or a collector got in the way. With `acceptLoss`, the
   * missing records count as covered, and whatever they said is given up for good.
   */
  async make(signal: AbortSignal, acceptLoss = false): Promise<boolean> {
    const catalog = this.#catalog;
    await catalog.sync(signal, { thorough: true });
    if (catalog.shortfall) throw catalog.shortfall;
    const { view, missing } = catalog;
    if (missing.length > 0 && !acceptLoss) return false;
    const stripes: Stripe[] = [];
    const tree = await this.#writePages(
      withFolderTotals(rowsWithCoverage(view, missing)),
      stripes,
      signal,
    );
    // As for any writer: the proposal refers to the stripes, and the reread shows if it was in time.
    const proposal = await catalog.commitThenReread({ stripes, proposal: true }, { signal });
    for (const { id } of stripes) {
      if (isMarked(await catalog.read((now) => now.stripeRow(id)))) return false;
    }
    const ids = stripes.map(({ id }) => id);
    const snapshot = { ...tree, proposal, stripes: ids, choice: view.choice };
    await catalog.commit({ stripes, snapshot }, { signal });
    for (const hash of missing) await catalog.index.isCovered(hash);
    await deleteCovered(catalog, signal);
    return true;
  }

  /**
   * The size of the records outside the snapshot, as a share of the size at which a new one is due.
   */
  get #load(): number {
    const { view, tuning } = this.#catalog;
    const tail = [...view.records.values()].filter(({ record }) => !record.snapshot);
    const characters = sum(tail.map((it) => it.characters));
    const least = tuning.tailCharacters * (view.snapshots.length === 0 ? FIRST_FACTOR : 1);
    return Math.max(
      tail.length / tuning.tailRecords,
      characters / Math.max(least, TAIL_CHARACTERS_PER_ROW * view.rowCount),
    );
  }

  async #writePages(rows: AsyncIterable<Row>, stripes: Stripe[], signal: AbortSignal) {
    const { tuning } = this.#catalog;
    let waiting: Bytes[] = [];
    let waitingBytes = 0;
    const flush = async (): Promise<void> => {
      const bytes = concatBytes(...waiting);
      [waiting, waitingBytes] = [[], 0];
      stripes.push(...(await this.#storeVerified(bytes, signal)));
    };
    const fullBytes = stripeBytesOf(this.#codingOn(this.#usable), tuning.stripeBytes);
    const writer = new PageWriter(tuning.pageCharacters, async (bytes) => {
      if (waitingBytes > 0 && waitingBytes + bytes.length > fullBytes) await flush();
      waiting.push(bytes);
      waitingBytes += bytes.length;
    });
    const counts = { covers: 1, rows: 0 };
    for await (const row of rows) {
      signal.throwIfAborted();
      counts[row.type === 'covered' ? 'covers' : 'rows'] += 1;
      await writer.add(row);
    }
    const pages = await writer.finish();
    await flush();
    return { pages, ...counts };
  }

  async #storeVerified(bytes: Bytes, signal: AbortSignal): Promise<Stripe[]> {
    const { providerSet } = this.#catalog;
    const store = (providers: number): Promise<Stripe[]> => {
      const coding = this.#codingOn(providers);
      return storeBytes(this.#context, bytes, { coding, threshold: pieceCount(coding), signal });
    };
    // A full provider answers, and still takes no pack.
    const stripes = await store(this.#usable).catch((error) => {
      if (error instanceof TooFewProvidersError && error.available >= providerSet.quorum) {
        return store(error.available);
      }
      throw error;
    });
    const findStripe = async (id: string): Promise<Stripe> =>
      stripes.find((stripe) => stripe.id === id) as Stripe;
    const options = { signal, onProblem() {} };
    const readBack = await readExtents(this.#context, wholeOf(stripes), findStripe, options);
    if (equalBytes(readBack, bytes)) return stripes;
    throw new StrewError(
      'damaged',
      'A snapshot of the catalog did not read back as it was written.',
    );
  }

  get #usable(): number {
    const { providerSet } = this.#catalog;
    return Math.max(
      providerSet.quorum,
      providerSet.ids.filter((id) => providerSet.isUsable(id)).length,
    );
  }

  /**
   * A coding that any k of the vault's providers can read, even if they include all that are down
   * now.
   */
  #codingOn(providers: number): Coding {
    const k = Math.max(1, this.#vaultK() - (this.#catalog.providerSet.ids.length - providers));
    return { scheme: DEFAULT_SCHEME, k, r: providers - k, z: 0 };
  }
}

/** The view's rows, and one for each record that they come from. */
function rowsWithCoverage(view: View, givenUp: readonly string[]): AsyncGenerator<Row> {
  const proposals = [...view.snapshots.map(({ known }) => known), ...view.doubted.values()].flatMap(
    ({ record }) => record.snapshot?.proposal ?? [],
  );
  const covered = [...view.records.keys(), ...proposals, ...givenUp].map((hash) =>
    keyed({ type: 'covered', hash }),
  );
  return new View(view.data, { ...view, tail: view.tail.concat(covered).sort(byKey) }).scan(
    '',
    'once',
  );
}
