import { storableMetaOf } from '../format/index.ts';
import { byPosition, type Changes, type FolderStatement } from './changes.ts';
import { attributesOf } from './entries.ts';
import { foldersOf } from './record-rows.ts';
import { type FolderRow, KEYS } from './rows.ts';
import type { View } from './view.ts';

/**
 * A record that states a folder cancels the statements before it, so that they do not pile up, and
 * keeps what the last of them said.
 */
export async function restatingFolders(
  view: View,
  changes: Changes,
): Promise<Pick<Changes, 'folders' | 'removals'>> {
  const folders: FolderStatement[] = [];
  const removals = [...changes.removals];
  for (const stated of foldersOf(changes)) {
    const { path, origin } = stated;
    const rows = await view.rows<FolderRow>(KEYS.entry(path, 'folder'));
    const last = rows.sort(byPosition).at(-1);
    const attributes = {
      ...attributesOf(last),
      ...attributesOf(stated),
      ...storableMetaOf(stated),
    };
    folders.push({ ...attributes, path, origin: origin ?? last?.origin });
    if (last) removals.push({ path, type: 'folder', records: rows.map(({ hash }) => hash) });
  }
  return { folders, removals };
}
