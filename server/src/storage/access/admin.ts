import { StrewError } from '../../../../web/src/engine/errors.ts';
import { OBJECT_KINDS } from '../../../../web/src/engine/format/names.ts';
import { MAX_PAGE_NAMES } from '../../../../web/src/engine/providers/node-protocol.ts';
import { forEachAhead, sleep } from '../../../../web/src/engine/util/async.ts';
import { count, quote } from '../../../../web/src/engine/util/text.ts';
import type { ObjectStore } from '../object-store.ts';
import { openStorage } from '../open-storage.ts';
import { SETTINGS_MAX_AGE_MS } from './gatekeeper.ts';
import { measureUsage, type Usage } from './quota.ts';
import {
  DEFAULT_TENANT,
  deleteTenantFolder,
  findTenant,
  getTenant,
  type Tenant,
  tenantNames,
} from './tenants.ts';
import {
  FILE_TOKEN_ID,
  type Grant,
  idOf,
  issuedHashes,
  ownersGrant,
  readFileToken,
  readGrant,
  revokeToken,
} from './tokens.ts';

// An operator's tasks that span tenants, tokens and objects. A node may be running meanwhile.

const DELETES_AT_ONCE = 16;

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
  await deleteObjects(store, signal);
  await deleteTenantFolder(data, name);
  return usage;
}

async function deleteObjects(store: ObjectStore, signal: AbortSignal | undefined): Promise<void> {
  for (const kind of OBJECT_KINDS) {
    let page = await store.list(kind, undefined, MAX_PAGE_NAMES);
    while (page.names.length > 0) {
      await forEachAhead(page.names, DELETES_AT_ONCE, signal, (name) => store.delete(name));
      page = await store.list(kind, page.names.at(-1), MAX_PAGE_NAMES);
    }
  }
}
