import type { CoreBuild, Vault } from '../../engine/index.ts';
import { VaultWatch } from '../drive/vault-watch.ts';
import type { LocalNodes } from '../providers/local-nodes.ts';
import type { KeptKit } from './kept-kit.ts';

/** What opening a vault yields, and what closing it ends. Screens get each part from its hook. */
export class OpenedVault {
  readonly vault: Vault;
  readonly keptKit: KeptKit;
  readonly build: CoreBuild;
  /** Only in try-out mode. */
  readonly nodes: LocalNodes | undefined;
  readonly watch: VaultWatch;
  readonly #closing = new AbortController();

  constructor(vault: Vault, keptKit: KeptKit, build: CoreBuild, nodes?: LocalNodes) {
    this.vault = vault;
    this.keptKit = keptKit;
    this.build = build;
    this.nodes = nodes;
    const { signal } = this.#closing;
    this.watch = new VaultWatch(vault, signal, () => void nodes?.refresh());
    this.watch.status.subscribe(() => keptKit.followPassphrase());
    const warnOfUnsavedKit = (event: Event): void => {
      if (keptKit.unsaved.get()) event.preventDefault();
    };
    addEventListener('beforeunload', warnOfUnsavedKit, { signal });
  }

  close(): void {
    this.#closing.abort();
    this.keptKit.close();
    void this.vault.close();
  }
}
