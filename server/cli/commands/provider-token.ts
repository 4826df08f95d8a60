import { type Command, Option } from 'commander';
import { StrewError } from '../../../web/engine/index.ts';
import { ACCESS_LEVELS, type Access } from '../../node/access/levels.ts';
import { getTenant } from '../../node/access/tenants.ts';
import { type Grant, issueToken, revokeToken } from '../../node/access/tokens.ts';
import { listTokens, untilInEffect } from '../../node/admin.ts';
import { DEFAULT_TENANT } from '../../node/objects/tenant-folders.ts';
import { nonEmpty } from '../arguments.ts';
import { adminCommand, type NodeFolderOptions, withNodeFolder } from '../node-folder.ts';
import { running } from '../options.ts';
import { note, printResult, warn } from '../output.ts';
import { alignColumns } from '../terminal-text.ts';

interface AddTokenOptions extends NodeFolderOptions {
  access: Access;
  tenant?: string;
  label?: string;
}

export function defineToken(token: Command): void {
  token.summary('issue, list and revoke tokens');
  adminCommand(token, 'add', 'issue a token, and print it once')
    .option('--tenant <NAME>', 'whose objects it reaches (default: "default")', nonEmpty)
    .addOption(
      new Option('--access <LEVEL>', 'what it allows').choices(ACCESS_LEVELS).default('full'),
    )
    .option('--label <TEXT>', 'a reminder of who holds it', nonEmpty)
    .action(running(add));

  adminCommand(token, 'ls', 'list the tokens, without their secrets').action(running(list));

  adminCommand(token, 'revoke <ID>', 'revoke a token, by its id or by itself').action(
    running(revoke),
  );
}

async function add(options: AddTokenOptions): Promise<void> {
  const { data, access, label, tenant: name = DEFAULT_TENANT } = options;
  if (access === 'metrics' && options.tenant !== undefined) {
    throw new StrewError('invalid', 'Metrics cover every tenant, so leave --tenant out.');
  }
  const use = name === DEFAULT_TENANT ? 'create' : 'change';
  const { token, grant } = await withNodeFolder(data, use, async () => {
    const tenant = access === 'metrics' ? undefined : await getTenant(data, name);
    return issueToken(data, { access, tenant, label });
  });
  await untilInEffect();
  const scope = grant.tenant ? `${access} access to tenant ${name}` : 'access to the metrics';
  note(`Token ${grant.id} has ${scope}. Only its hash is kept, so copy it now:`);
  await printResult(options, { ...toJson(grant), token }, [token]);
}

async function list(options: NodeFolderOptions): Promise<void> {
  const { data } = options;
  const { grants, damaged } = await withNodeFolder(data, 'read', () => listTokens(data));
  for (const id of damaged)
    warn(`The file of token ${id} is damaged, so it is refused. Revoke it.`);
  const rows = grants.map(({ id, tenant, access, created, label }) => [
    id,
    tenant?.name ?? '-',
    access,
    created?.slice(0, 10) ?? '-',
    label ?? '-',
  ]);
  const table = alignColumns([['ID', 'TENANT', 'ACCESS', 'CREATED', 'LABEL'], ...rows]);
  await printResult(options, { tokens: grants.map(toJson) }, table);
}

async function revoke(idOrToken: string, options: NodeFolderOptions): Promise<void> {
  const { data } = options;
  const id = await withNodeFolder(data, 'change', () => revokeToken(data, idOrToken.trim()));
  await untilInEffect();
  await printResult(options, { id }, [`Revoked token ${id}.`]);
}

function toJson({ id, tenant, access, created, label }: Grant): object {
  return { id, tenant: tenant?.name, access, created, label };
}
