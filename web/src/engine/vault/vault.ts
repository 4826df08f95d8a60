import { StrewError, type TooFewProvidersError } from '../errors.ts';
import { formatProvidersFile } from '../providers/config.ts';
import type { ByteRange } from '../providers/provider.ts';
import { chooseCoding, type LayoutLimits } from '../schemes/layouts.ts';
import { type Coding, DEFAULT_SCHEME, schemeById } from '../schemes/registry.ts';
import type { Layout } from '../schemes/scheme.ts';
import { type Problem, TransferContext } from '../transfer/context.ts';
import {
  type DownloadOptions,
  downloadExtents,
  sliceExtents,
} from '../transfer/download-pipeline.ts';
import { Patience } from '../transfer/patience.ts';
import type { Source } from '../transfer/source.ts';
import type { Extent } from '../transfer/stripe.ts';
import { abortScope } from '../util/abort.ts';
import type { Bytes } from '../util/bytes.ts';
import { quote } from '../util/text.ts';
import { Batch } from './catalog/batch.ts';
import { CatalogIndex, INDEX_VERSION } from './catalog/catalog-index.ts';
import type { Entry, FolderEntry } from './catalog/entries.ts';
import { CatalogLog } from './catalog/log.ts';
import { type Changes, type FileVersion, noChanges } from './catalog/record.ts';
import { SealedCache } from './catalog/sealed-cache.ts';
import { findEntry, walkFolder } from './catalog/tree.ts';
import { type FileHealth, healthOf } from './health.ts';
import type { RootKeeper } from './root-keeper.ts';
import type { Session } from './session.ts';
import { Upload, type UploadOptions } from './upload.ts';

/** What is left out comes from the vault's default, as far as that fits. */
export interface CodingWish extends Partial<Layout> {
  scheme?: string | undefined;
  /** Admits `rs` and `ida`, which let providers read the data. For benchmarks. */
  allowBaseline?: boolean | undefined;
}

export interface ReadOptions extends DownloadOptions {
  range?: ByteRange | undefined;
}

export interface ProviderStatus {
  label: string;
  /** Why it cannot be used, as of its latest request; undefined when it can. */
  fault: string | undefined;
}

/** An unlocked vault. `openVault` and `createVault` make one. */
export class Vault {
  readonly id: string;
  readonly #session: Session;
  readonly #roots: RootKeeper;
  readonly #context: TransferContext;
  readonly #cache: SealedCache;
  readonly #index: CatalogIndex;
  readonly #log: CatalogLog;

  /** @internal */
  static async load(session: Session, roots: RootKeeper): Promise<Vault> {
    const { keys } = roots;
    const raw = await session.platform.openCache(`${keys.id}-v${INDEX_VERSION}`);
    try {
      const cache = new SealedCache(raw, keys);
      const vault = new Vault(session, roots, cache, await CatalogIndex.load(cache));
      await vault.refresh();
      return vault;
    } catch (error) {
      await raw.close();
      throw error;
    }
  }

  private constructor(
    session: Session,
    roots: RootKeeper,
    cache: SealedCache,
    index: CatalogIndex,
  ) {
    const { report } = session;
    const { keys, roster } = roots;
    this.id = keys.id;
    this.#roots = roots;
    this.#session = session;
    this.#context = new TransferContext(roster, session.coders, report);
    this.#cache = cache;
    this.#index = index;
    this.#log = new CatalogLog({ keys, roster, index, report });
  }

  /** The providers that it takes to unlock it. */
  get k(): number {
    return this.#roots.charter.k;
  }

  /** The providers that it can lose. */
  get r(): number {
    return this.#roots.charter.r;
  }

  get keyless(): boolean {
    return !this.#roots.charter.passphrase;
  }

  /** In the order of the providers file. */
  get providers(): ProviderStatus[] {
    const { roster } = this.#context;
    return roster.providers.map((it) => ({ label: it.label, fault: roster.causeFor(it) }));
  }

  /** Why nothing can be changed now; undefined when it can. */
  get readOnly(): TooFewProvidersError | undefined {
    return this.#log.shortfall;
  }

  /** The damage that has been met since the vault was opened. */
  get problems(): Problem[] {
    return this.#session.problems;
  }

  /** Grows whenever the catalog changes. */
  get revision(): number {
    return this.#index.links.size;
  }

  /** What uploads use unless they say otherwise. */
  get coding(): Coding {
    return this.#index.coding ?? { scheme: DEFAULT_SCHEME, k: this.k, r: this.r, z: 0 };
  }

  get limits(): LayoutLimits {
    return { providers: this.#context.roster.ids.length, maxR: this.r };
  }

  /** A providers file that names this vault. It holds every provider's credentials. */
  recoveryKit(): string {
    return formatProvidersFile({ vault: this.id, providers: this.#session.configs });
  }

  /** Reads what other devices have changed, and learns which providers answer. */
  refresh(): Promise<void> {
    return this.#log.sync(this.#session.signal);
  }

  find(path: string): Promise<Entry | undefined> {
    return findEntry(this.#index, path);
  }

  /** As `find`, but a missing path is an error. */
  async get(path: string): Promise<Entry> {
    const entry = await this.find(path);
    if (entry) return entry;
    const hasGaps = this.problems.some(({ kind, provider }) => kind === 'record' && !provider);
    const doubt = hasGaps ? ' A catalog record is damaged or missing, and may have held it.' : '';
    throw new StrewError('not-found', `There is no ${quote(path)} in the vault.${doubt}`);
  }

  /** Folders first, then files, by name. */
  async list(folder: Pick<FolderEntry, 'path'> = { path: '' }): Promise<Entry[]> {
    return (await this.#index.listing(folder.path)).entries;
  }

  /** Everything below a folder, each folder before its contents. */
  walk(folder: FolderEntry): AsyncGenerator<Entry> {
    return walkFolder(this.#index, folder);
  }

  health(file: FileVersion): Promise<FileHealth | undefined> {
    return healthOf(file, (id) => this.#index.stripe(id), this.#context.roster);
  }

  /** Throws a `LayoutError`, with the nearest layout that works, when this one cannot. */
  chooseCoding({ scheme, k, r, z, allowBaseline }: CodingWish): Coding {
    const defaults = this.coding;
    const id = scheme ?? defaults.scheme;
    if (schemeById(id).family === 'baseline' && !allowBaseline) {
      throw new StrewError(
        'invalid',
        `${id} lets providers read the data. It is only for benchmarks.`,
      );
    }
    const layout = id === defaults.scheme ? defaults : { k: this.k, r: this.r };
    return chooseCoding(id, { k, r, z }, this.limits, layout);
  }

  /** Sets the default for every device. Stored files keep the coding that they have. */
  async setCoding(wish: Omit<CodingWish, 'allowBaseline'>): Promise<void> {
    const coding = this.chooseCoding({ ...wish, allowBaseline: false });
    await this.refresh();
    await this.#commit({ ...noChanges(), coding });
  }

  /** A file that is there already gets a new version. Bad options throw before anything is sent. */
  upload(sources: readonly Source[], options: UploadOptions & CodingWish = {}): Upload {
    const closing = this.#session.signal;
    const parts = { context: this.#context, index: this.#index, log: this.#log, closing };
    return new Upload(parts, sources, this.chooseCoding(options), options);
  }

  /** The file's verified bytes, in buffers that the caller may keep unless it lets them be reused. */
  read(file: FileVersion, { range, ...options }: ReadOptions = {}): AsyncGenerator<Bytes> {
    if (!range) return this.#download(file.extents, options);
    const { offset, length } = range;
    const isSound = [offset, length].every((value) => Number.isSafeInteger(value) && value >= 0);
    if (!isSound || offset + length > file.size) {
      throw new StrewError(
        'invalid',
        `${length} bytes from offset ${offset} are not within the file’s ${file.size} bytes.`,
      );
    }
    return this.#download(sliceExtents(file.extents, range), options);
  }

  /** The bytes of several files, end to end. It is quickest in the order that they were stored in. */
  readAll(files: readonly FileVersion[], options: DownloadOptions = {}): AsyncGenerator<Bytes> {
    return this.#download(
      files.flatMap(({ extents }) => extents),
      options,
    );
  }

  /** Removes a file with its versions, or a folder with all in it. Returns the number of files. */
  async remove(entry: Entry): Promise<number> {
    if (entry.path === '') throw new StrewError('invalid', 'The top folder cannot be removed.');
    const entries: Entry[] = [entry];
    if (entry.type === 'folder') for await (const inner of this.walk(entry)) entries.push(inner);
    await this.refresh();
    const batch = new Batch();
    // Contents before their folder, so that a removal that is cut short hides nothing.
    for (const { path, type, records } of entries.toReversed()) {
      if (batch.isFull) await this.#commit(batch.take());
      batch.add('removals', { path, type, records });
    }
    await this.#commit(batch.take());
    return entries.filter(({ type }) => type === 'file').length;
  }

  /** Resolves once every committed record has also reached the slower providers. */
  settled(): Promise<void> {
    return this.#log.settled();
  }

  /** Cancels whatever is running, and stops the workers. */
  async close(): Promise<void> {
    this.#session.close();
    await this.#cache.raw.close();
  }

  #commit(changes: Changes): Promise<void> {
    return this.#log.commit(changes, new Patience(false), this.#session.signal);
  }

  async *#download(extents: Iterable<Extent>, options: DownloadOptions): AsyncGenerator<Bytes> {
    const { signal, abort } = abortScope(this.#session.signal, options.signal);
    try {
      yield* downloadExtents(this.#context, extents, (id) => this.#index.stripe(id), {
        ...options,
        signal,
      });
    } finally {
      abort();
    }
  }
}
