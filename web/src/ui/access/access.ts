import { createBrowserPlatform } from '../../browser/platform.ts';
import { SecretRefusedError, TryOutServer } from '../../browser/try-out.ts';
import {
  openVault,
  type Platform,
  type ProvidersFile,
  parseProvidersFile,
  StrewError,
} from '../../engine/index.ts';
import { Drive } from '../drive/drive.ts';
import { LocalNodes } from '../providers/local-nodes.ts';
import { forget, recall, remember } from '../state/remembered.ts';
import { Store } from '../state/store.ts';

export type Stage =
  | { name: 'opening' }
  | { name: 'welcome'; isSecretRefused: boolean }
  | { name: 'passphrase'; refusal: string | undefined; isChecking: boolean }
  | { name: 'failed'; error: unknown }
  | { name: 'open'; drive: Drive };

/** The way into a vault: by the try-out link's secret, or by a recovery kit. */
export class Access {
  readonly stage = new Store<Stage>({ name: 'opening' });
  /** Only in try-out mode. */
  nodes: LocalNodes | undefined;
  #secret: string | undefined;
  #kit: ProvidersFile | undefined;
  #keepKitOn: 'tab' | 'device' | undefined;
  #platform: Platform | undefined;
  #attempt = new AbortController();

  /** Starts afresh, unless this is the secret in use. Without one, a remembered kit is tried. */
  follow(secret: string): void {
    if (secret === this.#secret) return;
    this.#reset();
    this.#secret = secret;
    void this.retry();
  }

  /** Throws at once if this is no providers file. */
  openKit(bytes: Uint8Array, keepOn: 'tab' | 'device'): void {
    const kit = parseProvidersFile(bytes);
    this.#reset();
    this.#kit = kit;
    this.#keepKitOn = keepOn;
    // Or a reload would go back to the link that did not work.
    history.replaceState(null, '', location.pathname);
    void this.retry();
  }

  async unlock(passphrase: string): Promise<void> {
    this.stage.set({ name: 'passphrase', refusal: undefined, isChecking: true });
    await this.#try(passphrase);
  }

  readonly retry = (): Promise<void> => this.#try(undefined);

  /** Closes the vault, and forgets its kit. */
  readonly leave = (): void => {
    forget('kit');
    history.replaceState(null, '', location.pathname);
    this.#reset();
    void this.retry();
  };

  #reset(): void {
    const stage = this.stage.get();
    if (stage.name === 'open') stage.drive.close();
    this.#attempt.abort();
    this.#secret = '';
    this.#kit = this.#keepKitOn = this.nodes = undefined;
    this.stage.set({ name: 'opening' });
  }

  async #try(passphrase: string | undefined): Promise<void> {
    if (this.stage.get().name === 'open') return;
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
    const file = this.#secret
      ? await this.#askServer(this.#secret, signal)
      : (this.#kit ?? recallKit());
    if (!file) return { name: 'welcome', isSecretRefused: false };
    this.#platform ??= await createBrowserPlatform();
    let drive: Drive | undefined;
    const onProblem = (): void => drive?.look();
    const vault = await openVault(this.#platform, file, { passphrase, signal, onProblem });
    if (this.#keepKitOn) remember('kit', vault.recoveryKit(), this.#keepKitOn);
    drive = new Drive(vault, this.#platform.core.build, this.nodes);
    return { name: 'open', drive };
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

function recallKit(): ProvidersFile | undefined {
  const text = recall('kit');
  return text === undefined ? undefined : parseProvidersFile(text);
}

function stageAfter(error: unknown, hadPassphrase: boolean): Stage {
  if (error instanceof SecretRefusedError) return { name: 'welcome', isSecretRefused: true };
  if (error instanceof StrewError && error.code === 'passphrase') {
    const refusal = hadPassphrase ? error.message : undefined;
    return { name: 'passphrase', refusal, isChecking: false };
  }
  return { name: 'failed', error };
}
