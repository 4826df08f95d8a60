import { randomUUID } from 'node:crypto';
import { readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { StrewError } from '../../../web/engine/errors.ts';
import { Refusal } from '../../../web/engine/providers/index.ts';
import { quote } from '../../../web/engine/util/index.ts';
import { DEFAULT_TENANT, tenantFolder } from '../objects/tenant-folders.ts';
import { FolderStore } from '../storage/folder-store.ts';
import {
  createPrivateFolder,
  ignoring,
  readOrCreateFile,
  readTextIfPresent,
  replaceFile,
  syncFolder,
} from '../util/files.ts';

// A tenant is a folder with a settings file in it.

const SETTINGS_FILE = 'tenant.json';

const SettingsFile = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    id: v.string(),
    quota: v.optional(v.pipe(v.number(), v.safeInteger(), v.minValue(0))),
  }),
);

export interface Tenant {
  name: string;
  /** Tells it from an earlier tenant of the same name, whose tokens must stay dead. */
  id: string;
  /** In bytes. */
  quota?: number | undefined;
}

export async function findTenant(data: string, name: string): Promise<Tenant | undefined> {
  const path = join(tenantFolder(data, name), SETTINGS_FILE);
  const text = await readTextIfPresent(path).catch(ignoring('ENOTDIR'));
  if (text === undefined) return name === DEFAULT_TENANT ? { name, id: name } : undefined;
  const settings = v.safeParse(SettingsFile, text);
  if (settings.success) return { name, ...settings.output };
  throw new Refusal('not-readable', `${SETTINGS_FILE} of tenant ${name} is damaged; restore it`);
}

export async function getTenant(data: string, name: string): Promise<Tenant> {
  const tenant = await findTenant(data, name);
  if (tenant) return tenant;
  throw new StrewError(
    'not-found',
    `There is no tenant ${quote(name)}. Add it with "strew provider tenant add".`,
  );
}

export async function addTenant(data: string, name: string, quota?: number): Promise<Tenant> {
  const folder = tenantFolder(data, name);
  const tenant = { name, id: randomUUID(), quota };
  if (name !== DEFAULT_TENANT) {
    await createPrivateFolder(folder);
    await new FolderStore(folder).prepare();
    const text = formatSettings(tenant);
    if ((await readOrCreateFile(join(folder, SETTINGS_FILE), text, 0o600)) === text) return tenant;
  }
  throw new StrewError(
    'exists',
    `There is already a tenant ${quote(name)}. "strew provider tenant set" changes its quota.`,
  );
}

export async function setQuota(data: string, name: string, quota?: number): Promise<Tenant> {
  const tenant = { ...(await getTenant(data, name)), quota };
  await replaceFile(join(tenantFolder(data, name), SETTINGS_FILE), formatSettings(tenant), 0o600);
  return tenant;
}

/** The settings go last, so that a removal that was cut short can be run again. */
export async function deleteTenantFolder(data: string, name: string): Promise<void> {
  if (name === DEFAULT_TENANT) throw new RangeError('That folder holds every tenant.');
  const folder = tenantFolder(data, name);
  for (const entry of await readdir(folder)) {
    if (entry !== SETTINGS_FILE) await rm(join(folder, entry), { recursive: true, force: true });
  }
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await syncFolder(dirname(folder));
}

function formatSettings({ id, quota }: Tenant): string {
  return `${JSON.stringify({ id, quota })}\n`;
}
