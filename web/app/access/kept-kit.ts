import { createContext } from 'react';
import {
  KitSeal,
  type Platform,
  type ProvidersFile,
  parseProvidersFile,
  StrewError,
  UnfinishedChangeError,
  type Vault,
} from '../../engine/index.ts';
import { saveFromMemory } from '../../platform/saving/save.ts';
import { useProvided } from '../state/context.ts';
import type { Lifetime } from '../state/remembered.ts';
import { Store } from '../state/store.ts';
import { forgetKit, type KitNotes, readKit, type StoredKit, storeKit } from './kit-storage.ts';
import { type KitMessage, tellOtherTabs } from './tabs.ts';

/** How a vault was opened. */
export interface Opening {
  /** Without one nothing is kept, as in try-out mode. */
  lifetime: Lifetime | undefined;
  /** Made from the passphrase that opened the vault. */
  seal: KitSeal | undefined;
  /** Set if the kit came from the browser, and not from a file. */
  stored?: StoredKit | undefined;
  isNew?: boolean;
  /** Whether a provider was edited before the vault opened. */
  isEdited?: boolean;
  hasLostPassphrase?: boolean;
  /** Awaited when this tab has changed the kit. */
  onNewKit?: ((vault: Vault) => Promise<void> | undefined) | undefined;
}

/** The browser's copy of an open vault's recovery kit, sealed if the vault's passphrase is known. */
export class KeptKit {
  /** Why the user has still to save the kit as a file. */
  readonly unsaved = new Store<KitNotes['unsaved']>(undefined);
  /** What has happened to the passphrase, other than in this tab. */
  readonly passphraseNews = new Store<'changed' | 'removed' | undefined>(undefined);
  readonly #platform: Platform;
  readonly #vault: Vault;
  readonly #isKept: boolean;
  readonly #onNewKit: Opening['onNewKit'];
  /** Sealing takes a moment, and an earlier kit must not be stored over a later one. */
  #storing: Promise<void> = Promise.resolve();
  #seal: KitSeal | undefined;
  /** Of the passphrase that `#seal` was made from. */
  #passphraseId: string | undefined;
  /** What this tab last read or stored. */
  #text: string | undefined;
  /** Changes that this tab is applying. While there are any, the user gets no notice of one. */
  #passphraseChanges = 0;
  #isClosed = false;

  static async keep(platform: Platform, vault: Vault, opening: Opening): Promise<KeptKit> {
    const kept = new KeptKit(platform, vault, opening);
    await kept.#store(opening.lifetime === 'device' && !opening.stored);
    kept.#announce(false);
    kept.followPassphrase();
    return kept;
  }

  private constructor(platform: Platform, vault: Vault, opening: Opening) {
    this.#platform = platform;
    this.#vault = vault;
    this.#isKept = opening.lifetime !== undefined;
    this.#onNewKit = opening.onNewKit;
    this.#seal = opening.seal;
    this.#passphraseId = vault.passphraseIds.typed;
    this.#text = opening.stored?.text;
    const notes = (opening.stored ?? readKit('device'))?.notes;
    // A current kit that was opened from a file has evidently been saved.
    const mayBeUnsaved = notes?.vault === vault.id && (opening.stored || vault.outdatedKit);
    if (opening.isNew) this.unsaved.set('created');
    else if (opening.isEdited) this.unsaved.set('changed');
    else if (mayBeUnsaved) this.unsaved.set(notes.unsaved);
    if (opening.hasLostPassphrase) this.passphraseNews.set('removed');
  }

  /** Gives the user the kit as a file. */
  readonly save = (): void => {
    saveFromMemory('strew-recovery-kit.json', [this.#vault.recoveryKit()]);
    if (!this.#vault.outdatedKit?.lacks) void this.#update(undefined);
  };

  /** Call it when this tab has changed the providers. */
  readonly renew = async (): Promise<void> => {
    await this.#update('changed');
    await this.#onNewKit?.(this.#vault);
  };

  /** Goes on with a newer kit that the user has. */
  async adopt(file: ProvidersFile): Promise<void> {
    await this.#vault.adoptKit(file);
    await this.#update(undefined);
    await this.#onNewKit?.(this.#vault);
  }

  async changePassphrase(passphrase: string | undefined, signal: AbortSignal): Promise<void> {
    this.#passphraseChanges += 1;
    try {
      await this.#vault.changePassphrase(passphrase, { signal });
      await this.#reseal(passphrase);
    } catch (error) {
      const isInForce = error instanceof UnfinishedChangeError && error.holds === 'new';
      if (isInForce) await this.#reseal(passphrase);
      throw error;
    } finally {
      this.#passphraseChanges -= 1;
      this.followPassphrase();
    }
  }

  /** Takes the passphrase that was set elsewhere. Throws if this is not it. */
  async confirmPassphrase(passphrase: string): Promise<void> {
    await this.#vault.confirmPassphrase(passphrase);
    await this.#reseal(passphrase);
  }

  /** Call it whenever the vault may have changed. */
  followPassphrase(): void {
    const { current } = this.#vault.passphraseIds;
    if (!this.#isKept || this.#passphraseChanges > 0 || current === this.#passphraseId) return;
    const news = current === undefined ? 'removed' : 'changed';
    // The kit must not stay behind a passphrase that its owner is now free to forget.
    if (news === 'removed') this.#seal = this.#passphraseId = undefined;
    else if (this.passphraseNews.get() === news) return;
    this.passphraseNews.set(news);
    void this.#store();
  }

  /** Applies another tab's message. A tab with another vault may have replaced the device's kit. */
  async hear({ vault, kit, seal, saving }: KitMessage): Promise<void> {
    if (!this.#isKept) return;
    const before = this.#seal;
    let isOlder = false;
    if (vault === this.#vault.id) {
      if (saving) this.unsaved.set(saving.unsaved);
      if (kit !== undefined && kit !== this.#vault.recoveryKit()) {
        await this.#vault.adoptKit(parseProvidersFile(kit)).catch((error) => {
          // The other tab's kit was no newer than this one.
          if (!(error instanceof StrewError)) throw error;
          isOlder = true;
        });
      }
      if (seal && seal.passphraseId !== this.#passphraseId) await this.#takeSeal(seal);
    }
    const isOnDevice = readKit('device')?.notes?.vault === this.#vault.id;
    // Otherwise the other tab has just stored on the device what this one would.
    if (!isOnDevice || kit === undefined || isOlder || this.#seal !== before) await this.#store();
  }

  close(): void {
    this.#isClosed = true;
  }

  async #takeSeal({ key, stretching, passphraseId }: KitMessage['seal'] & {}): Promise<void> {
    this.#passphraseChanges += 1;
    try {
      await this.#vault.refresh();
      if (passphraseId !== this.#vault.passphraseIds.current) return;
      this.#seal = new KitSeal(key, stretching);
      this.#passphraseId = passphraseId;
      this.passphraseNews.set(undefined);
    } finally {
      this.#passphraseChanges -= 1;
      this.followPassphrase();
    }
  }

  async #reseal(passphrase: string | undefined): Promise<void> {
    if (!this.#isKept) return;
    const { typed } = this.#vault.passphraseIds;
    this.#seal =
      passphrase === undefined ? undefined : await KitSeal.create(this.#platform, passphrase);
    this.#passphraseId = typed;
    this.passphraseNews.set(undefined);
    await this.#store();
    this.#announce(false);
  }

  async #update(unsaved: KitNotes['unsaved']): Promise<void> {
    this.unsaved.set(unsaved);
    await this.#store();
    this.#announce(true);
  }

  #announce(tellsOfSaving: boolean): void {
    if (!this.#isKept || this.#isClosed) return;
    const [vault, seal] = [this.#vault, this.#seal];
    tellOtherTabs({
      type: 'kit',
      vault: vault.id,
      kit: vault.outdatedKit ? undefined : vault.recoveryKit(),
      seal: seal && {
        key: seal.key,
        stretching: seal.stretching,
        passphraseId: this.#passphraseId,
      },
      saving: tellsOfSaving ? { unsaved: this.unsaved.get() } : undefined,
    });
  }

  /** Stores for the device if that has this vault's kit or `claimsDevice`, and else for the tab. */
  #store(claimsDevice = false): Promise<void> {
    const stored = this.#storing.then(async () => {
      if (!this.#isKept) return;
      const vault = this.#vault;
      const kit = vault.recoveryKit();
      const text = (await this.#seal?.seal(kit)) ?? kit;
      if (this.#isClosed) return;
      const device = readKit('device');
      const isOurs = device && (device.notes?.vault === vault.id || device.text === this.#text);
      // What another tab stored may be the only copy of the newest kit.
      if (isOurs && device.text !== this.#text && vault.outdatedKit) return;
      const isPassphraseChanged = this.passphraseNews.get() === 'changed';
      const notes = { vault: vault.id, unsaved: this.unsaved.get(), isPassphraseChanged };
      const lifetime = isOurs || claimsDevice ? 'device' : 'tab';
      storeKit({ text, lifetime, notes });
      if (lifetime === 'device' && readKit('device')?.text === text) forgetKit('tab');
      this.#text = text;
    });
    this.#storing = stored.catch(() => {});
    return stored;
  }
}

export const KeptKitContext = createContext<KeptKit | undefined>(undefined);
export const useKeptKit = (): KeptKit => useProvided(KeptKitContext);
