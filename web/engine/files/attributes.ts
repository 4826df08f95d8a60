import {
  type FileEntry,
  findAgain,
  latestNow,
  type Version,
  versionsOf,
} from '../catalog/index.ts';
import { type FileMeta, metaOf, storableMetaOf } from '../format/index.ts';
import { at } from '../util/index.ts';
import { Edit, type EditParts } from './edit.ts';
import { movingToTop, rivalOf } from './version-order.ts';

/**
 * Adds versions that differ only in their attributes, and sends no data. It leaves out a file that another
 * device has changed or removed meanwhile, and gives the new versions of the others.
 */
export function changeAttributes(
  parts: EditParts,
  changes: ReadonlyMap<FileEntry, FileMeta>,
  signal: AbortSignal,
): Promise<Map<FileEntry, Version>> {
  const { catalog } = parts;
  return Edit.run(parts, { signal, kind: 'stored' }, async (edit) => {
    const changed = new Map<FileEntry, Version>();
    for (const [file, meta] of changes) {
      if ((await findAgain<FileEntry>(catalog, file))?.id !== file.id) continue;
      const stored = latestNow(catalog.providerSet);
      const version = { ...withMeta(at(versionsOf(file), 0), meta), stored, placed: undefined };
      // The earlier version stays, since other devices know the file by it.
      edit.copy(file.path, file.path, version);
      changed.set(file, version);
      await edit.step();
    }
    await edit.flush();
    const doubtful = new Set(edit.doubtful);
    const overtaken = new Map<string, Version>();
    for (const [file, version] of changed) {
      const now = await findAgain<FileEntry>(catalog, file);
      const rival = now && rivalOf({ ...file, ...version }, now);
      if (rival && rival.id !== now.id) overtaken.set(file.path, rival);
      if (!now || rival || doubtful.has(file.path)) changed.delete(file);
    }
    if (overtaken.size > 0) await catalog.commit(movingToTop(overtaken), { signal });
    return changed;
  });
}

/** Fields that a later Strew has stored stay. */
function withMeta(version: Version, meta: FileMeta): Version {
  const cleared = Object.keys(metaOf(version)).map((name) => [name, undefined]);
  return { ...version, ...Object.fromEntries(cleared), ...storableMetaOf(meta) };
}
