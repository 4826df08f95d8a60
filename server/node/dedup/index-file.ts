import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { RootDatabase } from 'lmdb';
import { MIB } from '../../../web/engine/util/index.ts';
import { DATABASE_FILE, openDatabase } from '../util/database.ts';
import { readTextIfPresent, syncFolder } from '../util/files.ts';

// LMDB trusts its file, and a damaged one can kill the process. So an index is opened only if it
// still has the hash that was recorded when it was closed. That also spares it every sync.

const INDEX_VERSION = 1;
const SEAL_FILE = 'seal.json';
const OPTIONS = { noSync: true };

/** Undefined unless it is exactly as it was sealed. Opening breaks the seal. */
export async function openSealed(folder: string): Promise<RootDatabase | undefined> {
  const seal = await readTextIfPresent(join(folder, SEAL_FILE));
  if (seal === undefined || seal !== (await sealOf(folder).catch(() => ''))) return undefined;
  await rm(join(folder, SEAL_FILE));
  await syncFolder(folder);
  await rm(join(folder, 'lock.mdb'), { force: true });
  return openDatabase(folder, OPTIONS);
}

export async function openEmpty(folder: string): Promise<RootDatabase> {
  await rm(folder, { recursive: true, force: true });
  return openDatabase(folder, OPTIONS);
}

/** For a database that is closed, and agrees with the containers and the lists. */
export async function seal(folder: string): Promise<void> {
  await writeFile(join(folder, SEAL_FILE), await sealOf(folder));
}

async function sealOf(folder: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(join(folder, DATABASE_FILE), { highWaterMark: MIB }), hash);
  return `${JSON.stringify({ version: INDEX_VERSION, sha256: hash.digest('hex') })}\n`;
}
