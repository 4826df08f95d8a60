import { TooFewProvidersError } from '../errors.ts';
import { STRAGGLER_GRACE_MS } from '../membership/index.ts';
import type { TrackedProvider } from '../providers/index.ts';
import { at, gather } from '../util/index.ts';
import type { Catalog } from './catalog.ts';
import type { Level } from './changes.ts';
import { FolderTotals } from './folder-totals.ts';
import { KEYS, type Keyed, keyed, placeOfKey } from './rows.ts';
import { RunWriter, type WrittenSegment } from './segment.ts';

/** Sorts facts into the two runs of a new level, and stores its segments at the providers. */
export class LevelWriter {
  /** The providers that have taken all that they were sent. */
  takers: TrackedProvider[];
  /** The number of its `covered` rows. */
  covers = 0;
  #rows = 0;
  readonly #catalog: Catalog;
  readonly #isOnly: boolean;
  readonly #signal: AbortSignal;
  readonly #live: RunWriter;
  readonly #past: RunWriter;
  readonly #totals = new FolderTotals();

  /** `isOnly`: no older level lies below this one. */
  constructor(catalog: Catalog, isOnly: boolean, signal: AbortSignal) {
    const { providerSet, tuning, view } = catalog;
    this.#catalog = catalog;
    this.#isOnly = isOnly;
    this.#signal = signal;
    this.takers = providerSet.ids
      .flatMap((id) => providerSet.get(id) ?? [])
      .filter((it) => !it.isDown);
    const run = (): RunWriter =>
      new RunWriter(view.data.store.keys, tuning, (it) => this.#store(it));
    this.#live = run();
    this.#past = run();
  }

  /** All the facts of one key. The keys must come in order. */
  async add(facts: readonly Keyed[]): Promise<void> {
    const { key } = at(facts, 0);
    const row = facts.findLast((it) => it.row && it.row.type !== 'attached')?.row;
    const isCancelled = facts.some((it) => !it.row);
    if (row?.type === 'tally') return;
    if (row?.type === 'covered') {
      this.covers += 1;
      return this.#live.add(facts.slice(0, 1));
    }
    // Without its row, a cancellation must stay in force against an older level.
    const isOver = isCancelled && (row !== undefined || this.#isOnly);
    if (isOver && (facts.every((it) => !it.row) || key.startsWith(KEYS.pending()))) return;
    const place = this.#isOnly ? undefined : placeOfKey(key);
    if (place?.isFile) this.#totals.outdate(place.folder);
    if (this.#isOnly && !isOver && row?.type === 'file') this.#totals.add(row);
    this.#rows += facts.length;
    await (isOver ? this.#past : this.#live).add(facts);
  }

  async finish(): Promise<Level> {
    for (const row of this.#totals.finish()) await this.#live.add([keyed(row)]);
    await this.#live.flush();
    await this.#past.flush();
    return { live: this.#live.segments, past: this.#past.segments, rows: this.#rows };
  }

  /** Sends something to each taker. One that fails, or falls far behind, is sent no more. */
  async send(task: (provider: TrackedProvider) => Promise<void>): Promise<void> {
    const { providerSet } = this.#catalog;
    const results = await gather(
      this.takers.map((provider) => task(provider).then(() => provider)),
      (done) => done.length >= providerSet.quorum,
      STRAGGLER_GRACE_MS,
      this.#signal,
    );
    this.takers = results.filter((it) => it !== undefined);
    if (this.takers.length >= providerSet.quorum) return;
    const missing = providerSet.ids.filter((id) => !this.takers.some((it) => it.id === id));
    const problems = providerSet.problemsOf(missing);
    throw new TooFewProvidersError('A snapshot', providerSet.quorum, this.takers.length, problems);
  }

  async #store({ segment, bytes, pages }: WrittenSegment): Promise<void> {
    const { copies, view } = this.#catalog;
    copies.segments.add(segment.hash);
    await this.send((provider) => copies.putBytes(provider, segment.hash, bytes));
    await view.data.store.keepPages(segment.hash + segment.id, pages);
  }
}
