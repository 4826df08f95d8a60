import type { GcOptions, GcProgress, GcReport, Vault } from '../../engine/index.ts';
import { useVault } from '../drive/use-vault.ts';
import { Store } from '../state/store.ts';
import { useLasting } from '../state/use-lasting.ts';

export type CollectionState =
  | { phase: 'idle' }
  | { phase: 'running'; progress: GcProgress | undefined }
  | { phase: 'done' | 'cancelled'; report: GcReport | undefined }
  | { phase: 'failed'; error: unknown };

export type AcceptedLoss = Pick<GcOptions, 'acceptLoss' | 'giveUp' | 'now'>;

/** The vault's garbage collection. It goes on while the user looks at another page. */
export class Collection {
  readonly state = new Store<CollectionState>({ phase: 'idle' });
  readonly #vault: Vault;
  #cancelling = new AbortController();

  constructor(vault: Vault) {
    this.#vault = vault;
  }

  readonly start = async (accepted: AcceptedLoss = {}): Promise<void> => {
    this.#cancelling = new AbortController();
    const { signal } = this.#cancelling;
    let latest: GcProgress | undefined;
    let isRunning = true;
    const onProgress = (progress: GcProgress): void => {
      latest = progress;
      if (isRunning) this.state.set({ phase: 'running', progress });
    };
    this.state.set({ phase: 'running', progress: undefined });
    const outcome = await this.#vault.gc({ ...accepted, signal, onProgress }).then(
      (report): CollectionState => ({ phase: 'done', report }),
      (error): CollectionState =>
        signal.aborted ? { phase: 'cancelled', report: latest } : { phase: 'failed', error },
    );
    isRunning = false;
    this.state.set(outcome);
  };

  readonly cancel = (): void => this.#cancelling.abort();
}

export function useCollection(): Collection {
  return useLasting(Collection, useVault());
}
