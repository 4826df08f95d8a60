import {
  type FileEntry,
  getOrAdd,
  isWithin,
  type TrashItem,
  type Vault,
} from '../../web/engine/index.ts';
import type { FindFormer, FormerFile } from './local/obstacles.ts';

/** Finds in the trash the versions that a path used to have. The trash is read on first use. */
export function formerFilesIn(vault: Vault, signal: AbortSignal): FindFormer {
  let items: Promise<TrashItem[]> | undefined;
  const contents = new Map<TrashItem, Promise<Map<string, FileEntry>>>();
  return async (path) => {
    items ??= vault.trash.list();
    const found: FormerFile[] = [];
    for (const item of (await items).filter((it) => isWithin(path, it.path))) {
      const file = (await getOrAdd(contents, item, () => filesOf(vault, item))).get(path);
      for (const version of file ? [file, ...file.earlier] : []) {
        const { size, link } = version;
        found.push({ size, link, read: () => vault.read(version, { signal }) });
      }
    }
    return found;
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
