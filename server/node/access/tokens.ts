import { randomBytes } from 'node:crypto';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as v from 'valibot';
import { StrewError } from '../../../web/engine/errors.ts';
import { DEFAULT_TENANT, TENANT_NAME } from '../objects/tenant-folders.ts';
import {
  createPrivateFolder,
  exists,
  ignoring,
  readTextIfPresent,
  replaceFile,
  syncFolder,
} from '../util/files.ts';
import { keepSecret, sha256 } from './bearer.ts';
import { ACCESS_LEVELS, type Access } from './levels.ts';
import type { Tenant } from './tenants.ts';

// An issued token is a file named by the token's hash. It never changes, and revoking deletes it,
// so commands and nodes need no lock, and a full disk cannot stand in the way of a revocation.

/** Holds a token in the clear, for a node that has issued none. */
export const TOKEN_FILE = 'token';
export const FILE_TOKEN_ID = 'file';

const TOKENS_FOLDER = 'tokens';
const GRANT_FILE = /^([0-9a-f]{64})\.json$/;
const ID_DIGITS = 12;

/** What a token allows. Its `id` is no secret. */
export interface Grant {
  id: string;
  access: Access;
  /** A token for metrics has none. */
  tenant?: Pick<Tenant, 'name' | 'id'> | undefined;
  label?: string | undefined;
  created?: string;
}

const GrantFile = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    access: v.picklist(ACCESS_LEVELS),
    tenant: v.optional(
      v.object({ name: v.pipe(v.string(), v.regex(TENANT_NAME)), id: v.string() }),
    ),
    label: v.optional(v.string()),
    created: v.string(),
  }),
);

/** Issued tokens are 192 random bits, so a slow hash would add nothing. */
export function hashToken(token: string): string {
  return sha256(token).toString('hex');
}

export function idOf(hash: string): string {
  return hash.slice(0, ID_DIGITS);
}

/** Full access to the default tenant. */
export function ownersGrant(id: string): Grant {
  return { id, access: 'full', tenant: { name: DEFAULT_TENANT, id: DEFAULT_TENANT } };
}

export async function issueToken(
  data: string,
  { access, tenant, label }: Pick<Grant, 'access' | 'tenant' | 'label'>,
): Promise<{ token: string; grant: Grant }> {
  const token = `strew_${randomBytes(24).toString('hex')}`;
  const hash = hashToken(token);
  const stored = {
    access,
    tenant: tenant && { name: tenant.name, id: tenant.id },
    label,
    created: new Date().toISOString(),
  };
  await createPrivateFolder(join(data, TOKENS_FOLDER));
  await replaceFile(grantPath(data, hash), `${JSON.stringify(stored)}\n`, 0o600);
  return { token, grant: { id: idOf(hash), ...stored } };
}

export async function issuedHashes(data: string): Promise<string[]> {
  const names = await readdir(join(data, TOKENS_FOLDER)).catch(ignoring('ENOENT', 'ENOTDIR'));
  return names?.flatMap((name) => GRANT_FILE.exec(name)?.[1] ?? []) ?? [];
}

/** Undefined if the file is gone or damaged: such a token allows nothing. */
export async function readGrant(data: string, hash: string): Promise<Grant | undefined> {
  const grant = v.safeParse(GrantFile, await readTextIfPresent(grantPath(data, hash)));
  return grant.success ? { id: idOf(hash), ...grant.output } : undefined;
}

export async function readFileToken(data: string): Promise<string | undefined> {
  const text = await readTextIfPresent(join(data, TOKEN_FILE)).catch(ignoring('ENOTDIR'));
  return text?.trim() || undefined;
}

/** Makes the token file, unless tokens have been issued or revoked in this folder. */
export async function keepFileToken(data: string): Promise<string | undefined> {
  const path = join(data, TOKEN_FILE);
  const isManaged = (await exists(join(data, TOKENS_FOLDER))) && !(await exists(path));
  return isManaged ? undefined : keepSecret(path);
}

/** Takes a token's id, or the token itself. Returns the id. */
export async function revokeToken(data: string, idOrToken: string): Promise<string> {
  const fileToken = await readFileToken(data);
  if (fileToken !== undefined && [FILE_TOKEN_ID, fileToken].includes(idOrToken)) {
    await rm(join(data, TOKEN_FILE), { force: true });
    await syncFolder(data);
    await createPrivateFolder(join(data, TOKENS_FOLDER));
    return FILE_TOKEN_ID;
  }
  const offeredHash = hashToken(idOrToken);
  const hash = (await issuedHashes(data)).find(
    (it) => it === offeredHash || idOf(it) === idOrToken,
  );
  if (hash === undefined) {
    // The argument is not quoted, because it may be a secret.
    throw new StrewError(
      'not-found',
      'There is no such token. "strew provider token ls" shows their ids.',
    );
  }
  await rm(grantPath(data, hash), { force: true });
  await syncFolder(join(data, TOKENS_FOLDER));
  return idOf(hash);
}

function grantPath(data: string, hash: string): string {
  return join(data, TOKENS_FOLDER, `${hash}.json`);
}
