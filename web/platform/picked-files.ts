import { messageOf } from '../engine/errors.ts';
import { joinPath } from '../engine/format/index.ts';
import type { Source } from '../engine/transfer/index.ts';
import type { Skipped } from '../engine/upload/index.ts';
import { nextTask } from '../engine/util/index.ts';
import { fileSource } from './file-source.ts';

/** Each entry costs a round trip to the browser's own process. */
const FILES_OPENED_AT_ONCE = 32;

/** Files and folders that the user has handed over, with folders not yet looked into. */
export type Picked = File | FileSystemEntry;

export interface Found {
  sources: Source[];
  unreadable: Skipped[];
}

/** Call it before the drop handler first awaits: after that the browser empties the list. */
export function takeDropped({ items }: DataTransfer): Picked[] {
  return [...items].flatMap<Picked>((item) => {
    const entry = item.webkitGetAsEntry();
    return (entry?.isDirectory ? entry : (item.getAsFile() ?? entry)) ?? [];
  });
}

/** Adds all that `picked` holds to `found`, as it would lie in the vault's `folder`. */
export async function findSources(
  picked: readonly Picked[],
  folder: string,
  found: Found,
  signal: AbortSignal,
): Promise<void> {
  const addFile = (path: string, file: File): void => {
    found.sources.push(fileSource(path, file));
  };
  const folders: FileSystemDirectoryEntry[] = [];
  const add = async (item: Picked): Promise<void> => {
    if (item instanceof File) {
      addFile(joinPath(folder, item.webkitRelativePath || item.name), item);
    } else if (item.isDirectory) {
      folders.push(item as FileSystemDirectoryEntry);
    } else {
      const path = joinPath(folder, item.name);
      await openFile(item as FileSystemFileEntry).then(
        (file) => addFile(path, file),
        (error) => found.unreadable.push({ path, cause: messageOf(error) }),
      );
    }
  };
  for (let start = 0; start < picked.length; start += FILES_OPENED_AT_ONCE) {
    signal.throwIfAborted();
    await Promise.all(picked.slice(start, start + FILES_OPENED_AT_ONCE).map(add));
    // Chromium runs answers that keep coming as one task: seconds long, for 10,000 files.
    await nextTask();
  }
  for (const entry of folders) {
    const path = joinPath(folder, entry.name);
    const children = await childrenOf(entry, signal).catch((error) => {
      signal.throwIfAborted();
      found.unreadable.push({ path, cause: messageOf(error) });
    });
    if (!children) continue;
    if (children.length === 0) found.sources.push({ type: 'folder', path });
    await findSources(children, path, found, signal);
  }
}

function openFile(entry: FileSystemFileEntry): Promise<File> {
  return new Promise((resolve, reject) => entry.file(resolve, reject));
}

/** Chromium gives 100 entries a call, and only an empty batch means the end. */
async function childrenOf(
  folder: FileSystemDirectoryEntry,
  signal: AbortSignal,
): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const batches: FileSystemEntry[][] = [];
  do {
    signal.throwIfAborted();
    batches.push(await new Promise((resolve, reject) => reader.readEntries(resolve, reject)));
  } while (batches.at(-1)?.length);
  return batches.flat();
}
