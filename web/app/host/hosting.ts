import {
  comparableAddress,
  messageOf,
  type ProvidersFile,
  StrewError,
  type Vault,
} from '../../engine/index.ts';
import type { HostStatus } from '../../host-protocol.ts';
import { HostServer, type HostTokens } from '../../platform/host.ts';
import type { StoredKit } from '../access/kit-storage.ts';
import { Store } from '../state/store.ts';

const NOT_FROM_HERE = 'Only its set-up link, on its own computer, may change that.';

/** What the page knows of the "strew serve" that serves it. */
export class Hosting {
  readonly server: HostServer;
  /** Undefined until it has been asked. */
  readonly status = new Store<HostStatus | { error: unknown } | undefined>(undefined);
  /** Why the host lacks this page's kit. */
  readonly kitRefusal = new Store<string | undefined>(undefined);
  /** Set once the providers of a file that names no vault have proved to hold none. */
  #holdsNoVault = false;
  /** For a providers file, which does not name its vault. */
  #openedVault: string | undefined;

  constructor(tokens: HostTokens) {
    this.server = new HostServer(tokens);
  }

  /** Whether this page may give it a vault. */
  get isVacant(): boolean {
    return this.server.maySetUp && (this.server.kit === undefined || this.#holdsNoVault);
  }

  serves(vault: string | undefined): boolean {
    return vault !== undefined && vault === (this.server.kit?.vault ?? this.#openedVault);
  }

  /** The host's kit, unless the browser's is of another vault, or may be the only newer one. */
  kitInsteadOf(stored: StoredKit | undefined, isLinkNew: boolean): ProvidersFile | undefined {
    const { kit } = this.server;
    const notes = stored?.notes;
    if (!stored) return kit;
    if (this.serves(notes?.vault)) return notes?.unsaved === 'changed' ? undefined : kit;
    return isLinkNew ? kit : undefined;
  }

  /** `isOwnKit`: the user chose or edited it. A vacant host takes any, as after the loss of its disk. */
  async noteOpened(vault: Vault, isOwnKit: boolean): Promise<void> {
    const kit = this.server.kit?.providers.map(comparableAddress).join();
    if (kit === vault.providerConfigs.map(comparableAddress).join()) {
      this.#openedVault = vault.id;
    }
    if (!isOwnKit || !this.server.maySetUp) return;
    const isSound = !vault.outdatedKit && vault.providers.every(({ fault }) => !fault);
    if (this.isVacant || (isSound && this.serves(vault.id))) await this.#offer(vault);
  }

  /** When the host's kit has not opened. Gives whether a vault can be set up instead. */
  noteFailure(error: unknown): boolean {
    const isNotFound = error instanceof StrewError && error.code === 'not-found';
    this.#holdsNoVault = isNotFound && this.server.kit?.vault === undefined;
    return this.isVacant;
  }

  /** Throws if the host does not take it. */
  async adopt(vault: Vault): Promise<void> {
    await this.server.replaceKit(vault.recoveryKit());
    this.#holdsNoVault = false;
  }

  /** After a change of providers. Never rejects: the change goes on, and a notice says what to do. */
  async passOnKit(vault: Vault): Promise<void> {
    if (!this.serves(vault.id)) return;
    if (this.server.maySetUp) await this.#offer(vault);
    else this.kitRefusal.set(NOT_FROM_HERE);
  }

  readonly refresh = async (looksAgain = false): Promise<void> => {
    this.status.set(await this.server.status(looksAgain).catch((error) => ({ error })));
  };

  async #offer(vault: Vault): Promise<void> {
    this.kitRefusal.set(await this.adopt(vault).then(() => undefined, messageOf));
  }
}
