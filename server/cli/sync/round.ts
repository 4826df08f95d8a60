import {
  beginSending,
  beginTrashing,
  count,
  freshVersions,
  joinPath,
  type ListedVersion,
  type Listings,
  markLost,
  markSynced,
  mostlyGone,
  planSync,
  quote,
  type Step,
  StrewError,
  type SyncState,
  settle,
  type Vault,
  versionsToRead,
} from '../../../web/engine/index.ts';
import { causeOf } from '../failures.ts';
import { Digest, readEach } from './contents.ts';
import { LocalFolder, type LocalOptions } from './local-folder.ts';
import type { Report } from './report.ts';

/** The two folders of a sync. */
export interface Pair extends LocalOptions {
  vault: Vault;
  /** The local folder, as it was typed. */
  shown: string;
  /** The vault's folder. */
  path: string;
  state: SyncState;
  saveState(): Promise<void>;
}

type StepOf<Type> = Step<ListedVersion> & { type: Type };

/** A side is empty or mostly gone, and only the user can say why. */
export class MostlyGone extends StrewError {}

/** Looks at both sides once, and carries out the plan for what it saw. */
export class Round {
  readonly steps: readonly Step<ListedVersion>[];
  readonly #pair: Pair;
  readonly #local: LocalFolder;
  readonly #listings: Listings<ListedVersion>;
  readonly #report: Report;
  #hasProgressed = false;

  /** It changes neither side. */
  static async plan(pair: Pair, report: Report, mayDeleteMost: boolean): Promise<Round> {
    const { vault, state, signal } = pair;
    await vault.syncing.refresh(state, signal);
    const local = await LocalFolder.scan(pair, state);
    const stored = await vault.syncing.list(pair.path, state, signal);
    const listings = { local: local.listing, vault: stored, state };
    await leaveOutExcluded(local, listings);
    if (!mayDeleteMost) refuseMostlyGone(pair, listings);
    for (const { path, cause } of local.unreadable) report.fail(path, cause);
    await readEach(
      pair,
      [...versionsToRead(listings)].map(([version, path]) => ({ version, path })),
      async ({ version }, bytes) => {
        version.content = await new Digest(version.stored).of(bytes);
      },
      ({ version, path }, error) => {
        if (version !== stored.files.get(path)?.current && isLostForGood(vault, error)) return;
        local.listing.leftOut.add(path);
        report.fail(path, causeOf(error));
      },
    );
    return new Round(pair, local, listings, report);
  }

  private constructor(
    pair: Pair,
    local: LocalFolder,
    listings: Listings<ListedVersion>,
    report: Report,
  ) {
    this.steps = planSync(listings);
    this.#pair = pair;
    this.#local = local;
    this.#listings = listings;
    this.#report = report;
  }

  get folders(): ReadonlySet<string> {
    return this.#local.listing.folders;
  }

  /** Gives whether it changed anything that may allow further steps. */
  async carryOut(): Promise<boolean> {
    await this.#local.sweep();
    if (this.steps.length === 0) return false;
    try {
      this.#note();
      // First, while the listing is fresh. Other devices also get a renamed file before it goes.
      await this.#upload();
      await this.#trash();
      await this.#deleteHere();
      await this.#makeFolders();
      await this.#keepConflicts();
      await this.#download();
    } finally {
      await this.#pair.saveState();
    }
    return this.#hasProgressed;
  }

  #note(): void {
    const { state } = this.#listings;
    for (const { path, version, file } of this.#of('adopt'))
      markSynced(this.#listings, path, version, file);
    for (const { path } of this.#of('forget')) state.files.delete(path);
    for (const { path } of this.#of('adopt-folder')) state.folders.add(path);
    for (const { path } of this.#of('forget-folder')) state.folders.delete(path);
  }

  async #upload(): Promise<void> {
    const { vault, state, signal } = this.#pair;
    const [folders, files] = [this.#of('upload-folder'), this.#of('upload')];
    const modes = new Map<string, { mode: number; stamp: undefined }>();
    for (const { path, mode } of files) {
      if (mode === undefined) continue;
      modes.set(path, { mode, stamp: undefined });
      await this.#attempt(path, () => this.#local.setMode(path, mode));
    }
    const sources = [...folders, ...files].flatMap(({ path }) => {
      const source = this.#local.sources.get(path);
      return source ? { ...source, ...modes.get(path), path: this.#inVault(path) } : [];
    });
    if (sources.length === 0) return;
    for (const { path, file } of files)
      beginSending(this.#listings, path, { ...file, ...modes.get(path) });
    await this.#pair.saveState();
    await vault.ancestry.allowReplacing(
      files.flatMap(({ path }) => this.#listings.vault.files.get(path)?.current?.stored ?? []),
    );
    const upload = vault.upload(sources, { folder: this.#pair.path, signal });
    const { skipped, notCurrent } = await upload.done.finally(() => upload.settled);
    const causes = new Map(skipped.map(({ path, cause }) => [path, cause]));
    const behind = new Set(notCurrent);
    const after = {
      ...this.#listings,
      vault: await vault.syncing.list(this.#pair.path, state, signal),
    };
    for (const { type, path } of [...folders, ...files]) {
      const cause = causes.get(this.#inVault(path));
      const fresh = type === 'upload' ? freshVersions(after, path) : [];
      if (cause !== undefined) {
        this.#report.fail(path, cause);
        if (fresh.length === 0) settle(after, path, undefined);
        continue;
      }
      this.#report.add(type, path);
      if (type === 'upload-folder') state.folders.add(path);
      // With any other outcome, the next round reads the versions to see whose they are.
      const isAlone = fresh.length === 1 && fresh[0] === after.vault.files.get(path)?.current;
      const isOwn = isAlone && fresh[0]?.size === state.sending.get(path)?.size;
      if (isOwn && !behind.has(this.#inVault(path))) settle(after, path, fresh[0]);
      else this.#hasProgressed = true;
    }
  }

  async #trash(): Promise<void> {
    const { vault, state, signal } = this.#pair;
    const files = new Map<string, ListedVersion>();
    for (const { path, version } of this.#of('trash')) {
      await this.#attempt(path, async () => {
        this.#hasProgressed = true;
        if (!(await this.#local.isStillAbsent(path))) return;
        files.set(this.#inVault(path), version);
        beginTrashing(this.#listings, path);
      });
    }
    if (files.size > 0) await this.#pair.saveState();
    const trashed = new Set(files.size > 0 ? await vault.syncing.trash(files, signal) : []);
    for (const { type, path } of this.#of('trash')) {
      if (!trashed.has(this.#inVault(path))) continue;
      state.files.delete(path);
      this.#done(type, path);
    }
    const folders = this.#of('remove-folder');
    if (folders.length === 0) return;
    const paths = folders.map(({ path }) => this.#inVault(path));
    const removed = await vault.syncing.removeEmptyFolders(paths, signal);
    for (const { type, path } of folders) {
      if (!removed.has(this.#inVault(path))) continue;
      state.folders.delete(path);
      this.#done(type, path);
    }
  }

  async #deleteHere(): Promise<void> {
    const { state } = this.#pair;
    for (const { type, path } of await this.#withHeldContent(this.#of('delete'))) {
      await this.#attempt(path, async () => {
        await this.#local.delete(path);
        state.files.delete(path);
        this.#done(type, path);
      });
    }
    for (const { type, path } of this.#of('delete-folder').reverse()) {
      await this.#attempt(path, async () => {
        if (!(await this.#local.deleteFolder(path))) return;
        state.folders.delete(path);
        this.#done(type, path);
      });
    }
  }

  async #makeFolders(): Promise<void> {
    const { vault, state } = this.#pair;
    for (const { type, path } of this.#of('make-folder')) {
      await this.#attempt(path, async () => {
        await this.#local.makeFolder(path, await vault.find(this.#inVault(path)));
        state.folders.add(path);
        this.#done(type, path);
      });
    }
  }

  async #keepConflicts(): Promise<void> {
    for (const { path, to } of this.#of('set-aside')) {
      await this.#attempt(path, async () => {
        await this.#local.rename(path, to);
        // Or the renaming could pass for a deletion.
        this.#pair.state.files.delete(path);
        this.#report.addConflict(path, to);
        this.#hasProgressed = true;
      });
    }
    for (const step of [...this.#of('settle'), ...this.#of('give-way')]) {
      const { path } = step;
      await this.#attempt(path, async () => {
        for (const { version, to } of step.copies) {
          const bytes = this.#pair.vault.read(version.stored, { signal: this.#pair.signal });
          await this.#local.write(to, version.stored, bytes);
          this.#report.addConflict(path, to);
        }
        if (step.type === 'settle') settle(this.#listings, path, step.own);
        else markSynced(this.#listings, path, step.version, step.file);
        this.#hasProgressed = true;
      });
    }
  }

  async #download(): Promise<void> {
    await readEach(
      this.#pair,
      await this.#withHeldContent(this.#of('download')),
      async ({ type, path, version, mode }, bytes) => {
        const stored = { ...version.stored, mode: mode ?? version.mode };
        const file = await this.#local.write(path, stored, bytes);
        // The next round then takes the kept mode for a change, and stores it.
        const synced = mode === undefined ? file : { ...file, mode: version.mode };
        markSynced(this.#listings, path, version, synced);
        this.#done(type, path);
      },
      ({ path }, error) => this.#report.fail(path, causeOf(error)),
    );
  }

  /** The steps that destroy no local file, or one that the providers have just given back whole. */
  async #withHeldContent<Found extends StepOf<'delete' | 'download'>>(
    steps: Found[],
  ): Promise<Found[]> {
    const safe = steps.filter(({ held }) => !held);
    const keep = (path: string): void => {
      markLost(this.#listings, path);
      this.#hasProgressed = true;
    };
    await readEach(
      this.#pair,
      steps.flatMap((step) => (step.held ? { step, version: step.held } : [])),
      async ({ step, version }, bytes) => {
        const content = await new Digest(version.stored).of(bytes);
        if (content === this.#listings.local.files.get(step.path)?.content) safe.push(step);
        else keep(step.path);
      },
      ({ step: { path } }, error) => {
        if (isLostForGood(this.#pair.vault, error)) keep(path);
        else this.#report.fail(path, `the vault’s copy of it cannot be checked: ${causeOf(error)}`);
      },
    );
    return safe;
  }

  async #attempt(path: string, task: () => Promise<void>): Promise<void> {
    this.#pair.signal.throwIfAborted();
    await task().catch((error) => {
      this.#pair.signal.throwIfAborted();
      this.#report.fail(path, causeOf(error));
    });
  }

  #done(type: Step['type'], path: string): void {
    this.#hasProgressed = true;
    this.#report.add(type, path);
  }

  #of<Type extends Step['type']>(type: Type): StepOf<Type>[] {
    return this.steps.filter((step): step is StepOf<Type> => step.type === type);
  }

  #inVault(path: string): string {
    return joinPath(this.#pair.path, path);
  }
}

/** The state forgets them, so that taking a pattern away later deletes nothing. */
async function leaveOutExcluded(
  folder: LocalFolder,
  { local, vault, state }: Listings,
): Promise<void> {
  const stored = [...vault.files].flatMap(([path, { current }]) => (current ? path : []));
  for (const path of new Set([...stored, ...state.files.keys()])) {
    if (local.files.has(path) || !(await folder.isExcluded(path, false))) continue;
    local.leftOut.add(path);
    state.files.delete(path);
  }
  for (const path of new Set([...vault.folders, ...state.folders])) {
    if (local.folders.has(path) || !(await folder.isExcluded(path, true))) continue;
    local.leftOut.add(path);
    state.folders.delete(path);
  }
}

function refuseMostlyGone({ shown, path }: Pair, listings: Listings): void {
  const missing = mostlyGone(listings);
  if (!missing) return;
  const where = missing.side === 'local' ? quote(shown) : `The vault’s ${quote(path || '/')}`;
  const example = missing.side === 'local' ? ', as when a disk is not mounted' : '';
  throw new MostlyGone(
    'invalid',
    `${where} lacks ${missing.gone.toLocaleString('en')} of its ${count(missing.total, 'file')}${example}, so the sync ` +
      'stopped. Add --confirm-deletions to delete them on the other side too, or --merge to copy them back.',
  );
}

/** While a provider is away, data that cannot be read may only be out of reach. */
function isLostForGood({ providers }: Vault, error: unknown): boolean {
  const isUnreadable =
    error instanceof StrewError && ['too-few-providers', 'damaged'].includes(error.code);
  return isUnreadable && providers.every(({ fault }) => !fault);
}
