import { fstatSync } from 'node:fs';
import { lstat, realpath, stat, writeFile } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { type FileSource, quote, StrewError } from '../../../web/engine/index.ts';
import { ignoring } from '../../node/util/files.ts';
import { lstatIfPresent } from './disk.ts';
import { fileSource, stampOf } from './file-source.ts';
import { LocalNames } from './local-names.ts';
import {
  type IncomingFile,
  LocalFileKept,
  type ReplaceOptions,
  replaceFile,
} from './replace-file.ts';
import { RestoreReport } from './restore-report.ts';

/** Also by another name, such as /dev/stdout: a rename must not replace what the shell opened. */
export async function isStandardOutput(target: string): Promise<boolean> {
  if (target === '-') return true;
  const stats = await stat(target, { bigint: true }).catch(() => undefined);
  const output = fstatSync(process.stdout.fd, { bigint: true });
  return stats?.dev === output.dev && stats.ino === output.ino && !stats.isCharacterDevice();
}

/** Whether a local file of the right size has the content that is to be restored. */
type IsCopy = (local: FileSource) => Promise<boolean>;

/** Writes the whole file or nothing. The entry's name is for a target that is a folder. */
export async function restoreFile(
  target: string,
  entry: { name: string; path: string },
  file: IncomingFile,
  { overwrite, isForeign }: ReplaceOptions,
  isCopy?: IsCopy,
): Promise<RestoreReport> {
  const report = new RestoreReport(target);
  // A stored link takes the place of a link that is there, wherever that leads.
  const isLink = file.link !== undefined;
  const existing = await (isLink ? lstat : stat)(target).catch(ignoring('ENOENT'));
  let destination = target;
  if (existing?.isDirectory()) {
    const folder = { path: await realpath(target), isNew: false };
    const { name, cause } = await new LocalNames().choose(folder, entry.name, 'file');
    // A link that a stored name happens to match is replaced.
    destination = join(folder.path, name);
    report.target = destination;
    if (cause) report.renamed.push({ path: entry.path, target: destination, cause });
  } else if (target.endsWith('/') || target.endsWith(sep)) {
    throw new StrewError('not-found', `There is no folder ${quote(target)}.`);
  } else if (existing?.isFile()) {
    // One that the user named is followed.
    destination = await realpath(target);
  } else if (existing && !existing.isSymbolicLink()) {
    if (isLink) throw new StrewError('invalid', `A symbolic link cannot go to ${quote(target)}.`);
    await writeFile(target, file.bytes);
    report.addFile(file.size, { isUnchanged: false, metaFault: undefined });
    return report;
  }
  const stats = isCopy && !isLink ? await lstatIfPresent(destination) : undefined;
  const isAlike = stats?.isFile() && Number(stats.size) === file.size;
  const isSame = stats && isAlike && (await isCopy?.(fileSource(destination, entry.path, stats)));
  const incoming = { ...file, copyStamp: isSame ? stampOf(stats) : undefined };
  try {
    report.addFile(
      file.size,
      await replaceFile(destination, incoming, { overwrite, isForeign, staysPrivate: true }),
    );
    return report;
  } catch (error) {
    if (!(error instanceof LocalFileKept)) throw error;
    throw new StrewError(
      'exists',
      `Kept ${quote(report.target)}: ${error.message}. Name another TARGET, or add --overwrite to replace it.`,
    );
  }
}
