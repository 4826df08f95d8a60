import { type Entry, type PastVault, pointBefore, type Vault } from '../../engine/index.ts';
import { outermost, type Place, trailTo } from '../files/places.ts';
import type { Options } from './edit-queue.ts';

/**
 * Takes back the vault's latest change from history. What was at `places` before it is put back as
 * it was, and what was not goes to the trash. Gives the places that went there.
 */
export async function revert(
  vault: Vault,
  change: string,
  places: Place[],
  options: Options,
): Promise<Place[]> {
  const { history } = vault;
  const { signal } = options;
  await vault.refresh();
  const [latest] = await history.list({ limit: 1, signal });
  if (latest?.id !== change) {
    throw new Error(
      'The vault has changed again since. To go back all the same, choose “Just before” at that change in History.',
    );
  }
  const before = await history.at(pointBefore(change), { signal });
  const [replaced, added] = await splitByExistence(before, places);
  if (replaced.length > 0) {
    const exactly = { onClash: 'new-version', removeOthers: true } as const;
    await history.restore(before, replaced, { ...options, ...exactly });
  }
  if (added.length > 0) await vault.trash.add(added, options);
  return added;
}

/** The entries that `past` has at these places, and for the others the outermost that it lacks. */
async function splitByExistence(past: PastVault, places: Place[]): Promise<[Entry[], Place[]]> {
  const found: Entry[] = [];
  const lacking = new Map<string, Place>();
  for (const place of places) {
    let entry: Entry | undefined;
    for (const path of trailTo(place.path)) {
      entry = await past.find(path);
      if (entry) continue;
      lacking.set(path, path === place.path ? place : { path, type: 'folder' });
      break;
    }
    if (entry) found.push(entry);
  }
  return [found, outermost([...lacking.values()])];
}
