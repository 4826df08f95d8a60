import type { Catalog, FileEntry, FileVersion, References, Removal } from '../catalog/index.ts';
import { extentRunsOf, findAgain, partsOf, placesOf, rowId } from '../catalog/index.ts';
import { isUnreadable, messageOf, ProviderError } from '../errors.ts';
import { binsOf } from '../files/index.ts';
import { joinPath } from '../format/index.ts';
import type { Stripe } from '../transfer/index.ts';
import { quote } from '../util/index.ts';

/** A version whose stored list of extents cannot be read, so that any stripe may hold its data. */
export interface UnreadableFile {
  /** For one in the trash, where it was. */
  path: string;
  /** The version's id. */
  version: string;
  isCurrent: boolean;
  isTrashed: boolean;
  /** Every provider of the list has answered, so waiting for one will not bring it back. */
  isLost: boolean;
  cause: string;
  /** What giving it up commits. */
  removal: Removal;
}

export async function unreadableFilesOf(
  catalog: Catalog,
  { unreadable }: References,
  signal: AbortSignal,
): Promise<UnreadableFile[]> {
  if (unreadable.length === 0) return [];
  const bins = await binsOf(catalog);
  const files: UnreadableFile[] = [];
  for (const { row, error } of unreadable) {
    const { path } = row;
    const version = rowId(row);
    const bin = bins.find((it) => path.startsWith(`${it.path}/`));
    files.push({
      path: bin ? joinPath(bin.origin ?? '', path.slice(bin.path.length + 1)) : path,
      version,
      isCurrent: (await findAgain<FileEntry>(catalog, { path, type: 'file' }))?.id === version,
      isTrashed: bin !== undefined,
      isLost: await isListLost(catalog, row.version, signal),
      cause: messageOf(error),
      removal: { path, type: 'file', records: [version] },
    });
  }
  return files;
}

/** Such as: an earlier version of "a/b" in the trash. */
export function nameOf({ path, isCurrent, isTrashed }: UnreadableFile): string {
  return `${isCurrent ? '' : 'an earlier version of '}${quote(path)}${isTrashed ? ' in the trash' : ''}`;
}

export function describeUnreadable(file: UnreadableFile): string {
  const start = `The list of the parts of ${nameOf(file)}`;
  const effect = 'Any stored data may belong to it, so none is freed until';
  return file.isLost
    ? `${start} is lost. ${effect} it is deleted, or its packs are restored at the providers.`
    : `${start} cannot be read now. ${effect} it can, or is deleted. ${file.cause}`;
}

async function isListLost(
  catalog: Catalog,
  version: FileVersion,
  signal: AbortSignal,
): Promise<boolean> {
  const { view } = catalog;
  for (const extent of version.extents) {
    for (const part of await partsOf(view, extent)) {
      for (const { row } of await placesOf(view, part))
        if (row.stripe && !(await doHoldersAnswer(catalog, row.stripe, signal))) return false;
    }
  }
  // The first read may have failed for a provider that has come back since.
  try {
    for await (const _ of extentRunsOf(view, version)) signal.throwIfAborted();
    return false;
  } catch (error) {
    if (isUnreadable(error)) return true;
    throw error;
  }
}

async function doHoldersAnswer(
  { providerSet }: Catalog,
  { packs }: Stripe,
  signal: AbortSignal,
): Promise<boolean> {
  for (const { hash, holders } of packs) {
    for (const id of holders.filter((it) => providerSet.ids.includes(it))) {
      const provider = providerSet.get(id);
      if (!provider) return false;
      try {
        await provider.getWithRetries(`packs/${hash}`, { offset: 0, length: 1 }, { signal });
      } catch (error) {
        if (!(error instanceof ProviderError)) throw error;
        if (error.fault !== 'absent' && error.fault !== 'corrupt') return false;
      }
    }
  }
  return true;
}
