import { readFile, realpath, rm, stat, writeFile } from 'node:fs/promises';
import {
  comparableAddress,
  MAX_PROVIDERS_FILE_BYTES,
  type ProviderConfig,
  type ProvidersFile,
  parseProvidersFile,
  quote,
  StrewError,
} from '../../web/engine/index.ts';
import { ignoring, replaceFile } from '../node/util/files.ts';
import { failingAs } from './failures.ts';

interface Renewal {
  path: string;
  /** The providers file that the vault was opened with. */
  inUse: string;
  /** The kit before the change. */
  before: ProvidersFile;
  add: ProviderConfig | undefined;
}

/** Claims the kit's file before `change` runs, so that a bad path shows before anything changes. */
export async function withRenewedKit<Result>(
  renewal: Renewal,
  change: (keepKit: (kit: string) => Promise<void>) => Promise<Result>,
): Promise<Result> {
  const { path } = renewal;
  const what = `Cannot write the recovery kit to ${quote(path)}`;
  const claiming = writeFile(path, '', { flag: 'wx', mode: 0o600 }).then(
    () => true,
    ignoring('EEXIST'),
  );
  let isUnused = await claiming.catch(failingAs(what));
  if (!isUnused && !(await mayReplace(renewal).catch(failingAs(what)))) {
    throw new StrewError('exists', `${what}: it already exists. Name a new file.`);
  }
  try {
    return await change(async (kit) => {
      await replaceFile(await realpath(path), kit, 0o600).catch(failingAs(what));
      isUnused = false;
    });
  } finally {
    if (isUnused) await rm(path, { force: true });
  }
}

/** The providers file itself, or what an earlier try at this same change has left. */
async function mayReplace({ path, inUse, before, add }: Renewal): Promise<boolean> {
  const stats = await stat(path);
  if (!stats.isFile() || stats.size > MAX_PROVIDERS_FILE_BYTES) return false;
  if (stats.size === 0 || (await realpath(path)) === (await realpath(inUse))) return true;
  const known = [...before.providers, ...(add ? [add] : [])];
  const addresses = known.map(comparableAddress);
  try {
    const kit = parseProvidersFile(await readFile(path));
    return (
      kit.vault !== undefined &&
      kit.vault === before.vault &&
      kit.providers.every((it) => addresses.includes(comparableAddress(it)))
    );
  } catch (error) {
    if (error instanceof StrewError) return false;
    throw error;
  }
}
