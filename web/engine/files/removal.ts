import type { Catalog, Entry, Removal } from '../catalog/index.ts';
import { walkFolder } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { Edit, type EditOptions, type EditParts } from './edit.ts';

/** Removes what this device sees of the entries now, and no more. Gives the number of files. */
export async function removeEntries(
  parts: EditParts,
  entries: readonly Entry[],
  options: EditOptions,
): Promise<number> {
  if (entries.some(({ path }) => path === '')) {
    throw new StrewError('invalid', 'The top folder cannot be removed.');
  }
  const removals = await parts.session.run(options.signal, (it) =>
    removalsOf(parts.catalog, entries, it),
  );
  await Edit.run(parts, options, async (edit) => {
    edit.total = removals.length;
    for (const removal of removals) {
      edit.remove(removal);
      await edit.step();
    }
  });
  return removals.filter(({ type }) => type === 'file').length;
}

/**
 * The removals of the entries and all below them. Contents come before their folder, so that a
 * removal that is cut short hides nothing.
 */
export async function removalsOf(
  catalog: Catalog,
  entries: readonly Entry[],
  signal: AbortSignal,
): Promise<Removal[]> {
  const removals: Removal[] = [];
  const add = ({ path, type, records }: Entry): void => {
    signal.throwIfAborted();
    removals.push({ path, type, records });
  };
  for (const entry of entries) {
    add(entry);
    if (entry.type === 'folder') for await (const inner of walkFolder(catalog, entry)) add(inner);
  }
  return removals.reverse();
}
