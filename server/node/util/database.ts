import type { Key, RootDatabase, RootDatabaseOptions } from 'lmdb';
import { Refusal } from '../../../web/engine/providers/index.ts';
import { KIB } from '../../../web/engine/util/index.ts';
import { createPrivateFolder } from './files.ts';
import { diskSpace } from './headroom.ts';

export const DATABASE_FILE = 'data.mdb';
/** LMDB maps its lock file, and a mapped page that a full disk cannot back kills the process. */
const LEAST_FREE_BYTES = 256 * KIB;

/** Opens the LMDB database in a folder, and creates either if it is missing. */
export async function openDatabase<Value, DatabaseKey extends Key>(
  path: string,
  options: RootDatabaseOptions,
): Promise<RootDatabase<Value, DatabaseKey>> {
  await createPrivateFolder(path);
  const space = await diskSpace(path).catch(() => undefined);
  if (space?.total && space.free < LEAST_FREE_BYTES) throw new Refusal('disk-full');
  // Loaded only by a process that needs it.
  const { open } = await import('lmdb');
  return open({ ...options, path, noSubdir: false });
}
