import {
  type FileEntry,
  getOrAdd,
  isWithin,
  type TrashItem,
  type Vault,
} from '../../web/engine/index.ts';
import type { FindFormer } from './local/obstacles.ts';

/**
 * Finds in the trash the versions that a path used to have and, `withCurrent`, those that it has
 * now. The trash is read on first use.
 */
export function formerFilesIn(vault: Vault, withCurrent: boolean, signal: AbortSignal): FindFormer {
  let items: Promise<TrashItem[]> | undefined;
  const contents = new Map<TrashItem, Promise<Map<string, FileEntry>>>();
  return async (path) => {
    items ??= vault.trash.list();
    const files = withCurrent ? [await vault.find(path)] : [];
    for (const item of (await items).filter((it) => isWithin(path, it.path)))
      files.push((await getOrAdd(contents, item, () => filesOf(vault, item))).get(path));
    return files
      .flatMap((file) => (file?.type === 'file' ? [file, ...file.earlier] : []))
      .map((it) => ({ size: it.size, link: it.link, read: () => vault.read(it, { signal }) }));
  };
}

/** By the paths that they had. */
async function filesOf(vault: Vault, { path, entry }: TrashItem): Promise<Map<string, FileEntry>> {
  const files = new Map<string, FileEntry>();
  for await (const it of entry.type === 'file' ? [entry] : vault.walk(entry)) {
    if (it.type === 'file') files.set(path + it.path.slice(entry.path.length), it);
  }
  return files;
}
