import { createReadStream } from 'node:fs';
import { dirname } from 'node:path';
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

export function providersPath(given: string | undefined): string {
  return given ?? (process.env.STREW_PROVIDERS || TRY_OUT_FILE);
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
