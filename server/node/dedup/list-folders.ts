import { join } from 'node:path';
import { StrewError } from '../../../web/engine/errors.ts';
import { mapAhead } from '../../../web/engine/util/index.ts';
import { MARKER_FILE } from '../objects/store-folder.ts';
import { TENANT_NAME, tenantFolder, tenantNames } from '../objects/tenant-folders.ts';
import { exists, ignoring, sortedEntries } from '../util/files.ts';
import { LIST_ENDING, type Run, readRuns } from './pack-list.ts';
import type { SharedFolder } from './shared-folder.ts';

// Walks the lists of all tenants, which alone say what is in use.

const LISTS_AT_ONCE = 8;
const LIST_NAME = new RegExp(`^[0-9a-f]{64}\\${LIST_ENDING}$`);

interface ListFolder {
  tenant: string;
  path: string;
}

/** Every folder that may hold lists. */
export async function listFolders({ data }: SharedFolder): Promise<ListFolder[]> {
  const folders: ListFolder[] = [];
  for (const tenant of await tenantNames(data)) {
    const packs = join(tenantFolder(data, tenant), 'packs');
    const prefixes = (await sortedEntries(packs).catch(ignoring('ENOTDIR'))) ?? [];
    for (const prefix of prefixes) {
      if (/^[0-9a-f]{2}$/.test(prefix)) folders.push({ tenant, path: join(packs, prefix) });
    }
  }
  return folders;
}

/** The runs of each sound list in the folder. It fails unless it could read them all. */
export async function* runsIn({ path }: ListFolder, signal: AbortSignal): AsyncGenerator<Run[]> {
  const names = (await sortedEntries(path)).filter((name) => LIST_NAME.test(name));
  const lists = mapAhead(names, LISTS_AT_ONCE, signal, (name) => readRuns(join(path, name)));
  for await (const runs of lists) if (runs !== 'damaged') yield runs;
}

/** Fails if a tenant's folder is unmounted or moved away: its lists may still name spans. */
export async function checkUsersPresent(shared: SharedFolder): Promise<void> {
  for (const tenant of await shared.users()) {
    if (!TENANT_NAME.test(tenant)) continue;
    const folder = tenantFolder(shared.data, tenant);
    if (await exists(join(folder, MARKER_FILE))) continue;
    throw new StrewError(
      'not-found',
      `No space is reclaimed while ${folder} is missing. Restore that tenant's folder, ` +
        `or give its data up by deleting ${shared.userPath(tenant)}.`,
    );
  }
}
