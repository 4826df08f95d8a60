import { stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { count, formatBytes, quote, StrewError } from '../../../web/engine/index.ts';
import { ignoring } from '../../node/util/files.ts';
import { failingAs } from '../failures.ts';
import { printResult } from '../output.ts';
import { type KeyOptions, keyPaths, loadKeyring } from './key-files.ts';
import {
  failingAt,
  failOnFaults,
  isInside,
  listTree,
  resolvedPath,
  type Tree,
  warnOfFaults,
} from './tree.ts';
import { type MirrorUpdateOptions, Updater } from './updater.ts';

/** `strew mirror SOURCE MIRROR`. */
export async function update(
  typedSource: string,
  typedMirror: string,
  options: MirrorUpdateOptions,
): Promise<void> {
  const keyring = await loadKeyring(options);
  const source = await listTree(typedSource, options.signal);
  const top = await mirrorPlace(source, basename(resolve(typedSource)), typedMirror, options).catch(
    failingAs(`Cannot write to ${quote(typedMirror)}`),
  );
  const updater = new Updater(source, top, keyring, options);
  await (source.isFolder ? updater.updateFolder() : updater.updateFiles().catch(failingAt(top)));

  const { totals } = updater;
  const files = totals.created + totals.updated + totals.unchanged;
  const kinds = (['created', 'updated', 'unchanged', 'deleted'] as const)
    .filter((kind) => totals[kind] > 0)
    .map((kind) => `${totals[kind].toLocaleString('en-US')} ${kind}`);
  warnOfFaults(source);
  const result = {
    target: top,
    files,
    bytes: totals.bytes,
    createdFiles: totals.created,
    updatedFiles: totals.updated,
    unchangedFiles: totals.unchanged,
    deletedFiles: totals.deleted,
    keptFiles: totals.kept,
    dataBlocks: totals.dataBlocks,
    metadataBlocks: totals.metadataBlocks,
    failed: source.faults,
  };
  await printResult(options, result, [
    `Mirrored ${count(files, 'file')}, ${formatBytes(totals.bytes)}, to ${quote(top)}` +
      `${kinds.length > 0 ? `: ${kinds.join(', ')}` : ''}.`,
    `Wrote ${count(totals.dataBlocks, 'data block')} and ` +
      `${count(totals.metadataBlocks, 'metadata block')}.`,
    ...(totals.kept > 0
      ? [`Kept ${count(totals.kept, 'file')} that the source lacks; --delete removes such files.`]
      : []),
  ]);
  failOnFaults(source, 'could not be mirrored; the rest is up to date.');
}

/** A file goes inside a folder that is there. The mirror's own parent must exist: it may be a mount. */
async function mirrorPlace(
  source: Tree,
  name: string,
  typed: string,
  options: KeyOptions,
): Promise<string> {
  const place = await resolvedPath(typed);
  const stats = await stat(place).catch(ignoring('ENOENT'));
  if (source.isFolder && stats && !stats.isDirectory()) {
    throw new StrewError('exists', `${quote(typed)} is a file, and the source is a folder.`);
  }
  if (!source.isFolder && !stats?.isDirectory() && typed.endsWith('/')) {
    throw new StrewError('not-found', `There is no folder ${quote(typed)}.`);
  }
  const top = !source.isFolder && stats?.isDirectory() ? join(place, name) : place;
  if (isInside(top, source.top) || isInside(source.top, top)) {
    throw new StrewError('invalid', 'The source and the mirror must not be inside one another.');
  }
  for (const path of keyPaths(options)) {
    if (isInside(await resolvedPath(path), top)) {
      throw new StrewError('invalid', 'The key file is inside the mirror. Keep it somewhere else.');
    }
  }
  return top;
}
