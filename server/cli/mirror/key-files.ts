import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import type { Bytes } from '../../../web/engine/index.ts';
import {
  formatKeyFile,
  type KeyFile,
  type Keyring,
  keyringOf,
  type MirrorKeys,
  newMirrorKeys,
  parseKeyFile,
  quote,
  StrewError,
} from '../../../web/engine/index.ts';
import { failingAs } from '../failures.ts';
import { writeSecretFile } from '../kit-file.ts';
import { printResult } from '../output.ts';
import type { VaultOptions } from '../vault-access.ts';
import { NODE_PRIMITIVES } from './disk.ts';

/** Enough to see that a larger file is no key file. */
const MOST_BYTES_READ = 4096;

/** What every mirror command is given. */
export interface KeyOptions {
  keys?: string[];
  json?: boolean;
  signal: AbortSignal;
}

export interface KeygenOptions extends VaultOptions {
  join?: string;
  zone?: boolean;
}

export async function keygen(path: string, options: KeygenOptions): Promise<void> {
  await writeKeyFile(path, newMirrorKeys(await chooseInnerKey(options)));
  await printResult(options, { keyFile: path }, [
    `Wrote ${quote(path)}. Keep a copy somewhere safe: without it, nobody can restore your mirrors.`,
  ]);
}

export async function share(path: string, options: KeyOptions): Promise<void> {
  const [{ inner }] = await loadKeys(options);
  await writeKeyFile(path, { inner });
  await printResult(options, { keyFile: path }, [
    `Wrote the inner key to ${quote(path)}. It opens no mirror, but it does let its holder test ` +
      'guesses at their content. Team members pass it to "strew mirror keygen --join".',
  ]);
}

/** Undefined if the key is to be random. */
async function chooseInnerKey(options: KeygenOptions): Promise<Bytes | undefined> {
  if (options.join) return (await readKeyFile(options.join)).inner;
  let inner: Bytes | undefined;
  if (options.zone) {
    const { withVault } = await import('../vault-access.ts');
    await withVault(options, async (vault) => {
      inner = await vault.zones.key('mirror');
    });
  }
  return inner;
}

export function keyPaths({ keys }: KeyOptions): [string, ...string[]] {
  const [first = process.env.STREW_MIRROR_KEYS, ...others] = keys ?? [];
  if (first) return [first, ...others];
  throw new StrewError(
    'invalid',
    'Name a key file with --keys or $STREW_MIRROR_KEYS. "strew mirror keygen FILE" makes one.',
  );
}

export async function loadKeys(options: KeyOptions): Promise<[MirrorKeys, ...MirrorKeys[]]> {
  const [first, ...others] = keyPaths(options);
  return [await readKeys(first), ...(await Promise.all(others.map(readKeys)))];
}

export async function loadKeyring(options: KeyOptions): Promise<Keyring> {
  return keyringOf(await loadKeys(options), NODE_PRIMITIVES);
}

export async function readKeys(path: string): Promise<MirrorKeys> {
  const { inner, outer } = await readKeyFile(path);
  if (outer) return { inner, outer };
  throw new StrewError(
    'invalid',
    `${quote(path)} has only a team’s inner key. Make your own key file from it with ` +
      '"strew mirror keygen FILE --join".',
  );
}

async function readKeyFile(path: string): Promise<KeyFile> {
  const content = await text(createReadStream(path, { end: MOST_BYTES_READ })).catch(
    failingAs(`Cannot read the key file ${quote(path)}`),
  );
  try {
    return parseKeyFile(content);
  } catch (error) {
    const { code, message } = error as StrewError;
    throw new StrewError(code, `${quote(path)}: ${message}`);
  }
}

export function writeKeyFile(path: string, keys: KeyFile): Promise<void> {
  return writeSecretFile(path, 'the keys', async () => formatKeyFile(keys));
}
