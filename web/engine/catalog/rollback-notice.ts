import * as v from 'valibot';
import { isTrashed } from '../format/index.ts';
import type { Problem } from '../transfer/index.ts';
import { at, count, getOrAdd, quote } from '../util/index.ts';
import type { Rebuilt } from './catalog-index.ts';
import { byPosition } from './changes.ts';
import { wholeRecord } from './known-record.ts';
import type { LocalStore } from './local-store.ts';
import { mergeSorted } from './merge.ts';
import { byKey, type Keyed } from './rows.ts';
import { anyCovers } from './snapshot.ts';
import type { View } from './view.ts';

const MOST_FILES = 1000;
const FILES_IN_MESSAGE = 5;
const CACHE_KEY = 'rollback/';

/** Providers have gone back in time, as they do when they are restored from a backup. */
export interface Rollback {
  message: string;
  /** Files that were stored or changed later, as far as this device knows. At most 1,000. */
  files: string[];
  /** Some providers still hold later changes that cannot be read. Nothing is freed meanwhile. */
  isSetAside: boolean;
}

const lossSchema = v.object({ newest: v.string(), files: v.array(v.string()), total: v.number() });
type Loss = v.InferOutput<typeof lossSchema>;

/** What to tell the user of changes that the providers have lost. */
export class RollbackNotice {
  readonly #store: LocalStore;
  /** Of records that the device has forgotten. It is kept in the cache until it is dismissed. */
  #dropped: Loss | undefined;
  #setAside: Omit<Loss, 'newest'> | undefined;

  readonly #announced = new Set<string>();

  static async load(store: LocalStore): Promise<RollbackNotice> {
    const notice = new RollbackNotice(store);
    notice.#dropped = await store.value(CACHE_KEY, lossSchema);
    return notice;
  }

  private constructor(store: LocalStore) {
    this.#store = store;
  }

  get current(): Rollback | undefined {
    const losses = [this.#setAside, this.#dropped].filter((it) => it !== undefined);
    if (losses.length === 0) return undefined;
    const files = [...new Set(losses.flatMap((it) => it.files))].sort();
    const total = Math.max(files.length, ...losses.map((it) => it.total));
    const isSetAside = this.#setAside !== undefined;
    return {
      message: describe(isSetAside, files, total),
      files: files.slice(0, MOST_FILES),
      isSetAside,
    };
  }

  /** Whether the file may have had a later version, which is gone. */
  mayHaveLost(path: string): boolean {
    return [this.#setAside, this.#dropped].some(
      (it) => it && (it.total > it.files.length || it.files.includes(path)),
    );
  }

  /** Whether the problem told of a rollback that has since been undone, accepted or dismissed. */
  isOutdated({ message }: Problem): boolean {
    return this.#announced.has(message) && message !== this.current?.message;
  }

  announce(report: (problem: Problem) => void): void {
    const { current } = this;
    if (!current) return;
    this.#announced.add(current.message);
    report({ kind: current.isSetAside ? 'record' : 'rollback', message: current.message });
  }

  /** Before the dropped records and their pages leave the cache. */
  async take({ view, dropped }: Rebuilt, isAllHeard: boolean): Promise<void> {
    const doubted = [...view.doubted.values()].map(wholeRecord);
    const parts: Keyed[][] = [];
    for (const known of [...dropped, ...doubted])
      parts.push(known.rows, await this.#store.cachedRows(known));
    const paths = await pathsMissingFrom(view, mergeSorted(parts.flat().sort(byKey)));
    const lost = { files: paths.slice(0, MOST_FILES), total: paths.length };
    this.#setAside = doubted.length > 0 ? lost : undefined;
    // One record may be another device's unfinished commit, at a provider that is silent now.
    if (dropped.length < (isAllHeard ? 1 : 2)) return;
    const files = [...new Set([...paths, ...(this.#dropped?.files ?? [])])];
    this.#dropped = {
      newest: at(dropped.toSorted(byPosition), dropped.length - 1).hash,
      files: files.slice(0, MOST_FILES),
      total: Math.max(files.length, this.#dropped?.total ?? 0),
    };
    await this.#store.setValue(CACHE_KEY, this.#dropped);
  }

  /** Ends what no longer holds: the providers may have come forward again. */
  async review(view: View): Promise<void> {
    if (view.doubted.size === 0) this.#setAside = undefined;
    const newest = this.#dropped?.newest;
    if (newest && (await holds(view, newest).catch(() => false))) await this.dismiss();
  }

  async dismiss(): Promise<void> {
    this.#dropped = undefined;
    await this.#store.setValue(CACHE_KEY, undefined);
  }
}

async function holds(view: View, hash: string): Promise<boolean> {
  return view.records.has(hash) || anyCovers(view.snapshots, hash);
}

async function pathsMissingFrom(view: View, rows: readonly Keyed[]): Promise<string[]> {
  const standing = new Set(
    [...view.doubted.values()].flatMap((it) => it.rows.map(({ key }) => key)),
  );
  const held = new Map<string, Promise<boolean>>();
  const paths = new Set<string>();
  for (const { key, row } of rows) {
    if (row?.type !== 'file' || isTrashed(row.path) || standing.has(key)) continue;
    if (!(await getOrAdd(held, row.hash, () => holds(view, row.hash)))) paths.add(row.path);
  }
  return [...paths].sort();
}

function describe(isSetAside: boolean, files: readonly string[], total: number): string {
  const named = files.slice(0, FILES_IN_MESSAGE).map(quote).join(', ');
  const more =
    total > FILES_IN_MESSAGE ? ` and ${count(total - FILES_IN_MESSAGE, 'more', 'more')}` : '';
  const gone =
    total > 0
      ? ` The latest state of at least these files is gone, so store them again: ${named}${more}.`
      : '';
  if (!isSetAside) {
    return `The providers have gone back in time, and no longer hold changes that this device had seen. The vault is as they have it now.${gone}`;
  }
  return `Providers have gone back in time, or lost data, and too few hold the latest changes to read them. The vault shows all that can still be read.${gone} No space is freed until the providers have that data back, or the loss is accepted.`;
}
