import { type FolderEntry, findAgain, listFolder, matchName, notFound } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { cleanPath, joinPath, splitPath } from '../format/index.ts';
import { alreadyThere } from './clash.ts';
import { Edit, type EditOptions, type EditParts } from './edit.ts';
import { refuseFile, spellFolder } from './move-plan.ts';

export function makeFolder(
  parts: EditParts,
  typed: string,
  options: EditOptions,
): Promise<FolderEntry> {
  const { catalog } = parts;
  return Edit.run(parts, options, async (edit) => {
    const { folder, name } = splitPath(cleanPath(typed));
    if (name === '') throw new StrewError('invalid', 'A folder needs a name.');
    const above = await spellFolder(catalog, folder, refuseFile);
    const existing = matchName(await listFolder(catalog, above), name);
    if (existing) throw alreadyThere(existing.type, existing.path);
    const path = joinPath(above, name);
    edit.addFolder({ path });
    await edit.flush();
    const made = await findAgain<FolderEntry>(catalog, { path, type: 'folder' });
    if (!made) throw notFound(path, ' Another device has just moved or deleted it.');
    return made;
  });
}
