import { createBrowserPlatform } from '../../browser/platform.ts';
import { SecretRefusedError, TryOutServer } from '../../browser/try-out.ts';
import {
  type Chunking,
  type Coding,
  type CreateOptions,
  createVault,
  openVault,
  type Platform,
  type ProvidersFile,
  parseProvidersFile,
  StrewError,
  type Vault,
} from '../../engine/index.ts';
import { isSealedKit, KitSeal } from '../../engine/vault/kit-seal.ts';
import { Drive } from '../drive/drive.ts';
import { LocalNodes } from '../providers/local-nodes.ts';
import { clearAddress, concealFoldersWhile, forgetFolderAliases } from '../state/address.ts';
import { forget, type Lifetime, lifetimeOf, recall } from '../state/remembered.ts';
import { Store } from '../state/store.ts';
import { KeptKit } from './kept-kit.ts';

export type Stage =
  | { name: 'opening' }
  | { name: 'welcome'; isSecretRefused: boolean }
  | { name: 'passphrase'; refusal: string | undefined; isChecking: boolean }
  | { name: 'failed'; error: unknown }
  /** Its recovery kit is still to be saved. `mishap` is why its scheme could not be set. */
  | { name: 'created'; drive: Drive; mishap: unknown }
  | { name: 'open'; drive: Drive };

export interface NewVault extends Pick<CreateOptions, 'k' | 'r' | 'passphrase'> {
  file: ProvidersFile;
  coding: Coding;
  chunking?: Chunking | undefined;
  keepOn: Lifetime;
}

const OUTDATED_PASSPHRASE =
  'That was the passphrase, but it has since been changed on another device. Enter the new one.';

/** The way into a vault: by the try-out link's secret, by a recovery kit, or by creating it. */
export class Access {
  readonly stage = new Store<Stage>({ name: 'opening' });
  /** Only in try-out mode. */
  nodes: LocalNodes | undefined;
  /** Carries the id of a vault that another tab has locked. */
  readonly #locks = new BroadcastChannel('strew-lock');
  #secret: string | undefined;
  #kit: ProvidersFile | undefined;
  #keepKitOn: Lifetime | undefined;
  #platform: Platform | undefined;
  #attempt = new AbortController();

  constructor() {
    this.#locks.onmessage = ({ data }) => {
      if (this.#drive?.vault.id === data) this.#lockHere();
    };
    concealFoldersWhile(() => this.#drive?.vault.keyless === false);
  }

  get remembersVault(): boolean {
    return recall('kit') !== undefined;
  }

  get #drive(): Drive | undefined {
    const stage = this.stage.get();
    return 'drive' in stage ? stage.drive : undefined;
  }

  /** Starts afresh, unless this is the secret in use. Without one, a remembered kit is tried. */
  follow(secret: string): void {
    if (secret === this.#secret) return;
    this.#reset();
    this.#secret = secret;
    void this.retry();
  }

  /** Throws at once if this is no providers file. */
  openKit(bytes: Uint8Array, keepOn: Lifetime): void {
    const kit = parseProvidersFile(bytes);
    this.#reset();
    this.#kit = kit;
    this.#keepKitOn = keepOn;
    // Or a reload would go back to the link that did not work.
    clearAddress();
    void this.retry();
  }

  /** If this throws, no vault was created, and the one that was open still is. */
  async create({ file, coding, chunking, keepOn, ...options }: NewVault): Promise<void> {
    const platform = await this.#loadPlatform();
    const { passphrase } = options;
    const seal = passphrase === undefined ? undefined : await KitSeal.create(platform, passphrase);
    const vault = await createVault(platform, file, { ...options, onProblem: this.#look });
    const keptKit = new KeptKit(platform, vault, keepOn, seal);
    await keptKit.renew();
    const protect = async (): Promise<void> => {
      if (chunking) await vault.zones.setChunking(chunking);
      if (coding.scheme !== vault.coding.scheme) await vault.setCoding(coding);
    };
    const mishap = await protect().catch((error) => error);
    this.#reset();
    clearAddress();
    const drive = new Drive(vault, platform.core.build, undefined, keptKit);
    this.stage.set({ name: 'created', drive, mishap });
  }

  readonly enter = (): void => {
    const drive = this.#drive;
    if (drive) this.stage.set({ name: 'open', drive });
  };

  async unlock(passphrase: string): Promise<void> {
    this.stage.set({ name: 'passphrase', refusal: undefined, isChecking: true });
    await this.#try(passphrase);
  }

  readonly retry = (): Promise<void> => this.#try(undefined);

  /** Closes a passphrase vault in every tab, and keeps only its sealed kit. */
  readonly lock = (): void => {
    this.#locks.postMessage(this.#drive?.vault.id);
    this.#lockHere();
  };

  /** Goes to the welcome screen, and forgets nothing. */
  readonly chooseAnother = (): void => {
    this.#reset();
    clearAddress();
    this.stage.set({ name: 'welcome', isSecretRefused: false });
  };

  /** Closes the vault, and forgets its kit. */
  readonly leave = (): void => {
    forget('kit');
    this.chooseAnother();
  };

  readonly #look = (): void => this.#drive?.look();

  #lockHere(): void {
    const secret = this.#secret;
    this.#reset();
    this.#secret = secret;
    void this.retry();
  }

  #reset(): void {
    this.#drive?.close();
    this.#attempt.abort();
    this.#secret = '';
    this.#kit = this.#keepKitOn = this.nodes = undefined;
    this.stage.set({ name: 'opening' });
    forgetFolderAliases();
  }

  async #try(passphrase: string | undefined): Promise<void> {
    if (this.#drive) return;
    this.#attempt.abort();
    this.#attempt = new AbortController();
    const { signal } = this.#attempt;
    const stage = await this.#open(passphrase, signal).catch((error) =>
      stageAfter(error, passphrase !== undefined),
    );
    if (!signal.aborted) this.stage.set(stage);
    else if (stage.name === 'open') stage.drive.close();
  }

  async #open(passphrase: string | undefined, signal: AbortSignal): Promise<Stage> {
    const seal = this.#secret || this.#kit ? undefined : await this.#recall(passphrase, signal);
    const file = this.#secret ? await this.#askServer(this.#secret, signal) : this.#kit;
    if (!file) return { name: 'welcome', isSecretRefused: false };
    const platform = await this.#loadPlatform();
    let vault: Vault | undefined;
    try {
      vault = await openVault(platform, file, { passphrase, signal, onProblem: this.#look });
      signal.throwIfAborted();
      const keptKit = new KeptKit(platform, vault, this.#keepKitOn, seal);
      await keptKit.renew(seal ? undefined : passphrase);
      return { name: 'open', drive: new Drive(vault, platform.core.build, this.nodes, keptKit) };
    } catch (error) {
      await vault?.close();
      if (!seal || !isAboutPassphrase(error)) throw error;
      throw new StrewError('passphrase', OUTDATED_PASSPHRASE);
    }
  }

  /** Takes up the remembered kit, if any. Returns its seal, if it had one. */
  async #recall(passphrase: string | undefined, signal: AbortSignal): Promise<KitSeal | undefined> {
    const text = recall('kit');
    if (text === undefined) return undefined;
    let opened: { kit: string | Uint8Array; seal?: KitSeal } = { kit: text };
    if (isSealedKit(text)) {
      if (passphrase === undefined) throw new StrewError('passphrase', 'The vault is locked.');
      opened = await KitSeal.open(await this.#loadPlatform(), text, passphrase);
      signal.throwIfAborted();
    }
    this.#kit = parseProvidersFile(opened.kit);
    this.#keepKitOn = lifetimeOf('kit');
    return opened.seal;
  }

  async #loadPlatform(): Promise<Platform> {
    this.#platform ??= await createBrowserPlatform();
    return this.#platform;
  }

  async #askServer(secret: string, signal: AbortSignal): Promise<ProvidersFile> {
    const server = new TryOutServer(secret.trim());
    const state = await server.state();
    signal.throwIfAborted();
    this.nodes ??= new LocalNodes(server, state);
    this.nodes.running.set(state.running);
    return { providers: state.providers };
  }
}

function isAboutPassphrase(error: unknown): error is StrewError {
  return error instanceof StrewError && error.code === 'passphrase';
}

function stageAfter(error: unknown, hadPassphrase: boolean): Stage {
  if (error instanceof SecretRefusedError) return { name: 'welcome', isSecretRefused: true };
  if (!isAboutPassphrase(error)) return { name: 'failed', error };
  return {
    name: 'passphrase',
    refusal: hadPassphrase ? error.message : undefined,
    isChecking: false,
  };
}
