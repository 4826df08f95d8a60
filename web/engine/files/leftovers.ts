import { type Catalog, type Entry, findAgain, listFolder } from '../catalog/index.ts';
import type { VaultKeys } from '../membership/index.ts';
import type { Arrival } from './clashes.ts';
import { Stamps } from './stamps.ts';

export interface Leftovers {
  /** The outermost ones. */
  entries: Entry[];
  /** The files that are none, since this device does not remember storing them. */
  keptFiles: number;
}

/** What this device stored, at and below `absent`. Another device's work keeps the folders above it. */
export async function findLeftovers(
  parts: { catalog: Catalog; keys: VaultKeys },
  absent: readonly Arrival[],
  signal: AbortSignal,
): Promise<Leftovers> {
  const { catalog } = parts;
  const stamps = new Stamps(parts);
  const found: Leftovers = { entries: [], keptFiles: 0 };
  const search = async (entry: Entry): Promise<boolean> => {
    signal.throwIfAborted();
    const before = found.entries.length;
    const isFile = entry.type === 'file';
    let isLeft = await stamps.hasStored(entry.path, isFile ? entry : undefined);
    for (const it of isFile ? [] : (await listFolder(catalog, entry.path)).entries)
      isLeft = (await search(it)) && isLeft;
    if (isLeft) found.entries.splice(before, Infinity, entry);
    else if (isFile) found.keptFiles += 1;
    return isLeft;
  };
  for (const it of absent) {
    const entry = await findAgain(catalog, it);
    if (entry) await search(entry);
  }
  return found;
}
