import { resolve, sep } from 'node:path';
import { type Command, Option } from 'commander';
import { count, formatBytes, messageOf, StrewError } from '../../../web/engine/index.ts';
import { addTenant, setQuota, type Tenant } from '../../node/access/tenants.ts';
import { exportTenant, listTenants, removeTenant, untilInEffect } from '../../node/admin.ts';
import { runMaintenance } from '../../node/dedup/maintenance-requests.ts';
import { SharedFolder } from '../../node/dedup/shared-folder.ts';
import { exists } from '../../node/util/files.ts';
import { byteSize } from '../arguments.ts';
import { PartlyDone } from '../failures.ts';
import { adminCommand, type NodeFolderOptions, withNodeFolder } from '../node-folder.ts';
import { running } from '../options.ts';
import { note, printResult, warn } from '../output.ts';
import { alignColumns } from '../terminal-text.ts';

interface TenantOptions extends NodeFolderOptions {
  quota?: number | 'none';
  deleteData?: boolean;
}

export function defineTenant(tenant: Command): void {
  tenant.summary('add, list and remove tenants');
  const quota = () =>
    new Option('--quota <SIZE>', 'such as 50GB, or "none"').argParser((text) =>
      text === 'none' ? text : byteSize(text),
    );
  adminCommand(tenant, 'add <NAME>', 'add a tenant').addOption(quota()).action(running(add));

  adminCommand(tenant, 'set <NAME>', 'change a tenant’s quota')
    .addOption(quota().makeOptionMandatory())
    .action(running(set));

  adminCommand(tenant, 'ls', 'list the tenants, with what they use').action(running(list));

  adminCommand(tenant, 'export <NAME> <TARGET>', 'copy a tenant’s objects to a folder').action(
    running(exportTo),
  );

  adminCommand(tenant, 'rm <NAME>', 'remove a tenant and its tokens')
    .option('--delete-data', 'destroy its objects too; needed if it has any')
    .action(running(remove));
}

async function add(name: string, options: TenantOptions): Promise<void> {
  const { data } = options;
  const tenant = await withNodeFolder(data, 'create', () =>
    addTenant(data, name, quotaOf(options)),
  );
  await printResult(options, toJson(tenant), [
    `Added tenant ${name}, with ${quotaInWords(tenant)}.`,
  ]);
  note(`Give it a token with: strew provider token add --data ${data} --tenant ${name}`);
}

async function set(name: string, options: TenantOptions): Promise<void> {
  const { data } = options;
  const tenant = await withNodeFolder(data, 'change', () => setQuota(data, name, quotaOf(options)));
  await untilInEffect();
  await printResult(options, toJson(tenant), [`Tenant ${name} now has ${quotaInWords(tenant)}.`]);
}

async function list(options: TenantOptions): Promise<void> {
  const tenants = await withNodeFolder(options.data, 'read', () => listTenants(options.data));
  const rows = tenants.map(({ name, objects, bytes, quota }) => [
    name,
    String(objects),
    formatBytes(bytes),
    quota === undefined ? 'none' : formatBytes(quota),
  ]);
  const result = tenants.map((it) => ({ ...toJson(it), objects: it.objects, usedBytes: it.bytes }));
  const table = alignColumns([['TENANT', 'OBJECTS', 'USED', 'QUOTA'], ...rows], [1, 2]);
  await printResult(options, { tenants: result }, table);
}

async function remove(name: string, options: TenantOptions): Promise<void> {
  const { data } = options;
  const { objects } = await withNodeFolder(data, 'change', async () => {
    const hasSpans = await exists(new SharedFolder(data).userPath(name));
    const usage = await removeTenant(data, name, options);
    if (hasSpans) await reclaimOrWarn(options);
    return usage;
  });
  await printResult(options, { name, deletedObjects: objects }, [
    `Removed tenant ${name}, with its tokens and ${count(objects, 'object')}.`,
  ]);
}

async function exportTo(name: string, target: string, options: TenantOptions): Promise<void> {
  const { data, signal } = options;
  if ((resolve(target) + sep).startsWith(resolve(data) + sep)) {
    throw new StrewError('invalid', 'The target must lie outside the node’s data folder.');
  }
  const { objects, damaged } = await withNodeFolder(data, 'read', () =>
    exportTenant(data, name, target, signal),
  );
  await printResult(options, { name, objects, damaged }, [
    `Copied ${count(objects, 'object')} of tenant ${name} to ${target}.`,
    ...damaged.map((object) => `Damaged, and left out: ${object}`),
  ]);
  if (damaged.length > 0) {
    throw new PartlyDone(`${count(damaged.length, 'object')} could not be copied.`);
  }
}

async function reclaimOrWarn({ data, signal }: TenantOptions): Promise<void> {
  await runMaintenance(data, 'reclaim', { signal }).catch((error) => {
    signal.throwIfAborted();
    warn(`Its deduplicated data is still on the disk. ${messageOf(error)}`);
  });
}

function quotaOf({ quota }: TenantOptions): number | undefined {
  return quota === 'none' ? undefined : quota;
}

function quotaInWords({ quota }: Tenant): string {
  return quota === undefined ? 'no quota' : `a quota of ${formatBytes(quota)}`;
}

function toJson({ name, quota }: Tenant): object {
  return { name, quotaBytes: quota };
}
