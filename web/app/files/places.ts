import { cleanPath, type Entry, isWithin, legibleName, splitPath } from '../../engine/index.ts';

export const TOP_NAME = 'All files';

export type Place = Pick<Entry, 'type' | 'path'>;

/** A file and a folder that were made at once on two devices can share a path. */
export function keyOfEntry({ type, path }: Place): string {
  return type === 'folder' ? `${path}/` : path;
}

export function nameOfFolder(path: string): string {
  return legibleName(splitPath(path).name) || TOP_NAME;
}

/** The folders from the top one down to this. */
export function trailTo(folder: string): string[] {
  return folder === '' ? [''] : [...trailTo(splitPath(folder).folder), folder];
}

/** Whether moving them there would change something, and put no folder into itself. */
export function canMoveInto(entries: readonly Place[], folder: string): boolean {
  return (
    entries.some(({ path }) => splitPath(path).folder !== folder) && canCopyInto(entries, folder)
  );
}

export function canCopyInto(entries: readonly Place[], folder: string): boolean {
  return !entries.some(({ type, path }) => type === 'folder' && isWithin(folder, path));
}

/** Leaves out the entries that are inside a listed folder, as search results can be. */
export function outermost<Item extends Place>(entries: readonly Item[]): Item[] {
  const folders = new Set(entries.filter(({ type }) => type === 'folder').map(({ path }) => path));
  if (folders.size === 0) return [...entries];
  const isInner = ({ path }: Item): boolean =>
    trailTo(splitPath(path).folder).some((above) => folders.has(above));
  return entries.filter((entry) => !isInner(entry));
}

/** An address that names no possible path leads to the top folder. */
export function pathIn(typed: string): string {
  try {
    return cleanPath(typed);
  } catch {
    return '';
  }
}
