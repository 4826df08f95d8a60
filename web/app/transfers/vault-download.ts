import {
  type ByteRange,
  type Bytes,
  type Entry,
  type FileEntry,
  inStorageOrder,
  metaOf,
  pieceCount,
  piecesNeeded,
  type ReadMode,
  StageClock,
  splitPath,
  timeSlices,
  type Vault,
} from '../../engine/index.ts';
import type { Archive, ReadableFile } from '../../platform/readable-file.ts';
import type { Download, Traffic } from './downloads.ts';

/** The vault as it is, or as it was. */
export type Tree = Pick<Vault, 'walk' | 'read' | 'readAll'>;

/** One file as it is, or any other selection as a ZIP. A browser cannot save a bare link. */
export class VaultDownload implements Download {
  readonly name: string;
  readonly size: number | undefined;
  readonly #vault: Vault;
  readonly #tree: Tree;
  readonly #entries: readonly Entry[];
  readonly #loneFile: FileEntry | undefined;
  readonly #mode: ReadMode;
  readonly #received = new Map<string, number>();
  readonly #clock = new StageClock();
  #arrivedBytes = 0;

  constructor(vault: Vault, tree: Tree, entries: readonly Entry[], mode: ReadMode) {
    const lone = entries.length === 1 ? entries[0] : undefined;
    this.#loneFile = lone?.type === 'file' && lone.link === undefined ? lone : undefined;
    const stem = lone?.name || splitPath(sharedFolderOf(entries)).name || 'Strew';
    this.name = this.#loneFile?.name ?? `${stem.replace(/\.zip$/i, '')}.zip`;
    this.size = this.#loneFile?.size;
    this.#vault = vault;
    this.#tree = tree;
    this.#entries = entries;
    this.#mode = mode;
  }

  async open(signal: AbortSignal): Promise<ReadableFile | Archive> {
    const { name } = this;
    const file = this.#loneFile;
    if (file) return { name, size: file.size, read: (...args) => this.#read([file], ...args) };
    const found = await this.#findAll(signal);
    const shared = sharedFolderOf(this.#entries);
    const pathOf = ({ path }: Entry): string => (shared ? path.slice(shared.length + 1) : path);
    const folders = found.filter(({ type, path }) => type === 'folder' && path !== '');
    const files = inStorageOrder(found.filter((entry) => entry.type === 'file'));
    return {
      name,
      folders: folders.map((it) => ({ path: pathOf(it), ...metaOf(it) })),
      files: files.map((it) => ({ path: pathOf(it), ...metaOf(it), size: it.size })),
      read: (...args) => this.#read(files, ...args),
    };
  }

  traffic(): Traffic {
    const providers = this.#vault.providers.map(({ label }) => ({
      label,
      bytes: this.#received.get(label) ?? 0,
    }));
    return { providers, limit: this.#clock.limit, arrivedBytes: this.#arrivedBytes };
  }

  /** Each entry once, although search results can hold both a folder and what is in it. */
  async #findAll(signal: AbortSignal): Promise<Entry[]> {
    const found = new Map<string, Entry>();
    const breathe = timeSlices();
    for (const top of this.#entries) {
      found.set(`${top.type} ${top.path}`, top);
      for await (const entry of top.type === 'folder' ? this.#tree.walk(top) : []) {
        signal.throwIfAborted();
        found.set(`${entry.type} ${entry.path}`, entry);
        await breathe();
      }
    }
    return [...found.values()];
  }

  async *#read(files: FileEntry[], range: ByteRange, signal: AbortSignal): AsyncGenerator<Bytes> {
    let end = 0;
    const first = files.find(({ size }) => {
      end += size;
      return end > range.offset;
    });
    if (!first) return;
    const coding = (await this.#vault.codingOf(first)) ?? this.#vault.coding;
    const packsRead = this.#mode === 'greedy' ? pieceCount(coding) : piecesNeeded(coding);
    this.#arrivedBytes = range.offset;
    const onReceived = (label: string, bytes: number): void => {
      this.#received.set(label, (this.#received.get(label) ?? 0) + bytes);
      this.#arrivedBytes += (bytes * coding.k) / packsRead;
    };
    const options = {
      mode: this.#mode,
      signal,
      onReceived,
      clock: this.#clock,
      reuseBuffers: true,
    };
    yield* this.#tree.readAll(files, { ...options, range });
    if (range.offset + range.length < files.reduce((sum, it) => sum + it.size, 0)) return;
    await this.#vault.ancestry.rememberFetched(files);
  }
}

/** The deepest folder that holds them all. Paths in the ZIP start there. */
function sharedFolderOf(entries: readonly Entry[]): string {
  let shared = entries[0]?.path.split('/').slice(0, -1) ?? [];
  for (const { path } of entries) {
    const names = path.split('/').slice(0, -1);
    const differs = shared.findIndex((name, depth) => name !== names[depth]);
    if (differs >= 0) shared = shared.slice(0, differs);
  }
  return shared.join('/');
}
