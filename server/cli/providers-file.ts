import { createReadStream, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import {
  MAX_PROVIDERS_FILE_BYTES,
  type ProvidersFile,
  parseProvidersFile,
  quote,
  StrewError,
} from '../../web/engine/index.ts';
import { errnoOf } from '../node/util/files.ts';
import { withFoldersFrom } from '../platform/local-providers.ts';
import { systemFailure } from './failures.ts';

const TRY_OUT_FILE = './strew-data/providers.json';
export const HOST_DATA = './strew-host';

export function providersPath(given: string | undefined): string {
  const hosted = hostKitPath(undefined, HOST_DATA);
  const usual = !existsSync(TRY_OUT_FILE) && existsSync(hosted) ? hosted : TRY_OUT_FILE;
  return given ?? (process.env.STREW_PROVIDERS || usual);
}

/** Never the try-out's file by default: "strew up" overwrites that at every start. */
export function hostKitPath(given: string | undefined, data: string): string {
  return given ?? (process.env.STREW_PROVIDERS || join(data, 'kit.json'));
}

/** Folder paths come back absolute, so that a recovery kit works from anywhere. */
export async function loadProvidersFile(given: string | undefined): Promise<ProvidersFile> {
  const path = providersPath(given);
  const file = parseProvidersFile(await read(path));
  return withFoldersFrom(dirname(path), file);
}

async function read(path: string): Promise<Uint8Array> {
  try {
    // One byte past the limit is enough for the parser to refuse a huge file.
    return await buffer(createReadStream(path, { end: MAX_PROVIDERS_FILE_BYTES }));
  } catch (error) {
    if (errnoOf(error) !== 'ENOENT') {
      throw systemFailure(`Cannot read the providers file ${quote(path)}`, error);
    }
    throw new StrewError(
      'not-found',
      `There is no providers file ${quote(path)}. Name one with --providers, or run "strew up".`,
    );
  }
}
