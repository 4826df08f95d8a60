import { StrewError } from '../../web/engine/errors.ts';
import { MAX_OBJECT_BYTES, OBJECT_KINDS, type ObjectName } from '../../web/engine/format/index.ts';
import { MAX_PAGE_NAMES, Refusal } from '../../web/engine/providers/index.ts';
import { count, forEachAhead, quote, sleep } from '../../web/engine/util/index.ts';
import { SETTINGS_MAX_AGE_MS } from './access/accounts.ts';
import { measureUsage, type Usage } from './access/quota.ts';
import { deleteTenantFolder, findTenant, getTenant, type Tenant } from './access/tenants.ts';
import {
  FILE_TOKEN_ID,
  type Grant,
  idOf,
  issuedHashes,
  ownersGrant,
  readFileToken,
  readGrant,
  revokeToken,
} from './access/tokens.ts';
import { SharedFolder } from './dedup/shared-folder.ts';
import type { ObjectStore } from './objects/object-store.ts';
import { slicesOf } from './objects/object-store.ts';
import { DEFAULT_TENANT, tenantNames } from './objects/tenant-folders.ts';
import { inDataFolder, prepareDataFolder } from './storage/data-folder.ts';
import { FolderStore } from './storage/folder-store.ts';
import { openStorage } from './storage/open-storage.ts';

// An operator's tasks that span tenants, tokens and objects. A node may be running meanwhile.

const DELETES_AT_ONCE = 16;
const COPIES_AT_ONCE = 4;

/** Resolves when every node on the folder acts on what was changed before the call. */
export function untilInEffect(): Promise<void> {
  // A timer can fire a little early.
  return sleep(SETTINGS_MAX_AGE_MS + 20);
}

export async function listTenants(data: string): Promise<(Tenant & Usage)[]> {
  const storage = await openStorage(data);
  const tenants: (Tenant & Usage)[] = [];
  for (const name of await tenantNames(data)) {
    const tenant = await findTenant(data, name);
    if (tenant) tenants.push({ ...tenant, ...(await measureUsage(storage.storeOf(name))) });
  }
  return tenants;
}

/** Oldest first, and apart from them the ids of tokens whose files are damaged. */
export async function listTokens(data: string): Promise<{ grants: Grant[]; damaged: string[] }> {
  const grants = (await readFileToken(data)) ? [ownersGrant(FILE_TOKEN_ID)] : [];
  const damaged: string[] = [];
  for (const hash of await issuedHashes(data)) {
    const grant = await readGrant(data, hash);
    if (grant) grants.push(grant);
    else damaged.push(idOf(hash));
  }
  grants.sort((a, b) => (a.created ?? '').localeCompare(b.created ?? ''));
  return { grants, damaged };
}

export async function removeTenant(
  data: string,
  name: string,
  { deleteData = false, signal }: { deleteData?: boolean; signal?: AbortSignal } = {},
): Promise<Usage> {
  if (name === DEFAULT_TENANT) {
    throw new StrewError(
      'invalid',
      'The default tenant cannot be removed. Revoke its tokens instead.',
    );
  }
  await getTenant(data, name);
  const store = (await openStorage(data)).storeOf(name);
  const measure = async () => {
    const usage = await measureUsage(store);
    if (deleteData || usage.objects === 0) return usage;
    throw new StrewError(
      'exists',
      `Tenant ${quote(name)} holds ${count(usage.objects, 'object')}. Add --delete-data to destroy them.`,
    );
  };
  if (!deleteData) await measure();
  for (const { id, tenant } of (await listTokens(data)).grants) {
    if (tenant?.name === name) await revokeToken(data, id);
  }
  await untilInEffect();
  // Again, because the tenant could still write until now.
  const usage = await measure();
  await forEachAhead(namesIn(store), DELETES_AT_ONCE, signal, (it) => store.delete(it));
  await new SharedFolder(data).removeUser(name);
  await deleteTenantFolder(data, name);
  return usage;
}

/** Copies a tenant's objects, whole and checked, into a self-contained folder. */
export async function exportTenant(
  data: string,
  name: string,
  target: string,
  signal?: AbortSignal,
): Promise<{ objects: number; damaged: ObjectName[] }> {
  await getTenant(data, name);
  const source = (await openStorage(data)).storeOf(name);
  await inDataFolder(target, () => prepareDataFolder(target));
  const copy = new FolderStore(target);
  const result = { objects: 0, damaged: [] as ObjectName[] };
  const whole = { offset: 0, length: MAX_OBJECT_BYTES.packs };
  await forEachAhead(namesIn(source), COPIES_AT_ONCE, signal, async (object) => {
    try {
      await source.read(object, whole, (reader) => copy.put(object, slicesOf(reader)));
      result.objects += 1;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.fault === 'corrupt') result.damaged.push(object);
      else if (error.fault !== 'absent') {
        throw new StrewError('invalid', `Cannot copy ${object} to ${target}: ${error.message}.`);
      }
    }
  });
  return result;
}

async function* namesIn(store: ObjectStore): AsyncGenerator<ObjectName> {
  for (const kind of OBJECT_KINDS) {
    let page = await store.list(kind, undefined, MAX_PAGE_NAMES);
    while (page.names.length > 0) {
      yield* page.names;
      page = await store.list(kind, page.names.at(-1), MAX_PAGE_NAMES);
    }
  }
}
