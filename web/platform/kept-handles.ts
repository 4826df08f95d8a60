// Handles of dropped files and folders, with which an upload resumes without being chosen again.
// Only Chromium gives them. A handle cannot be sealed, and shows its name to whoever has the disk.

import { deleteDB, type IDBPDatabase, openDB } from 'idb';
import { messageOf } from '../engine/errors.ts';
import type { Finding } from './picked-files.ts';

interface Handle extends FileSystemHandle {
  requestPermission(options: { mode: 'read' }): Promise<PermissionState>;
}

/** Each may need the user's permission again, so more are quicker chosen anew. */
const MOST_HANDLES = 100;
const TABLE = 'handles';
const nameOf = (vault: string): string => `strew-handles-${vault}`;

/** Call it before the drop handler first awaits. */
export async function takeHandles({ items }: DataTransfer): Promise<FileSystemHandle[]> {
  if (items.length > MOST_HANDLES) return [];
  type Item = DataTransferItem & { getAsFileSystemHandle?(): Promise<FileSystemHandle | null> };
  const asked = [...items].map((item: Item) => item.getAsFileSystemHandle?.().catch(() => null));
  return (await Promise.all(asked)).flatMap((handle) => handle ?? []);
}

/** One vault's, by upload. A browser that refuses to keep them only asks for the files again. */
export class KeptHandles {
  readonly #vault: string;

  constructor(vault: string) {
    this.#vault = vault;
  }

  async keep(upload: string, handles: readonly FileSystemHandle[]): Promise<void> {
    if (handles.length > 0) await this.#use((it) => it.put(TABLE, handles, upload));
  }

  async uploads(): Promise<string[]> {
    return (await this.#use((it) => it.getAllKeys(TABLE)))?.map(String) ?? [];
  }

  async forget(upload: string): Promise<void> {
    await this.#use((it) => it.delete(TABLE, upload));
  }

  async forgetAll(): Promise<void> {
    await deleteDB(nameOf(this.#vault)).catch(() => {});
  }

  /** Those that the user lets this page read. It may ask, so call it right after a click. */
  async permitted(upload: string): Promise<FileSystemHandle[]> {
    const permitted: FileSystemHandle[] = [];
    for (const handle of (await this.#use<Handle[]>((it) => it.get(TABLE, upload))) ?? []) {
      const answer = await handle.requestPermission({ mode: 'read' }).catch(() => 'denied');
      if (answer === 'granted') permitted.push(handle);
    }
    return permitted;
  }

  async #use<Result>(task: (it: IDBPDatabase) => Promise<Result>): Promise<Result | undefined> {
    try {
      const upgrade = (it: IDBPDatabase): void => void it.createObjectStore(TABLE);
      const database = await openDB(nameOf(this.#vault), 1, { upgrade });
      return await task(database).finally(() => database.close());
    } catch {
      return undefined;
    }
  }
}

/** Opens files by their paths. A handle's own listing would leave out many names without a word. */
export async function* reopen(
  handles: readonly FileSystemHandle[],
  paths: readonly string[],
): AsyncGenerator<Finding> {
  const tops = new Map(handles.map((handle) => [handle.name, handle]));
  for (const path of paths) {
    const [top = '', ...names] = path.split('/');
    let handle = tops.get(top);
    if (!handle) continue;
    try {
      for (const [depth, name] of names.entries()) {
        const folder = handle as FileSystemDirectoryHandle;
        const isLast = depth === names.length - 1;
        handle = await (isLast ? folder.getFileHandle(name) : folder.getDirectoryHandle(name));
      }
      yield { type: 'file', path, file: await (handle as FileSystemFileHandle).getFile() };
    } catch (error) {
      const isGone = error instanceof DOMException && error.name === 'NotFoundError';
      yield { type: 'unread', path, cause: isGone ? 'it is no longer there' : messageOf(error) };
    }
  }
}
