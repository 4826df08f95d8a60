import { lstat, open, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Vault } from '../../web/engine/index.ts';
import { quote, StrewError } from '../../web/engine/index.ts';
import { errnoOf, ignoring, syncFolder } from '../node/util/files.ts';
import { failingAs, systemFailure } from './failures.ts';
import { warn } from './output.ts';

/** Claims the file before `makeKit` runs, so that a bad path shows before a vault is created. */
export async function writeKitFile(path: string, makeKit: () => Promise<string>): Promise<void> {
  // An empty file is left by a command that was killed. Any failure here shows again below.
  const claim = await lstat(path).catch(() => undefined);
  if (claim?.isFile() && claim.size === 0) await rm(path).catch(() => {});
  return writeSecretFile(path, 'the recovery kit', makeKit);
}

/** A new file that only this user can read, and that is on the disk when this resolves. */
export async function writeSecretFile(
  path: string,
  content: string,
  makeText: () => Promise<string>,
): Promise<void> {
  const what = `Cannot write ${content} to ${quote(path)}`;
  const file = await open(path, 'wx', 0o600).catch((error) => {
    if (errnoOf(error) !== 'EEXIST') throw systemFailure(what, error);
    throw new StrewError('exists', `${what}: it already exists. Name a new file.`);
  });
  try {
    await file.writeFile(await makeText()).catch(failingAs(what));
    await file.sync();
    await syncFolder(dirname(path)).catch(ignoring('EACCES'));
    await file.close();
  } catch (error) {
    await file.close();
    await rm(path, { force: true });
    throw error;
  }
}

export function warnOfOutdatedKit({ outdatedKit }: Vault): void {
  if (!outdatedKit) return;
  const otherwise =
    outdatedKit.lacks > 0
      ? 'add what it lacks to this file'
      : 'take what is retired out of this file';
  warn(`${outdatedKit.message} Give --providers the newest kit, or ${otherwise}.`);
}

export function describeKitFile(path: string): string {
  return `The recovery kit is in ${quote(path)}. Keep it safe: it holds every provider’s credentials.`;
}
