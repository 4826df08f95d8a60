import type {
  Catalog,
  Entry,
  FileEntry,
  FileVersion,
  FolderEntry,
  Rollback,
} from './catalog/index.ts';
import {
  commitChange,
  findEntry,
  listFolder,
  notFound,
  readRange,
  SnapshotMaker,
  walkFolder,
} from './catalog/index.ts';
import { ChangeFeed, type VaultListener } from './change-feed.ts';
import {
  type CodingRequest,
  codingFor,
  defaultCodingOf,
  limitsOf,
  refuseUnaskedR,
  Zones,
} from './dedup/index.ts';
import { DeviceValues } from './device-values.ts';
import type { TooFewProvidersError } from './errors.ts';
import type { EditOptions, MoveRequest, Totals } from './files/index.ts';
import {
  Ancestry,
  Clashes,
  codingOfVersion,
  copy,
  detailsOf,
  type FileDetails,
  type MoveOptions,
  type MoveReport,
  makeFolder,
  move,
  RetentionSetting,
  removeEntries,
  rename,
  type SearchOptions,
  search,
  Thumbnails,
  Totaller,
  Trash,
  Versions,
} from './files/index.ts';
import type { ByteRange } from './format/index.ts';
import { type GcOptions, type GcReport, type Usage, Window } from './gc/index.ts';
import { History } from './history/index.ts';
import { LinkCopies, Links } from './links/index.ts';
import { loadMaintenance } from './load-maintenance.ts';
import type {
  DiscardedRoots,
  EditReport,
  Membership,
  OutdatedKit,
  ProviderEdit,
  Session,
} from './membership/index.ts';
import { adoptKit, spareProviderIds, TextSeal } from './membership/index.ts';
import type { Cache } from './platform.ts';
import type { ProviderConfig, ProvidersFile } from './providers/index.ts';
import type { RecodeOptions, RecodePlan, RecodeReport, RecodeRequest } from './recode/index.ts';
import type { FileHealth, MaintenanceOptions, ProviderRequest } from './repair/index.ts';
import {
  type ChangeOptions,
  type ChangeReport,
  dropObsoleteFindings,
  Findings,
  Inventory,
  type LastVerify,
  lastVerifyOf,
  type Maintain,
  maintenanceQueue,
  type RepairOptions,
  type RepairReport,
  recheckRepaired,
  type Survival,
  survivalOf,
  type VerifyOptions,
  type VerifyReport,
} from './repair/index.ts';
import type { Coding, LayoutLimits } from './schemes/index.ts';
import { Syncing } from './sync/index.ts';
import type {
  DownloadOptions,
  Problem,
  Source,
  Stripe,
  TransferContext,
} from './transfer/index.ts';
import {
  CompressionSetting,
  discardUpload,
  listCodingFor,
  listPending,
  type PendingUpload,
  type Preview,
  previewUpload,
  Upload,
  type UploadOptions,
} from './upload/index.ts';
import type { Bytes } from './util/index.ts';
import { Budget } from './util/index.ts';

export interface ReadOptions extends DownloadOptions {
  range?: ByteRange | undefined;
}

export interface ProviderStatus {
  label: string;
  /** Why it cannot be used, as of its latest request; undefined when it can. */
  fault: string | undefined;
}

/** What opening a vault has made. */
interface Opened {
  session: Session;
  membership: Membership;
  cache: Cache;
  context: TransferContext;
  catalog: Catalog;
}

/** Adds the state that operations share. Each operation declares the few of these that it takes. */
function wire(opened: Opened) {
  const { session, membership, cache, catalog } = opened;
  const { keys } = membership;
  const findings = new Findings(cache, keys, catalog, () => session.changes.emit('health'));
  session.onDamage = (pack) => findings.reportDamage(pack);
  const inventory = new Inventory({ session, membership, catalog, findings });
  const base = { ...opened, keys, findings, inventory };
  return {
    ...base,
    snapshots: new SnapshotMaker(catalog, () => membership.config.k),
    links: new LinkCopies(base),
    totals: new Totaller(base),
    completeStripes: async (stripes: AsyncIterable<Stripe>, signal: AbortSignal) =>
      (await loadMaintenance()).completeStripes(base, stripes, signal),
    /** Changes to the tree take turns, so that each sees what the one before it did. */
    edits: new Budget(1),
  };
}

/** An unlocked vault. `openVault` and `createVault` make one. */
export class Vault {
  readonly id: string;
  readonly versions: Versions;
  readonly trash: Trash;
  readonly history: History;
  readonly retention: RetentionSetting;
  readonly compression: CompressionSetting;
  readonly clashes: Clashes;
  readonly ancestry: Ancestry;
  readonly syncing: Syncing;
  readonly zones: Zones;
  readonly links: Links;
  readonly deviceValues: DeviceValues;
  readonly addressSeal: TextSeal;
  readonly thumbnails: Thumbnails;
  readonly #parts: ReturnType<typeof wire>;
  readonly #maintain: Maintain;
  readonly #feed: ChangeFeed;

  /** @internal */
  constructor(opened: Opened) {
    const parts = wire(opened);
    this.id = parts.keys.id;
    this.versions = new Versions(parts);
    this.trash = new Trash(parts);
    this.retention = new RetentionSetting(parts);
    this.compression = new CompressionSetting(parts);
    this.clashes = new Clashes(parts);
    this.ancestry = new Ancestry(parts);
    this.history = new History(parts, this.ancestry);
    this.syncing = new Syncing(parts);
    this.zones = new Zones(parts);
    this.links = new Links(parts);
    this.addressSeal = new TextSeal(parts.session.platform.core, parts.keys.address);
    this.thumbnails = new Thumbnails(parts, () => listCodingFor(this.coding));
    this.deviceValues = new DeviceValues(parts);
    this.#parts = parts;
    this.#maintain = maintenanceQueue(parts.session, () => {
      parts.inventory.expire();
      parts.context.trim();
    });
    this.#feed = new ChangeFeed(parts.session, parts.catalog, () => this.#describeStatus());
  }

  /** The providers that it takes to unlock it. */
  get k(): number {
    return this.#parts.membership.config.k;
  }

  /** The version of the storage format. The first change to a vault of format 1 upgrades it. */
  get format(): number {
    return this.#parts.catalog.format ?? 2;
  }

  /** The providers that it can lose. */
  get r(): number {
    return this.#parts.membership.config.r;
  }

  get keyless(): boolean {
    return !this.#parts.membership.config.passphrase;
  }

  /** Tells the vault's passphrases apart: the one in force, and the one typed here. Not secret. */
  get passphraseIds(): { current: string | undefined; typed: string | undefined } {
    const { config, provenSalt } = this.#parts.membership;
    return { current: config.passphrase?.salt, typed: provenSalt };
  }

  /** In the order of the providers file. */
  get providers(): ProviderStatus[] {
    const { providerSet } = this.#parts.context;
    return providerSet.providers.map((it) => ({
      label: it.label,
      fault: providerSet.causeFor(it),
    }));
  }

  /** As the providers file has them, with their credentials. */
  get providerConfigs(): ProviderConfig[] {
    const { session } = this.#parts;
    return session.providers.map((it) => session.configOf(it));
  }

  /** Providers beyond its k + r. A replacement that stopped part-way has left its new one here. */
  get spareProviders(): { label: string; id: string; config: ProviderConfig }[] {
    const { membership, session } = this.#parts;
    return spareProviderIds(membership.config).flatMap((id) => {
      const provider = membership.providerSet.get(id);
      return provider ? { id, label: provider.label, config: session.configOf(provider) } : [];
    });
  }

  /** Why nothing can be changed now; undefined when it can. */
  get readOnly(): TooFewProvidersError | undefined {
    return this.#parts.catalog.shortfall;
  }

  /** The damage that has been met since the vault was opened. */
  get problems(): Problem[] {
    const { session, catalog } = this.#parts;
    return session.problems.filter((it) => !catalog.notice.isOutdated(it));
  }

  /** What the providers have lost by going back in time; undefined if they have not. */
  get rollback(): Rollback | undefined {
    return this.#parts.catalog.notice.current;
  }

  /** Ends the notice of changes that no provider has any more. */
  async dismissRollback(): Promise<void> {
    await this.#parts.catalog.notice.dismiss();
    this.#parts.session.changes.emit('status');
  }

  /**
   * Tells `listener` what has changed, soon after this device learns of it, until the function that
   * this gives is called. Other devices' changes are learned by `refresh`, and lost packs by
   * `survival`. The progress of this device's own uploads is no change.
   */
  subscribe(listener: VaultListener): () => void {
    return this.#feed.subscribe(listener);
  }

  #describeStatus(): string {
    const { providers, readOnly, problems, rollback, outdatedKit, passphraseIds } = this;
    const { generation } = this.#parts.membership.config;
    const messages = [readOnly, rollback, ...problems].map((it) => it?.message);
    return JSON.stringify([generation, providers, outdatedKit, passphraseIds, messages]);
  }

  /** What uploads use unless they say otherwise. */
  get coding(): Coding {
    return defaultCodingOf(this.#parts, this.zones);
  }

  get limits(): LayoutLimits {
    return limitsOf(this.#parts.membership);
  }

  /** A providers file that names this vault. It holds every provider's credentials. */
  recoveryKit(): string {
    return this.#parts.session.kitOf(this.id);
  }

  /** How the kit in use differs from the vault's providers; undefined when it does not. */
  get outdatedKit(): OutdatedKit | undefined {
    return this.#parts.membership.outdatedKit;
  }

  /** Goes on with the providers of a newer kit. */
  adoptKit(file: ProvidersFile): Promise<void> {
    const { membership } = this.#parts;
    return this.#maintain({}, ({ signal }) => adoptKit(membership, file, signal));
  }

  /** Changes a provider's name, address or credentials in this device's kit, after a test. */
  editProvider(edit: ProviderEdit, options: ChangeOptions = {}): Promise<EditReport> {
    const { membership } = this.#parts;
    return this.#maintain(options, async ({ signal }) => {
      const { editProvider } = await loadMaintenance();
      return editProvider(membership, edit, signal, options.keepKit);
    });
  }

  /** Reads what other devices have changed, and learns which providers answer. */
  async refresh(): Promise<void> {
    await this.#parts.catalog.sync(this.#parts.session.signal);
    this.#parts.inventory.countRefresh();
    await this.zones.remember();
  }

  find(path: string): Promise<Entry | undefined> {
    return findEntry(this.#parts.catalog, path);
  }

  /** As `find`, but a missing path is an error. */
  async get(path: string): Promise<Entry> {
    const entry = await this.find(path);
    if (entry) return entry;
    const hasGaps = this.problems.some(({ kind, provider }) => kind === 'record' && !provider);
    const doubt = hasGaps ? ' A catalog record is damaged or missing, and may have held it.' : '';
    throw notFound(path, doubt);
  }

  /** Folders first, then files, by name. */
  async list(folder: Pick<FolderEntry, 'path'> = { path: '' }): Promise<Entry[]> {
    return (await listFolder(this.#parts.catalog, folder.path)).entries;
  }

  /** Everything below a folder, each folder before its contents. */
  walk(folder: Pick<FolderEntry, 'path'> = { path: '' }): AsyncGenerator<Entry> {
    return walkFolder(this.#parts.catalog, folder);
  }

  /** Entries whose names hold every word of `text`, in any case and with any accents. */
  search(text: string, options: SearchOptions = {}): AsyncGenerator<Entry> {
    const parts = this.#parts;
    return parts.session.stream(options.signal, (signal) =>
      search(parts.catalog, text, options, signal),
    );
  }

  /** Of a file, or of all the files below a folder. */
  totals(entry: FileEntry | Pick<FolderEntry, 'type' | 'path'>): Promise<Totals> {
    return this.#parts.totals.of(entry);
  }

  /** Where each share lies. Undefined for an empty file, which has none. */
  details(file: FileVersion): Promise<FileDetails | undefined> {
    return detailsOf(this.#parts, file);
  }

  async health(file: FileVersion): Promise<FileHealth | undefined> {
    return (await this.details(file))?.health;
  }

  /** By the catalog alone. Undefined for an empty file. */
  codingOf(file: FileVersion): Promise<Coding | undefined> {
    return codingOfVersion(this.#parts.catalog, file);
  }

  /** The figure that `verify` gives, from listings and from what any device has found. */
  async survival(): Promise<Survival> {
    await recheckRepaired(this.#parts);
    return survivalOf(this.#parts, await this.#parts.inventory.ofVault());
  }

  /** Throws a `LayoutError`, with the nearest layout that works, when this one cannot. */
  chooseCoding(request: CodingRequest): Coding {
    return codingFor(this.#parts, this.zones, request);
  }

  /** As `chooseCoding`, for a caller that shows nobody the layout: r is never lowered unasked. */
  chooseCodingStrictly(request: CodingRequest, formatR: (r: number) => string): Coding {
    const coding = this.chooseCoding(request);
    refuseUnaskedR(
      coding,
      request,
      { r: this.coding.r, providers: this.limits.providers },
      formatR,
    );
    return coding;
  }

  /** Sets the default for every device. Stored files keep the coding that they have. */
  async setCoding(request: Omit<CodingRequest, 'allowBaseline'>): Promise<void> {
    const coding = this.chooseCoding({ ...request, allowBaseline: false });
    await this.refresh();
    await commitChange(this.#parts, { coding });
  }

  /** A file that differs from the vault's gets a new version. Bad options throw before anything is sent. */
  upload(sources: readonly Source[], options: UploadOptions & CodingRequest = {}): Upload {
    return new Upload(this.#parts, this.zones, sources, this.chooseCoding(options), options);
  }

  /** What `upload` would do with each source, in no order. It changes nothing. */
  previewUpload(
    sources: readonly Source[],
    options: UploadOptions & CodingRequest = {},
  ): AsyncGenerator<Preview> {
    const coding = this.chooseCoding(options);
    return this.#parts.session.stream(options.signal, (signal) =>
      previewUpload(this.#parts, sources, coding, options, signal),
    );
  }

  /** Uploads that have not ended, newest first. Uploading the same paths again resumes one. */
  pendingUploads(): Promise<PendingUpload[]> {
    return listPending(this.#parts.catalog);
  }

  /** Gives up a pending upload's unfinished files. Those that it has stored stay. */
  discardUpload(id: string): Promise<void> {
    return discardUpload(this.#parts.catalog, id, this.#parts.session.signal);
  }

  /** Applies the retention, deletes the packs that nothing needs, and repacks mostly dead stripes. */
  gc(options: GcOptions = {}): Promise<GcReport> {
    const parts = this.#parts;
    return parts.session.run(options.signal, async (signal) => {
      const { Collector, requireUndisputed } = await loadMaintenance();
      requireUndisputed(parts.membership);
      const report = await new Collector(parts, options, signal).run();
      await dropObsoleteFindings(parts, signal);
      return report;
    });
  }

  /** How long this device's `gc` keeps history. It exceeds the retention until that has taken effect. */
  async historyDaysInForce(): Promise<number> {
    return (await Window.of(this.#parts.catalog, false)).days;
  }

  /** The sizes of what the vault stores, before and after deduplication. It reads the whole catalog. */
  usage({ signal }: { signal?: AbortSignal | undefined } = {}): Promise<Usage> {
    return this.#parts.session.run(signal, async (signal) => {
      const { usageOf } = await loadMaintenance();
      return usageOf(this.#parts.catalog, signal);
    });
  }

  /** By any device, as of the last refresh. Undefined if none is on record. */
  lastVerify(): Promise<LastVerify | undefined> {
    return lastVerifyOf(this.#parts);
  }

  /** Checks what the providers hold. It writes only its findings, and those only where it may. */
  verify(options: VerifyOptions = {}): Promise<VerifyReport> {
    return this.#maintain(options, async (run) => {
      const { verifyVault } = await loadMaintenance();
      return verifyVault(this.#parts, run, options);
    });
  }

  /** Repairs roots, records and packs. What it cannot repair is in the report, and is no error. */
  repair(options: RepairOptions = {}): Promise<RepairReport> {
    return this.#maintain(options, async (run) => {
      const { repairVault } = await loadMaintenance();
      return repairVault(this.#parts, run, options);
    });
  }

  /** The labels of the providers that answer and hold nothing at all. `repair` leaves them alone. */
  emptyProviders(options: MaintenanceOptions = {}): Promise<string[]> {
    return this.#maintain(options, async ({ signal }) => {
      const { MemberSurvey } = await loadMaintenance();
      return (await MemberSurvey.forWriting(this.#parts.membership, signal)).empty;
    });
  }

  /** Adds a provider, retires one, or replaces one by doing both. The recovery kit changes. */
  changeProviders(change: ProviderRequest, options: ChangeOptions = {}): Promise<ChangeReport> {
    return this.#maintain(options, async (run) => {
      const { ProviderChange } = await loadMaintenance();
      const changing = new ProviderChange(this.#parts, run, options.keepKit);
      const report = await changing.make(change, () => this.coding);
      await dropObsoleteFindings(this.#parts, run.signal);
      return report;
    });
  }

  /** What `recode` would do, and throws what that would refuse. It changes nothing. */
  planRecode(request: RecodeRequest, { signal }: MaintenanceOptions = {}): Promise<RecodePlan> {
    const parts = { ...this.#parts, zones: this.zones };
    return parts.session.run(signal, async (signal) => {
      const { planRecode } = await loadMaintenance();
      return (await planRecode(parts, request, signal)).plan;
    });
  }

  /** Takes the vault, or a path in it, to another coding. If it stops, the same request goes on from there. */
  recode(request: RecodeRequest, options: RecodeOptions = {}): Promise<RecodeReport> {
    const parts = { ...this.#parts, zones: this.zones };
    return this.#maintain(options, async (run) => {
      const { Recode } = await loadMaintenance();
      return new Recode(parts, run).make(request, options);
    });
  }

  /** Without a passphrase, the vault becomes keyless. Every provider must answer. */
  changePassphrase(
    passphrase: string | undefined,
    options: MaintenanceOptions = {},
  ): Promise<void> {
    return this.#maintain(options, async (run) => {
      const { announceChange, changePassphrase } = await loadMaintenance();
      return changePassphrase(this.#parts.membership, run, passphrase, (signal) =>
        announceChange(this.#parts.catalog, signal),
      );
    });
  }

  /** Deletes every root that is not in force. An unfinished change is taken back by that. */
  discardStrayRoots(options: MaintenanceOptions = {}): Promise<DiscardedRoots> {
    return this.#maintain(options, async ({ signal }) => {
      const { discardStrayRoots } = await loadMaintenance();
      return discardStrayRoots(this.#parts.membership, signal);
    });
  }

  /** Throws unless this is the passphrase in force. */
  async confirmPassphrase(passphrase: string): Promise<void> {
    const { confirmPassphrase } = await loadMaintenance();
    return confirmPassphrase(this.#parts.membership, passphrase);
  }

  /** The file's verified bytes, in buffers that the caller may keep unless it lets them be reused. */
  read(file: FileVersion, { range, ...options }: ReadOptions = {}): AsyncGenerator<Bytes> {
    return readRange(this.#parts, [file], range, options);
  }

  /** The bytes of several files, end to end. It is quickest in the order that they were stored in. */
  readAll(
    files: readonly FileVersion[],
    { range, ...options }: ReadOptions = {},
  ): AsyncGenerator<Bytes> {
    return readRange(this.#parts, files, range, options);
  }

  /** Makes the folders above it too. A name that is taken is an 'exists' error. */
  makeFolder(path: string, options: EditOptions = {}): Promise<FolderEntry> {
    return makeFolder(this.#parts, path, options);
  }

  /** A name that is taken is an 'exists' error. */
  rename(
    entry: Pick<Entry, 'path' | 'type'>,
    name: string,
    options: EditOptions = {},
  ): Promise<Entry> {
    return rename(this.#parts, entry, name, options);
  }

  /** Files keep their versions and times, and no data is sent. */
  move(moves: readonly MoveRequest[], options: MoveOptions = {}): Promise<MoveReport> {
    return move(this.#parts, moves, options);
  }

  /** Copies current versions, which then share their data. The report lists them as `moved`. */
  copy(copies: readonly MoveRequest[], options: MoveOptions = {}): Promise<MoveReport> {
    return copy(this.#parts, copies, options);
  }

  /** Removes a file with its versions, or a folder with all in it. Counts the files. */
  remove(entry: Entry, options: EditOptions = {}): Promise<number> {
    return removeEntries(this.#parts, [entry], options);
  }

  /** Resolves once every committed record has also reached the slower providers. */
  settled(): Promise<void> {
    return this.#parts.catalog.settled();
  }

  /** Cancels whatever is running, and stops the workers. */
  async close(): Promise<void> {
    this.#parts.session.close();
    await this.#parts.findings.settled();
    await this.#parts.cache.close();
  }
}
