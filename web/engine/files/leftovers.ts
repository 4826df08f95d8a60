import { type Catalog, type Entry, listFolder } from '../catalog/index.ts';
import type { VaultKeys } from '../membership/index.ts';
import type { Arrival } from './clashes.ts';
import { Stamps } from './stamps.ts';

/**
 * The outermost entries below `folder` that this device stored, and that `sources` no longer have.
 * Another device's work keeps the folders above it. Nothing at or below an `unseen` path is one.
 */
export async function findLeftovers(
  parts: { catalog: Catalog; keys: VaultKeys },
  folder: string,
  { sources, unseen }: { sources: readonly Arrival[]; unseen: ReadonlySet<string> },
  signal: AbortSignal,
): Promise<Entry[]> {
  const stamps = new Stamps(parts);
  const types = new Map(sources.map(({ path, type }) => [path, type]));
  const search = async (path: string): Promise<{ found: Entry[]; isAll: boolean }> => {
    const found: Entry[] = [];
    let isAll = true;
    for (const entry of (await listFolder(parts.catalog, path)).entries) {
      signal.throwIfAborted();
      const isSeen = !unseen.has(entry.path);
      const below = entry.type === 'folder' && isSeen ? await search(entry.path) : undefined;
      const isLeft =
        isSeen &&
        types.get(entry.path) !== entry.type &&
        (below?.isAll ?? true) &&
        (await stamps.hasStored(entry.path, entry.type === 'file' ? entry : undefined));
      for (const it of isLeft ? [entry] : (below?.found ?? [])) found.push(it);
      isAll &&= isLeft;
    }
    return { found, isAll };
  };
  return unseen.has(folder) ? [] : (await search(folder)).found;
}
