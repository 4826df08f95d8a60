import {
  type Catalog,
  ChangeLog,
  type Entry,
  type FileVersion,
  type FolderEntry,
  findEntry,
  listFolder,
  readRange,
  type Tree,
  type View,
  walkFolder,
} from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { binsOf, itemsOf, type TrashItem } from '../files/index.ts';
import type { ByteRange } from '../format/index.ts';
import type { Session } from '../membership/index.ts';
import type { DownloadOptions, TransferContext } from '../transfer/index.ts';
import { type Breathe, type Bytes, quote } from '../util/index.ts';

export interface ReadingParts {
  session: Session;
  catalog: Catalog;
  context: TransferContext;
}

interface ReadOptions extends DownloadOptions {
  range?: ByteRange | undefined;
}

/** The catalog after some records. It goes on in a later snapshot when its own has been deleted. */
export class PastTree implements Tree {
  readonly breathe: Breathe;
  /** It is read from what a false snapshot hides, so the vault may not know where its data is. */
  readonly isHidden: boolean;
  view: View;
  readonly #catalog: Catalog;
  readonly #heads: readonly string[];
  #base: View;

  /** `log` is that of `base`. */
  constructor(
    catalog: Catalog,
    heads: readonly string[],
    { base, log, isHidden }: { base: View; log: ChangeLog; isHidden: boolean },
  ) {
    this.breathe = catalog.breathe;
    this.isHidden = isHidden;
    this.#catalog = catalog;
    this.#heads = heads;
    this.#base = base;
    this.view = this.#viewIn(log);
  }

  async read<Result>(task: (view: View) => Promise<Result>): Promise<Result> {
    for (let starts = 1; ; starts++) {
      const base = this.#base;
      try {
        return await task(this.view);
      } catch (error) {
        if (this.isHidden || !(await this.#catalog.mayStartAfresh(base, error, starts)))
          throw error;
        await this.#catalog.read(async (view) => {
          this.view = this.#viewIn(await ChangeLog.read(view));
          this.#base = view;
        });
      }
    }
  }

  #viewIn(log: ChangeLog): View {
    if (this.#heads.every((hash) => log.changes.has(hash)))
      return log.viewOf(log.ancestryOf(this.#heads));
    throw new StrewError('not-found', 'That point has just left history.');
  }
}

/** The vault as it was. It can only be read, and `History.restore` brings its entries back. */
export class PastVault {
  /** Milliseconds since 1970. */
  readonly time: number;
  /** The id of the last record that it includes. Undefined before the vault's first. */
  readonly change: string | undefined;
  /** @internal */
  readonly tree: PastTree;
  readonly #parts: ReadingParts;

  /** @internal */
  constructor(parts: ReadingParts, tree: PastTree, time: number, change: string | undefined) {
    this.#parts = parts;
    this.tree = tree;
    this.time = time;
    this.change = change;
  }

  find(path: string): Promise<Entry | undefined> {
    return findEntry(this.tree, path);
  }

  /** As `find`, but a missing path is an error. */
  async get(path: string): Promise<Entry> {
    const entry = await this.find(path);
    if (entry) return entry;
    throw new StrewError('not-found', `There was no ${quote(path)} in the vault at that point.`);
  }

  /** Folders first, then files, by name. */
  async list(folder: Pick<FolderEntry, 'path'> = { path: '' }): Promise<Entry[]> {
    return (await listFolder(this.tree, folder.path)).entries;
  }

  /** Everything below a folder, each folder before its contents. */
  walk(folder: Pick<FolderEntry, 'path'> = { path: '' }): AsyncGenerator<Entry> {
    return walkFolder(this.tree, folder);
  }

  /** What the trash held, newest first. Restoring an item's entry puts it where it was trashed from. */
  async trash(): Promise<TrashItem[]> {
    return itemsOf(this.tree, await binsOf(this.tree));
  }

  read(file: FileVersion, options: ReadOptions = {}): AsyncGenerator<Bytes> {
    return this.readAll([file], options);
  }

  /** The bytes of several files, end to end. */
  readAll(
    files: readonly FileVersion[],
    { range, ...options }: ReadOptions = {},
  ): AsyncGenerator<Bytes> {
    return readRange(this.#parts, files, range, { ...options, past: this.tree.view });
  }
}
