import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';

const FETCH_MS = 60_000;

export interface Release {
  name: string;
  /** The tar archive. Compressed, two releases would have next to nothing in common. */
  bytes: Uint8Array;
}

/** Fetches each `name@version` with npm, which checks its integrity. Nothing in it is run. */
export async function fetchReleases(specs: readonly string[], folder: string): Promise<Release[]> {
  const options = ['--json', '--ignore-scripts', '--prefer-offline', '--fetch-retries=0'];
  const { stdout } = await promisify(execFile)('npm', ['pack', ...specs, ...options], {
    cwd: folder,
    timeout: FETCH_MS,
    maxBuffer: Number.POSITIVE_INFINITY,
    // There npm is a script, which only a shell can run.
    shell: process.platform === 'win32',
  }).catch((cause) => {
    const reason = /^npm (?:error|ERR!) code (\S+)/m.exec(cause.stderr ?? '')?.[1];
    const why = reason ?? (cause.killed ? 'no answer' : cause.code);
    throw new FetchError(`npm could not fetch ${specs.join(', ')} (${why}).`, { cause });
  });
  const packed: { id: string; filename: string }[] = JSON.parse(stdout);
  return Promise.all(
    packed.map(async ({ id, filename }) => ({
      name: id,
      bytes: gunzipSync(await readFile(join(folder, filename))),
    })),
  );
}

export class FetchError extends Error {
  override name = 'FetchError';
}
