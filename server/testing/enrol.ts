import type { Access } from '../node/access/levels.ts';
import { addTenant, getTenant } from '../node/access/tenants.ts';
import { issueToken } from '../node/access/tokens.ts';
import { DEFAULT_TENANT } from '../node/objects/tenant-folders.ts';
import { prepareDataFolder } from '../node/storage/data-folder.ts';

/** The tokens to issue, each under the name that the test knows it by. */
export type Holders<Name extends string> = Record<
  Name,
  { tenant?: string; quota?: number; access?: Access }
>;

/** Adds the holders' tenants to a data folder, and returns their tokens. */
export async function enrol<Name extends string>(
  data: string,
  holders: Holders<Name>,
): Promise<Record<Name, string>> {
  await prepareDataFolder(data);
  const tokens = {} as Record<Name, string>;
  for (const holder of Object.keys(holders) as Name[]) {
    const { tenant: name = DEFAULT_TENANT, quota, access = 'full' } = holders[holder];
    const tenant = await getTenant(data, name).catch(() => addTenant(data, name, quota));
    const grant = { access, tenant: access === 'metrics' ? undefined : tenant };
    tokens[holder] = (await issueToken(data, grant)).token;
  }
  return tokens;
}
