import { join } from 'node:path';
import { StrewError } from '../../../web/engine/errors.ts';
import { quote } from '../../../web/engine/util/index.ts';
import { sortedEntries } from '../util/files.ts';

// Where each tenant's store lies in a node's data folder.

export const TENANTS_FOLDER = 'tenants';
/** This tenant always exists. Its folder is the data folder itself. */
export const DEFAULT_TENANT = 'default';
/** One spelling of each name, also on a file system that ignores case. */
export const TENANT_NAME = /^[a-z0-9][a-z0-9_-]{0,62}$/;

export function tenantFolder(data: string, name: string): string {
  if (!TENANT_NAME.test(name)) {
    throw new StrewError(
      'invalid',
      `${quote(name)} cannot be a tenant's name. Use up to 63 lower-case letters, digits, "-" and "_".`,
    );
  }
  return name === DEFAULT_TENANT ? data : join(data, TENANTS_FOLDER, name);
}

/** The default tenant comes first. A name may belong to a folder that is not a tenant's. */
export async function tenantNames(data: string): Promise<string[]> {
  const entries = await sortedEntries(join(data, TENANTS_FOLDER));
  const names = entries.filter((name) => TENANT_NAME.test(name) && name !== DEFAULT_TENANT);
  return [DEFAULT_TENANT, ...names];
}
