import type { Entry, Link, LinkPlan, LinkProgress, Vault } from '../../engine/index.ts';
import { count } from '../../engine/index.ts';
import { type Progress, Transfer } from '../transfers/transfer.ts';
import { appAddress } from './app-address.ts';

export interface LinkRequest {
  entries: readonly Entry[];
  expires: string | undefined;
  password: string | undefined;
  /** Left out on a retry, when other providers may be the ones that answer. */
  plan: LinkPlan | undefined;
}

/** Making a link's copy, in the transfer panel, so that it can outlast its dialog. */
export class LinkTransfer extends Transfer {
  readonly direction = 'up';
  readonly title: string;
  link: (Link & { url: string }) | undefined;
  readonly #vault: Vault;
  readonly #request: LinkRequest;
  #progress: LinkProgress = { doneBytes: 0, totalBytes: 0 };

  constructor(vault: Vault, request: LinkRequest) {
    super();
    const { entries } = request;
    this.title = `Link to ${entries.length === 1 ? entries[0]?.name : count(entries.length, 'item')}`;
    this.#vault = vault;
    this.#request = request;
  }

  protected async perform(signal: AbortSignal): Promise<void> {
    const { entries, ...request } = this.#request;
    this.sample('running');
    const onProgress = (progress: LinkProgress): void => {
      this.#progress = progress;
    };
    const options = { app: appAddress(), ...request, signal, onProgress };
    this.link = await this.#vault.links.create(entries, options);
  }

  protected progress(): Progress {
    const { files: storedFiles = 0, survives } = this.link ?? {};
    return { ...this.#progress, providers: [], storedFiles, survives };
  }
}
