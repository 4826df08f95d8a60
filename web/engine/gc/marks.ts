import * as v from 'valibot';
import { type Catalog, DAY_MS, lapSchema, timeBetween } from '../catalog/index.ts';

const KEY = 'marked-since/';
const batchesSchema = v.array(v.object({ since: lapSchema, stripes: v.array(v.string()) }));
type Batches = v.InferOutput<typeof batchesSchema>;

/**
 * Where listings may lag, a reread right after a mark can miss a record that still uses the stripe.
 * So a stripe is swept only a day after this device has itself seen its mark committed.
 */
export class MarkAges {
  readonly #catalog: Catalog;
  /** The stripes that this run has found too young. */
  readonly waiting = new Set<string>();

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  /** Of these stripes, those that have been marked for a day. `fresh` were marked only now. */
  async ripe(marked: ReadonlySet<string>, fresh: ReadonlySet<string>): Promise<Set<string>> {
    const now = await this.#catalog.view.data.stopwatch.read();
    const batches = await this.#load((id) => !fresh.has(id));
    const known = new Set(batches.flatMap(({ stripes }) => stripes));
    await this.#save([
      ...batches,
      { since: now, stripes: [...marked].filter((id) => !known.has(id)) },
    ]);
    const aged = batches.filter(({ since }) => timeBetween(since, now) >= DAY_MS);
    const ripe = new Set(aged.flatMap(({ stripes }) => stripes).filter((id) => marked.has(id)));
    for (const id of marked) if (!ripe.has(id)) this.waiting.add(id);
    return ripe;
  }

  /** At the end of a whole run. Forgetting a mark only keeps its stripe longer. */
  async forgetOthers(): Promise<void> {
    await this.#save(await this.#load((id) => this.waiting.has(id)));
  }

  async #load(isKept: (id: string) => boolean): Promise<Batches> {
    const batches = (await this.#catalog.view.data.store.value(KEY, batchesSchema)) ?? [];
    return batches.map(({ since, stripes }) => ({ since, stripes: stripes.filter(isKept) }));
  }

  #save(batches: Batches): Promise<void> {
    const kept = batches.filter(({ stripes }) => stripes.length > 0);
    return this.#catalog.view.data.store.setValue(KEY, kept.length > 0 ? kept : undefined);
  }
}
