import * as v from 'valibot';
import {
  type Coding,
  joinPath,
  timeSlices,
  type UploadOptions,
  type Vault,
} from '../../../engine/index.ts';

/** A change rewrites only its own page, so its cost does not grow with the upload. */
const ITEMS_PER_PAGE = 1000;
const PREFIX = 'upload/';

export type UploadCoding = Coding & Pick<UploadOptions, 'chunking'>;

const itemSchema = v.object({
  /** 'unread' is a name that has not been opened or looked into. */
  type: v.picklist(['file', 'folder', 'unread']),
  /** Its path among what the user chose. */
  from: v.string(),
  /** Its path in the vault, after clashes and moves. */
  to: v.string(),
  size: v.number(),
  modified: v.number(),
  /** 'skipped' by the user. 'dropped' is dismissed, or has given way to other items. */
  state: v.picklist(['waiting', 'stored', 'skipped', 'dropped']),
  /** Why the last try left it waiting, if the fault was its own. */
  cause: v.optional(v.string()),
  /** The user has agreed to a new version of the file at `to`. */
  replaces: v.optional(v.boolean()),
  /** Nothing of its size and time was at `to` before, so such a version is this item's. */
  isNew: v.optional(v.boolean()),
});

const headSchema = v.object({
  id: v.string(),
  title: v.string(),
  folder: v.string(),
  coding: v.custom<UploadCoding>((it) => typeof it === 'object'),
  time: v.number(),
  /** Earlier uploads that this one has taken over, whose stripes it uses. */
  continues: v.array(v.string()),
  /** The vault's newest change when the upload began. */
  since: v.optional(v.string()),
  /** The later changes that the paths allow for. */
  followed: v.array(v.string()),
  /** Folders that have gone to the trash, or to an unknown place. */
  lost: v.array(v.string()),
  /** Folders that another device moved at the very time that files arrived, which stayed behind. */
  leftBehind: v.array(v.object({ from: v.string(), to: v.string() })),
  /** When it was given up. */
  ended: v.optional(v.number()),
});

export type Item = v.InferOutput<typeof itemSchema>;
export type Head = v.InferOutput<typeof headSchema>;
type Values = Vault['deviceValues'];

export function unreadItem(from: string, to: string): Item {
  return { type: 'unread', from, to, size: 0, modified: 0, state: 'waiting' };
}

/**
 * What the user asked to have uploaded, and what has become of each item. It is sealed in this
 * browser's storage, and only the tab that holds its lock saves it.
 */
export class UploadRecord {
  #head: Head;
  readonly #values: Values;
  readonly #items: Item[] = [];
  readonly #pageOf = new Map<Item, number>();
  readonly #unsaved = new Set<number>();
  #saving: Promise<void> = Promise.resolve();
  #nextSave: Promise<void> | undefined;

  private constructor(values: Values, head: Head, items: readonly Item[]) {
    this.#values = values;
    this.#head = head;
    for (const item of items) this.add(item);
  }

  static create(
    values: Values,
    request: Pick<Head, 'title' | 'folder' | 'coding'>,
    names: Iterable<string>,
  ): UploadRecord {
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    const id = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
    const lists = { continues: [], followed: [], lost: [], leftBehind: [] };
    const head = { ...request, id, time: Date.now(), ...lists };
    const items = [...names].map((name) => unreadItem(name, joinPath(request.folder, name)));
    return new UploadRecord(values, head, items);
  }

  /** All of them, newest first, or the one with this id. */
  static async load(values: Values, id = ''): Promise<UploadRecord[]> {
    const stored = await values.all(PREFIX + id);
    const records: UploadRecord[] = [];
    const breathe = timeSlices();
    for (const [key, value] of stored) {
      if (!key.endsWith('/head') || !v.is(headSchema, value)) continue;
      const items: Item[] = [];
      for (let page = 0; ; page++) {
        const some = stored.get(`${PREFIX}${value.id}/page/${page}`);
        if (!v.is(v.array(itemSchema), some)) break;
        items.push(...some);
        await breathe();
      }
      const record = new UploadRecord(values, value, items);
      record.#unsaved.clear();
      records.push(record);
    }
    return records.sort((a, b) => b.head.time - a.head.time);
  }

  get head(): Readonly<Head> {
    return this.#head;
  }

  /** Its ids among the vault's pending uploads. */
  get ids(): string[] {
    return [this.#head.id, ...this.#head.continues];
  }

  get items(): readonly Readonly<Item>[] {
    return this.#items;
  }

  /** Those that are not stored, and still are to be. */
  get waiting(): Readonly<Item>[] {
    return this.#items.filter(({ state }) => state === 'waiting');
  }

  setHead(changes: Partial<Head>): void {
    this.#head = { ...this.#head, ...changes };
  }

  add(item: Item): void {
    const page = Math.floor(this.#items.length / ITEMS_PER_PAGE);
    this.#items.push(item);
    this.#pageOf.set(item, page);
    this.#unsaved.add(page);
  }

  update(item: Item, changes: Partial<Item>): void {
    Object.assign(item, changes);
    this.#unsaved.add(this.#pageOf.get(item) as number);
  }

  /** Resolves once all changes so far are in storage. Calls that come together share one write. */
  save(): Promise<void> {
    this.#nextSave ??= this.#inTurn(() => {
      this.#nextSave = undefined;
      const pages = [...this.#unsaved].map((page) => {
        const items = this.#items.slice(page * ITEMS_PER_PAGE, (page + 1) * ITEMS_PER_PAGE);
        return [this.#keyOf(`page/${page}`), items] as const;
      });
      this.#unsaved.clear();
      return this.#values.set([[this.#keyOf('head'), this.#head], ...pages]);
    });
    return this.#nextSave;
  }

  /** Leaves only the head in storage, which says that its checkpoints are to be discarded. */
  async giveUp(): Promise<void> {
    await this.#remove('page/');
    await this.#values.set([[this.#keyOf('head'), { ...this.#head, ended: Date.now() }]]);
  }

  remove(): Promise<void> {
    return this.#remove('');
  }

  #remove(part: string): Promise<void> {
    return this.#inTurn(() => {
      // The items stay in memory, for another try.
      for (const page of this.#pageOf.values()) this.#unsaved.add(page);
      return this.#values.remove(this.#keyOf(part));
    });
  }

  #inTurn(write: () => Promise<void>): Promise<void> {
    this.#saving = this.#saving.then(write, write);
    return this.#saving;
  }

  #keyOf(part: string): string {
    return `${PREFIX}${this.#head.id}/${part}`;
  }
}
