import type { Coding } from '../../schemes/registry.ts';
import { abortScope } from '../../util/abort.ts';
import { Budget } from '../../util/budget.ts';
import type { Entry, FolderEntry } from '../catalog/entries.ts';
import { TOP } from '../catalog/tree.ts';
import { repairLinks, verifyLinks } from '../links/link-upkeep.ts';
import { Run, type UpkeepOptions, type UpkeepParts } from './parts.ts';
import { changePassphrase } from './passphrase-change.ts';
import {
  type ChangeOptions,
  type ChangeReport,
  ProviderChange,
  type ProviderWish,
} from './provider-changes.ts';
import { type RepairOptions, type RepairReport, repair } from './repair.ts';
import { type VerifyOptions, type VerifyReport, verify } from './verify.ts';

/** What upkeep reads of the vault as any user of it would. */
export interface VaultView {
  readonly coding: Coding;
  walk(folder: FolderEntry): AsyncIterable<Entry>;
}

/** Verifying, repairing and changing one open vault, one at a time. `Vault` says what each does. */
export class Upkeep {
  readonly #parts: UpkeepParts;
  readonly #view: VaultView;
  readonly #turns = new Budget(1);

  constructor(parts: UpkeepParts, view: VaultView) {
    this.#parts = parts;
    this.#view = view;
  }

  verify(options: VerifyOptions): Promise<VerifyReport> {
    return this.#inTurn(options, async (run) => {
      const report = await verify(this.#parts, run, () => this.#view.walk(TOP), options);
      return verifyLinks(this.#parts, run, report);
    });
  }

  repair(options: RepairOptions): Promise<RepairReport> {
    return this.#inTurn(options, async (run) => {
      const { quick = false } = options;
      return repairLinks(this.#parts, run, quick, await repair(this.#parts, run, quick));
    });
  }

  changeProviders(change: ProviderWish, options: ChangeOptions): Promise<ChangeReport> {
    return this.#inTurn(options, (run) =>
      new ProviderChange(this.#parts, run, options.keepKit).make(change, () => this.#view.coding),
    );
  }

  changePassphrase(passphrase: string | undefined, options: UpkeepOptions): Promise<void> {
    return this.#inTurn(options, (run) => changePassphrase(this.#parts, run, passphrase));
  }

  async #inTurn<Result>(
    options: UpkeepOptions,
    task: (run: Run) => Promise<Result>,
  ): Promise<Result> {
    const { signal, abort } = abortScope(this.#parts.session.signal, options.signal);
    try {
      return await this.#turns.run(1, signal, () => task(new Run(signal, options.onProgress)));
    } finally {
      abort();
      this.#parts.context.trim();
    }
  }
}
