import * as v from 'valibot';
import { type Catalog, type FileVersion, listFolder } from '../catalog/index.ts';
import { type PartialMeta, splitPath, storableMetaOf } from '../format/index.ts';
import type { VaultKeys } from '../membership/index.ts';
import type { FileSource, FolderSource, Source } from '../transfer/index.ts';
import { chunksOf, getOrAdd, toHex, utf8 } from '../util/index.ts';
import { identityOf } from './seen-versions.ts';

const NAME_BYTES = 16;
/** Each write to the cache waits for the disk. */
const FOLDERS_AT_ONCE = 256;
/** In place of a file's content. */
const FOLDER = '/';

const tableSchema = v.array(v.tuple([v.string(), v.string(), v.string()]));
type Table = Map<string, { stamp: string; content: string }>;

/**
 * What this device has stored at each path: the local file's stamp, and the content that it became.
 * It only ever picks among the versions that the catalog has. One cache entry holds a whole folder.
 */
export class Stamps {
  readonly #catalog: Catalog;
  readonly #nameOf: VaultKeys['seen'];
  readonly #kind: string;
  readonly #tables = new Map<string, Promise<Table>>();
  readonly #news = new Map<string, Table>();

  /** The files that this device has 'written' from the vault are kept apart: it has not stored them. */
  constructor(
    { catalog, keys }: { catalog: Catalog; keys: VaultKeys },
    kind: 'stamps' | 'written' = 'stamps',
  ) {
    this.#kind = kind;
    this.#catalog = catalog;
    this.#nameOf = keys.seen;
  }

  /** Starts to load what `find` will need, since one table after another takes much longer. */
  preload(sources: readonly Source[]): void {
    for (const { path } of sources) {
      const { folder } = splitPath(path);
      // A failure shows when the table is used.
      if (!this.#tables.has(folder)) this.#tableOf(folder).catch(() => {});
    }
  }

  /** The version that the source was stored as, if the source has not changed since. */
  async find<Found extends FileVersion>(
    { path, stamp }: FileSource,
    versions: readonly Found[],
  ): Promise<Found | undefined> {
    const known = stamp === undefined ? undefined : await this.#at(path);
    if (!known || known.stamp !== stamp) return undefined;
    return versions.find((it) => contentOf(it) === known.content);
  }

  /** Whether this device has stored that version at the path or, without one, a folder. */
  async hasStored(path: string, version?: FileVersion): Promise<boolean> {
    return (await this.#at(path))?.content === (version ? contentOf(version) : FOLDER);
  }

  addFile({ path, stamp = '' }: Pick<FileSource, 'path' | 'stamp'>, version: FileVersion): void {
    this.#add(path, stamp, contentOf(version));
  }

  async addFolder(folder: FolderSource): Promise<void> {
    const stamp = JSON.stringify(storableMetaOf(folder));
    if ((await this.#at(folder.path))?.stamp !== stamp) this.#add(folder.path, stamp, FOLDER);
  }

  /** The attributes that this device last stored the folder with. */
  async ofFolder(path: string): Promise<PartialMeta | undefined> {
    const known = await this.#at(path);
    return known?.content === FOLDER ? JSON.parse(known.stamp) : undefined;
  }

  /** It forgets the names that the vault no longer has. */
  async save(): Promise<void> {
    for (const some of chunksOf([...this.#news], FOLDERS_AT_ONCE)) {
      for (const [folder] of some) this.#news.delete(folder);
      const values = await Promise.all(some.map(([folder, news]) => this.#merged(folder, news)));
      await this.#catalog.view.data.store.setValues(values);
    }
    this.#tables.clear();
  }

  /** The folder's cache entry, as another process may have left it, with `news`. */
  async #merged(folder: string, news: Table): Promise<[key: string, rows: string[][]]> {
    const key = await this.#keyOf(folder);
    const older = [...(await this.#read(key))].filter(([name]) => !news.has(name));
    const listing = older.length > 0 ? await listFolder(this.#catalog, folder) : undefined;
    const table = [...older.filter(([name]) => listing?.get(name)), ...news];
    return [key, table.map(([name, { stamp, content }]) => [name, stamp, content])];
  }

  #add(path: string, stamp: string, content: string): void {
    const { folder, name } = splitPath(path);
    getOrAdd(this.#news, folder, () => new Map()).set(name, { stamp, content });
  }

  async #at(path: string): Promise<ReturnType<Table['get']>> {
    const { folder, name } = splitPath(path);
    return (await this.#tableOf(folder)).get(name);
  }

  #tableOf(folder: string): Promise<Table> {
    return getOrAdd(this.#tables, folder, async () => this.#read(await this.#keyOf(folder)));
  }

  async #read(key: string): Promise<Table> {
    const rows = (await this.#catalog.view.data.store.value(key, tableSchema)) ?? [];
    return new Map(rows.map(([name, stamp, content]) => [name, { stamp, content }]));
  }

  async #keyOf(folder: string): Promise<string> {
    // JSON keeps apart the names that are not well-formed text.
    const name = await this.#nameOf(utf8(JSON.stringify(folder)));
    return `${this.#kind}/${toHex(name.subarray(0, NAME_BYTES))}`;
  }
}

/** A version with no data, such as a symbolic link, is its attributes. */
function contentOf(version: FileVersion): string {
  if (version.size === 0) return JSON.stringify(storableMetaOf(version));
  return identityOf({ ...version, modified: 0 });
}
