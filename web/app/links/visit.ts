import type { SharedFile, SharedFiles } from '../../engine/index.ts';
import { joinPath, mayLeadOutside, openLink, StrewError } from '../../engine/index.ts';
import { createBrowserPlatform } from '../../platform/platform.ts';
import type { ReadableFile } from '../../platform/readable-file.ts';
import { Store } from '../state/store.ts';
import { DownloadTransfer } from '../transfers/download-transfer.ts';
import { type Download, fileDownload, zipDownload } from '../transfers/downloads.ts';
import { Transfers } from '../transfers/transfers.ts';

export type VisitStage =
  | { name: 'opening' }
  | { name: 'locked'; isChecking: boolean; refusal?: string }
  | { name: 'open'; shared: SharedFiles }
  | { name: 'failed'; error: unknown };

/** One link, open in this tab. Nothing of it is kept on the device. */
export class Visit {
  readonly stage = new Store<VisitStage>({ name: 'opening' });
  readonly transfers = new Transfers();
  readonly #url: string;
  readonly #closing = new AbortController();
  readonly #readables = new WeakMap<SharedFile, ReadableFile>();

  constructor(url: string) {
    this.#url = url;
  }

  async open(password?: string): Promise<void> {
    const { signal } = this.#closing;
    this.stage.set(
      password === undefined ? { name: 'opening' } : { name: 'locked', isChecking: true },
    );
    try {
      const shared = await openLink(await createBrowserPlatform(), this.#url, { password, signal });
      signal.addEventListener('abort', shared.close);
      this.stage.set({ name: 'open', shared });
    } catch (error) {
      if (error instanceof StrewError && error.code === 'passphrase') {
        this.stage.set({ name: 'locked', isChecking: false, refusal: password && error.message });
      } else {
        this.stage.set({ name: 'failed', error });
      }
    }
  }

  /** The same object each time, since a new one restarts a preview. */
  readable(shared: SharedFiles, file: SharedFile): ReadableFile {
    const readable = this.#readables.get(file) ?? {
      name: file.name,
      size: file.size,
      link: file.link,
      read: (range, signal) => shared.read([file], { range, signal, reuseBuffers: true }),
    };
    this.#readables.set(file, readable);
    return readable;
  }

  downloadFile(shared: SharedFiles, file: SharedFile): void {
    this.#start(fileDownload(this.readable(shared, file)));
  }

  /** As a ZIP that holds the folder itself, and no symbolic link that may lead out of it. */
  downloadFolder(
    shared: SharedFiles,
    folder: { name: string; path: string; modified: number },
  ): void {
    const start = folder.path === '' ? 0 : folder.path.length + 1;
    const entries = shared.below(folder.path);
    const isSafe = ({ path, link }: SharedFile): boolean =>
      link === undefined || !mayLeadOutside(path.slice(start), link);
    const files = entries.filter((entry) => entry.type === 'file').filter(isSafe);
    const moved = <Item extends { path: string }>(item: Item): Item => ({
      ...item,
      path: joinPath(folder.name, item.path.slice(start)),
    });
    const folders = entries.filter((entry) => entry.type === 'folder').map(moved);
    this.#start(
      zipDownload({
        name: `${folder.name}.zip`,
        folders: [{ path: folder.name, modified: folder.modified }, ...folders],
        files: files.map(moved),
        read: (range, signal) => shared.read(files, { range, signal, reuseBuffers: true }),
      }),
    );
  }

  close(): void {
    this.transfers.cancelAll();
    this.#closing.abort();
  }

  #start(download: Download): void {
    this.transfers.start(() => new DownloadTransfer(download));
  }
}
