import { StrewError, type TooFewProvidersError } from '../errors.ts';
import type { Cache } from '../platform.ts';
import { formatProvidersFile } from '../providers/config.ts';
import type { ByteRange } from '../providers/provider.ts';
import { chooseCoding, type LayoutLimits } from '../schemes/layouts.ts';
import { type Coding, DEFAULT_SCHEME, schemeById } from '../schemes/registry.ts';
import type { Layout } from '../schemes/scheme.ts';
import { type Problem, TransferContext } from '../transfer/context.ts';
import type { DownloadOptions } from '../transfer/download-pipeline.ts';
import type { Source } from '../transfer/source.ts';
import { abortScope } from '../util/abort.ts';
import type { Bytes } from '../util/bytes.ts';
import { sum } from '../util/lists.ts';
import { quote } from '../util/text.ts';
import { batchesOf } from './catalog/batch.ts';
import { Catalog } from './catalog/catalog.ts';
import type { Changes, FileVersion } from './catalog/changes.ts';
import type { Entry, FolderEntry } from './catalog/entries.ts';
import { CACHE_VERSION } from './catalog/local-store.ts';
import { SnapshotMaker } from './catalog/snapshot-maker.ts';
import { findEntry, listFolder, walkFolder } from './catalog/tree.ts';
import { downloadVersions } from './download.ts';
import { type FileHealth, healthOf } from './health.ts';
import type { RootKeeper } from './root-keeper.ts';
import type { Session } from './session.ts';
import {
  Collector,
  type CollectorParts,
  type GcOptions,
  type GcReport,
} from './space/collector.ts';
import { Findings } from './upkeep/findings.ts';
import type { UpkeepOptions } from './upkeep/parts.ts';
import type { ChangeOptions, ChangeReport, ProviderWish } from './upkeep/provider-changes.ts';
import type { RepairOptions, RepairReport } from './upkeep/repair.ts';
import { Upkeep } from './upkeep/upkeep.ts';
import type { VerifyOptions, VerifyReport } from './upkeep/verify.ts';
import { Upload, type UploadOptions } from './upload.ts';
import { discardUpload, listPending, type PendingUpload } from './uploading/pending.ts';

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
  readonly #cache: Cache;
  readonly #catalog: Catalog;
  readonly #snapshots: SnapshotMaker;
  readonly #findings: Findings;
  readonly #upkeep: Upkeep;

  /** @internal */
  static async load(session: Session, roots: RootKeeper): Promise<Vault> {
    const { keys } = roots;
    const cache = await session.platform.openCache(`${keys.id}-v${CACHE_VERSION}`);
    try {
      const context = new TransferContext(roots.roster, session.coders, session.report);
      const { signal, tuning } = session;
      const catalog = await Catalog.open({ keys, cache, context, tuning, signal });
      return new Vault(session, roots, cache, context, catalog);
    } catch (error) {
      await cache.close();
      throw error;
    }
  }

  private constructor(
    session: Session,
    roots: RootKeeper,
    cache: Cache,
    context: TransferContext,
    catalog: Catalog,
  ) {
    const { keys } = roots;
    this.id = keys.id;
    this.#roots = roots;
    this.#session = session;
    this.#context = context;
    this.#cache = cache;
    this.#catalog = catalog;
    this.#snapshots = new SnapshotMaker(catalog, () => this.k);
    this.#findings = new Findings(cache, keys);
    this.#upkeep = new Upkeep({ session, roots, context, catalog, findings: this.#findings }, this);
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
    return this.#catalog.shortfall;
  }

  /** The damage that has been met since the vault was opened. */
  get problems(): Problem[] {
    return this.#session.problems;
  }

  /** Grows whenever the catalog, the roots or what is known of the packs changes. */
  get revision(): number {
    return this.#catalog.revision + this.#roots.charter.generation + this.#findings.revision;
  }

  /** What uploads use unless they say otherwise. */
  get coding(): Coding {
    return (
      this.#catalog.view.choice?.coding ?? { scheme: DEFAULT_SCHEME, k: this.k, r: this.r, z: 0 }
    );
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
    return this.#catalog.sync(this.#session.signal);
  }

  find(path: string): Promise<Entry | undefined> {
    return findEntry(this.#catalog, path);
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
    return (await listFolder(this.#catalog, folder.path)).entries;
  }

  /** Everything below a folder, each folder before its contents. */
  walk(folder: FolderEntry): AsyncGenerator<Entry> {
    return walkFolder(this.#catalog, folder);
  }

  health(file: FileVersion): Promise<FileHealth | undefined> {
    return healthOf(this.#catalog.stripesOf(file), this.#context.roster, this.#findings);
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
    await this.#commit([{ coding }]);
  }

  /** A file that is there already gets a new version. Bad options throw before anything is sent. */
  upload(sources: readonly Source[], options: UploadOptions & CodingWish = {}): Upload {
    const parts = { ...this.#parts, closing: this.#session.signal };
    return new Upload(parts, sources, this.chooseCoding(options), options);
  }

  /** Uploads that have not ended, newest first. Uploading the same paths again resumes one. */
  pendingUploads(): Promise<PendingUpload[]> {
    return listPending(this.#catalog);
  }

  /** Gives up a pending upload's unfinished files. Those that it has stored stay. */
  discardUpload(id: string): Promise<void> {
    return discardUpload(this.#catalog, id, this.#session.signal);
  }

  /** Deletes the packs that nothing needs, and repacks stripes that are mostly dead. */
  async gc(options: GcOptions = {}): Promise<GcReport> {
    const { signal, abort } = abortScope(this.#session.signal, options.signal);
    try {
      return await new Collector(this.#parts, options, signal).run();
    } finally {
      abort();
    }
  }

  /** Checks what the providers hold, and changes none of it. */
  verify(options: VerifyOptions = {}): Promise<VerifyReport> {
    return this.#upkeep.verify(options);
  }

  /** Mends roots, records and packs. What it cannot mend is in the report, and is no error. */
  repair(options: RepairOptions = {}): Promise<RepairReport> {
    return this.#upkeep.repair(options);
  }

  /** Adds a provider, retires one, or replaces one by doing both. The recovery kit changes. */
  changeProviders(change: ProviderWish, options: ChangeOptions = {}): Promise<ChangeReport> {
    return this.#upkeep.changeProviders(change, options);
  }

  /** Without a passphrase, the vault becomes keyless. Every provider must answer. */
  changePassphrase(passphrase: string | undefined, options: UpkeepOptions = {}): Promise<void> {
    return this.#upkeep.changePassphrase(passphrase, options);
  }

  /** The file's verified bytes, in buffers that the caller may keep unless it lets them be reused. */
  read(file: FileVersion, { range, ...options }: ReadOptions = {}): AsyncGenerator<Bytes> {
    const { offset, length } = range ?? { offset: 0, length: file.size };
    const isSound = [offset, length].every((value) => Number.isSafeInteger(value) && value >= 0);
    if (!isSound || offset + length > file.size) {
      throw new StrewError(
        'invalid',
        `${length} bytes from offset ${offset} are not within the file’s ${file.size} bytes.`,
      );
    }
    return this.#download([file], { offset, length }, options);
  }

  /** The bytes of several files, end to end. It is quickest in the order that they were stored in. */
  readAll(files: readonly FileVersion[], options: DownloadOptions = {}): AsyncGenerator<Bytes> {
    const length = sum(files.map(({ size }) => size));
    return this.#download(files, { offset: 0, length }, options);
  }

  /** Removes a file with its versions, or a folder with all in it. Returns the number of files. */
  async remove(entry: Entry): Promise<number> {
    if (entry.path === '') throw new StrewError('invalid', 'The top folder cannot be removed.');
    const entries: Entry[] = [entry];
    if (entry.type === 'folder') for await (const inner of this.walk(entry)) entries.push(inner);
    await this.refresh();
    // Contents before their folder, so that a removal that is cut short hides nothing.
    const removals = entries
      .toReversed()
      .map(({ path, type, records }) => ({ path, type, records }));
    await this.#commit(batchesOf('removals', removals));
    return entries.filter(({ type }) => type === 'file').length;
  }

  /** Resolves once every committed record has also reached the slower providers. */
  settled(): Promise<void> {
    return this.#catalog.settled();
  }

  /** Cancels whatever is running, and stops the workers. */
  async close(): Promise<void> {
    this.#session.close();
    await this.#cache.close();
  }

  get #parts(): CollectorParts {
    return { catalog: this.#catalog, context: this.#context, snapshots: this.#snapshots };
  }

  async #commit(records: Iterable<Partial<Changes>>): Promise<void> {
    const { signal } = this.#session;
    for (const changes of records) await this.#catalog.commit(changes, { signal });
    await this.#snapshots.makeIfDue(signal);
  }

  async *#download(
    versions: readonly FileVersion[],
    range: ByteRange,
    options: DownloadOptions,
  ): AsyncGenerator<Bytes> {
    const { signal, abort } = abortScope(this.#session.signal, options.signal);
    try {
      yield* downloadVersions(this.#catalog, this.#context, versions, range, {
        ...options,
        signal,
      });
    } finally {
      abort();
    }
  }
}
