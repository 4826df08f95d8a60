import {
  type Coding,
  type CoreBuild,
  type Entry,
  type OutdatedKit,
  type Problem,
  type ProviderStatus,
  READ_MODES,
  type ReadMode,
  type Rollback,
  type TooFewProvidersError,
  type UploadOptions,
  type Vault,
} from '../../engine/index.ts';
import type { Picked } from '../../platform/picked-files.ts';
import type { KeptKit } from '../access/kept-kit.ts';
import { clashSettler } from '../organise/clashes.tsx';
import { Organiser } from '../organise/organiser.ts';
import type { LocalNodes } from '../providers/local-nodes.ts';
import { recall, remember } from '../state/remembered.ts';
import { Store } from '../state/store.ts';
import { DownloadTransfer } from '../transfers/download-transfer.ts';
import { Transfers } from '../transfers/transfers.ts';
import { UploadTransfer } from '../transfers/upload-transfer.ts';
import { VaultDownload } from '../transfers/vault-download.ts';
import { Overlays } from '../state/overlays.ts';
import { Survey } from './use-vault.ts';

const REFRESH_MS = 10_000;

export interface DriveState {
  providers: ProviderStatus[];
  readOnly: TooFewProvidersError | undefined;
  outdatedKit: OutdatedKit | undefined;
  problems: Problem[];
  rollback: Rollback | undefined;
  coding: Coding;
  refreshError: unknown;
  /** Replaced when the files or their health may have changed. */
  survey: Survey;
}

/** An open vault as the page uses it. React reads its stores, and never touches a file's bytes. */
export class Drive {
  readonly vault: Vault;
  readonly build: CoreBuild;
  readonly nodes: LocalNodes | undefined;
  readonly keptKit: KeptKit;
  readonly state: Store<DriveState>;
  readonly transfers = new Transfers(() => this.look());
  readonly overlays = new Overlays();
  /** What is being searched for. It may name a secret, so it goes into no address or storage. */
  readonly query = new Store('');
  readonly organiser = new Organiser(this);
  /** An entry to select as soon as the list has it. */
  readonly spotlight = new Store<Pick<Entry, 'type' | 'path'> | undefined>(undefined);
  readonly showsDetails = new Store(false);
  /** Replaces the vault's coding for one upload. */
  readonly nextCoding = new Store<(Coding & Pick<UploadOptions, 'chunking'>) | undefined>(
    undefined,
  );
  readonly readMode = new Store<ReadMode>(
    READ_MODES.find((mode) => mode === recall('read-mode')) ?? 'hedged',
  );
  readonly #closing = new AbortController();
  #fingerprint = '';
  #refreshes = 0;
  #refreshError: unknown;

  constructor(vault: Vault, build: CoreBuild, nodes: LocalNodes | undefined, keptKit: KeptKit) {
    this.vault = vault;
    this.build = build;
    this.nodes = nodes;
    this.keptKit = keptKit;
    this.#fingerprint = this.#takeFingerprint();
    this.state = new Store(this.#takeState());
    this.#watch();
  }

  /** Aborts when the vault is closed. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  /** Shows what the engine knows now. It costs next to nothing when that has not changed. */
  look(): void {
    const fingerprint = this.#takeFingerprint();
    if (fingerprint === this.#fingerprint || this.#closing.signal.aborted) return;
    this.#fingerprint = fingerprint;
    this.keptKit.followPassphrase();
    this.state.set(this.#takeState());
  }

  readonly refresh = async (): Promise<void> => {
    this.#refreshes += 1;
    this.#refreshError = await this.vault.refresh().catch((error) => error);
    this.#refreshes -= 1;
    this.look();
    // Lost packs show only in listings. Whoever shows the figure also shows why there is none.
    void Promise.allSettled([this.vault.survival()]).then(() => this.look());
  };

  /** Has every part of the page load again what it shows. */
  readonly reload = async (): Promise<void> => {
    await this.refresh();
    this.state.set(this.#takeState());
  };

  upload(picked: Picked[], folder: string, resumed?: Coding): void {
    const coding = resumed ?? this.nextCoding.get() ?? this.vault.coding;
    if (!resumed) this.nextCoding.set(undefined);
    const settle = clashSettler(this.vault, this.overlays, resumed !== undefined);
    this.transfers.start(() => new UploadTransfer(this.vault, { picked, folder, coding, settle }));
  }

  /** One file as it is, and anything else as a ZIP. */
  download(selection: Entry | readonly Entry[], zipName?: string): void {
    const entries = [selection].flat();
    this.transfers.start(
      () =>
        new DownloadTransfer(new VaultDownload(this.vault, entries, this.readMode.get(), zipName)),
    );
  }

  async setCoding(coding: Coding): Promise<void> {
    await this.vault.setCoding(coding).finally(() => this.look());
    this.nextCoding.set(undefined);
  }

  setReadMode(mode: ReadMode): void {
    remember('read-mode', mode, 'device');
    this.readMode.set(mode);
  }

  close(): void {
    this.#closing.abort();
    this.keptKit.close();
    this.transfers.cancelAll();
    void this.vault.close();
  }

  /** Other tabs and devices change the vault too, and providers come and go. */
  #watch(): void {
    const { signal } = this.#closing;
    const refreshIfSeen = (): void => {
      if (document.hidden || this.#refreshes > 0) return;
      void this.refresh();
      void this.nodes?.refresh();
    };
    const warnOfUnsavedKit = (event: Event): void => {
      if (this.keptKit.unsaved.get()) event.preventDefault();
    };
    addEventListener('beforeunload', warnOfUnsavedKit, { signal });
    const timer = setInterval(refreshIfSeen, REFRESH_MS);
    signal.addEventListener('abort', () => clearInterval(timer));
    for (const type of ['focus', 'online', 'visibilitychange']) {
      addEventListener(type, refreshIfSeen, { signal });
    }
  }

  #takeFingerprint(): string {
    const { revision, providers, readOnly, problems } = this.vault;
    const errors = [readOnly, this.#refreshError].map(String);
    return JSON.stringify([revision, providers, problems.length, errors, this.vault.outdatedKit]);
  }

  #takeState(): DriveState {
    const { providers, readOnly, rollback, coding } = this.vault;
    const problems = this.vault.problems.filter(({ message }) => message !== rollback?.message);
    const survey = new Survey(this.vault);
    return {
      outdatedKit: this.vault.outdatedKit,
      providers,
      readOnly,
      problems,
      rollback,
      coding,
      refreshError: this.#refreshError,
      survey,
    };
  }
}
