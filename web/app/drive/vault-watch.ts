import type { Vault } from '../../engine/index.ts';
import { pollWhileInUse } from '../state/polling.ts';
import { Store } from '../state/store.ts';

const REFRESH_MS = 10_000;
/** An upload can change the vault faster than the page can load its lists again. */
const PUBLISH_GAP_MS = 100;

export interface VaultStatus
  extends Pick<
    Vault,
    'providers' | 'readOnly' | 'outdatedKit' | 'problems' | 'rollback' | 'coding' | 'keyless'
  > {
  refreshError: unknown;
}

/** Keeps the page current: it asks for other devices' changes, and passes on the vault's events. */
export class VaultWatch {
  /** Replaced after every change to the vault, so it also says when to load anything else again. */
  readonly status: Store<VaultStatus>;
  /** Aborts when the vault is closed. */
  readonly closing: AbortSignal;
  readonly #vault: Vault;
  #refreshes = 0;
  #refreshError: unknown;
  #publishedAt = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** `onPoll` is called whenever the watch refreshes by itself. */
  constructor(vault: Vault, closing: AbortSignal, onPoll: () => void) {
    this.#vault = vault;
    this.closing = closing;
    this.status = new Store(this.#readStatus());
    const unsubscribe = vault.subscribe(() => this.#publishSoon());
    const poll = (): void => {
      if (this.#refreshes > 0) return;
      void this.refresh();
      onPoll();
    };
    pollWhileInUse(poll, REFRESH_MS, closing);
    closing.addEventListener('abort', unsubscribe);
  }

  /** Never rejects: a failure is in the status. */
  readonly refresh = async (): Promise<void> => {
    this.#refreshes += 1;
    const error = await this.#vault.refresh().catch((failure) => failure);
    this.#refreshes -= 1;
    if (String(error) !== String(this.#refreshError)) this.#publishSoon();
    this.#refreshError = error;
    // This lists the packs, and so finds lost ones. The screens that show the figure show its error.
    this.#vault.survival().catch(() => {});
  };

  /** Has every part of the page load again what it shows, even if nothing has changed. */
  readonly reload = async (): Promise<void> => {
    await this.refresh();
    this.#publish();
  };

  #publishSoon(): void {
    const delay = this.#publishedAt + PUBLISH_GAP_MS - performance.now();
    this.#timer ??= setTimeout(() => this.#publish(), Math.max(0, delay));
  }

  #publish(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#publishedAt = performance.now();
    if (!this.closing.aborted) this.status.set(this.#readStatus());
  }

  #readStatus(): VaultStatus {
    const { providers, readOnly, outdatedKit, rollback, coding, keyless } = this.#vault;
    // The rollback has a notice of its own.
    const problems = this.#vault.problems.filter(({ message }) => message !== rollback?.message);
    const refreshError = this.#refreshError;
    return { providers, readOnly, outdatedKit, problems, rollback, coding, keyless, refreshError };
  }
}
