import type { Catalog, FileVersion, Removal, View } from '../catalog/index.ts';
import {
  DAY_MS,
  earliestNow,
  KEYS,
  listFolder,
  newAction,
  readabilityCheck,
  scanEntries,
  versionsOf,
  witnessedNow,
} from '../catalog/index.ts';
import { binsOf, endOf, isSafelyStored, removalsOf, retentionOf } from '../files/index.ts';
import { at, sum } from '../util/index.ts';
import { Ages } from './ages.ts';
import { checkComplete, collectorOptions } from './sweep.ts';

export interface Expired {
  /** Items of the trash, and earlier versions, that had outlasted their retention. */
  expiredTrash: number;
  expiredVersions: number;
  /** Whether something stays that only this device's wall clock calls old enough to go. */
  doubtsClock: boolean;
}

/** Earlier versions that may go, as long as `current` is sure to stay. */
interface Outlived {
  removal: Removal;
  current: FileVersion;
}

/** For what the row `id` trashed or replaced, at the time `start` that it states. */
type IsOver = (id: string, start: number) => boolean;

/** Deletes what has outlasted the vault's retention. It never touches a file's current version. */
export async function applyRetention(catalog: Catalog, signal: AbortSignal): Promise<Expired> {
  const { trashDays, versionDays } = await retentionOf(catalog);
  const now = earliestNow(catalog.providerSet);
  const isWitnessed = witnessedNow(catalog.providerSet) !== undefined;
  const ages = isWitnessed ? undefined : await catalog.read(Ages.of);
  let doubtsClock = false;
  const isOverAfter =
    (days: number | null): IsOver =>
    (id, start) => {
      if (days === 0) return true;
      if (days === null || now < (endOf(start, days) ?? Infinity)) return false;
      const [change = id] = id.split('.');
      const isOver = !ages || ages.of(change, start) >= days * DAY_MS;
      doubtsClock ||= !isOver;
      return isOver;
    };
  const bins = (await binsOf(catalog)).filter(({ records: [id = ''], modified }) =>
    isOverAfter(trashDays)(id, modified),
  );
  let expiredTrash = 0;
  for (const { path } of bins) expiredTrash += (await listFolder(catalog, path)).size;
  await catalog.commitAll('removals', await removalsOf(catalog, bins, signal), {
    signal,
    action: newAction('expired'),
  });
  if (versionDays === null) return { expiredTrash, expiredVersions: 0, doubtsClock };
  const outlived = await catalog.read((view) =>
    findOldVersions(view, isOverAfter(versionDays), signal),
  );
  const versions = await confirmOutlived(catalog, outlived, signal);
  await catalog.commitAll('removals', versions, { signal, action: newAction('expired') });
  const expiredVersions = sum(versions.map(({ records }) => records.length));
  return { expiredTrash, expiredVersions, doubtsClock };
}

async function findOldVersions(
  view: View,
  isOver: IsOver,
  signal: AbortSignal,
): Promise<Outlived[]> {
  const outlived: Outlived[] = [];
  for await (const entries of scanEntries(view, KEYS.entries, 'once')) {
    signal.throwIfAborted();
    for (const file of entries) {
      if (file.type !== 'file' || file.earlier.length === 0) continue;
      const versions = versionsOf(file);
      const times = versions.map(({ stored, placed }) => placed ?? stored);
      const old = file.earlier.filter((_, i) =>
        isOver(at(versions, i).id, Math.max(at(times, i), at(times, i + 1))),
      );
      if (old.length === 0) continue;
      const removal: Removal = { path: file.path, type: 'file', records: old.map(({ id }) => id) };
      outlived.push({ removal, current: at(versions, 0) });
    }
  }
  return outlived;
}

/**
 * The record of a current version may still be on its way, unseen by a collector that is taking its
 * data. So it is committed first: that collector then sees it, or the reread shows the mark.
 */
async function confirmOutlived(
  catalog: Catalog,
  outlived: readonly Outlived[],
  signal: AbortSignal,
): Promise<Removal[]> {
  if (outlived.length === 0) return [];
  const options = collectorOptions(catalog, signal);
  await catalog.spread(options);
  await catalog.reread(options);
  checkComplete(catalog);
  const removals: Removal[] = [];
  const isReadable = readabilityCheck(catalog.view.data.context, signal);
  for (const { removal, current } of outlived) {
    signal.throwIfAborted();
    if (await isSafelyStored(catalog.view, current, isReadable)) removals.push(removal);
  }
  return removals;
}
