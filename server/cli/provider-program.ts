import { type Command, Option } from 'commander';
import { ACCESS_LEVELS } from '../node/access/levels.ts';
import { DEFAULT_LIMITS, LOG_LEVELS } from '../node/http/settings.ts';
import { byteSize, nonEmpty, numberFrom, wholeNumber } from './arguments.ts';
import { examples, type OptionsOf } from './command-parts.ts';

const MAX_GRACE_SECONDS = 24 * 60 * 60;

/** `strew provider`, and the commands that manage a node's folder while it runs or rests. */
export function addProviderCommands(program: Command, optionsOf: OptionsOf): void {
  const { requestsPerSecond, requestsAtOnce, objectBytes } = DEFAULT_LIMITS;
  const provider = program
    .command('provider')
    .summary('run one storage node, or manage its tenants, tokens and space')
    .description('Runs one storage node. The commands below manage one, also while it runs.')
    .requiredOption('--data <DIR>', 'where the node keeps its data', nonEmpty)
    .option('--port <P>', 'the port; 0 picks a free one', wholeNumber, 7401)
    .option('--host <H>', 'the address to listen on', nonEmpty, '127.0.0.1')
    .option('--token <TOKEN>', 'for the default tenant (default: $STREW_TOKEN, or DIR/token)')
    .option(
      '--bucket <FILE>',
      'keep objects in the one s3 provider of this providers file',
      nonEmpty,
    )
    .option('--tls-cert <FILE>', 'serve HTTPS with this PEM certificate chain', nonEmpty)
    .option('--tls-key <FILE>', 'its PEM private key', nonEmpty)
    .option('--origin <URL...>', 'the only web pages that may call it (default: any)')
    .option('--rate <N>', 'requests a second for each token', numberFrom(1), requestsPerSecond)
    .option('--concurrency <N>', 'requests at once for each token', numberFrom(1), requestsAtOnce)
    .option(
      '--link-rate <N>',
      'reads of share links a second for each address; 0 serves none',
      wholeNumber,
      DEFAULT_LIMITS.linkReadsPerSecond,
    )
    .addOption(
      new Option('--max-object <SIZE>', 'the largest object to take')
        .argParser(byteSize)
        .default(objectBytes, '48MiB'),
    )
    .option(
      '--grace <SECONDS>',
      'how long requests may take to finish when it stops',
      numberFrom(0, MAX_GRACE_SECONDS),
      8,
    )
    .addOption(
      new Option('--log <LEVEL>', 'what to log to standard error')
        .choices(LOG_LEVELS)
        .default('problems'),
    )
    .hook('preSubcommand', refuseServerOptions)
    .addHelpText(
      'after',
      examples(
        'provider --data /mnt/disk1/strew --port 7411',
        'provider --data DIR --host :: --tls-cert chain.pem --tls-key key.pem',
        'provider tenant add alice --quota 50GB --data DIR',
        'provider token add --tenant alice --data DIR',
        'provider usage --data DIR',
      ),
    );
  provider.action(async () =>
    (await import('./commands/provider.ts')).provider(optionsOf(provider)),
  );
  addTenantCommands(provider.command('tenant').summary('add, list and remove tenants'), optionsOf);
  addTokenCommands(provider.command('token').summary('issue, list and revoke tokens'), optionsOf);
  addSpaceCommands(provider, optionsOf);
}

function addTenantCommands(tenant: Command, optionsOf: OptionsOf): void {
  const code = () => import('./commands/tenant.ts');
  const quota = () =>
    new Option('--quota <SIZE>', 'such as 50GB, or "none"').argParser((text) =>
      text === 'none' ? text : byteSize(text),
    );
  const add = adminCommand(tenant, 'add <NAME>', 'add a tenant').addOption(quota());
  add.action(async (name: string) => (await code()).add(name, optionsOf(add)));

  const set = adminCommand(tenant, 'set <NAME>', 'change a tenant’s quota');
  set.addOption(quota().makeOptionMandatory());
  set.action(async (name: string) => (await code()).set(name, optionsOf(set)));

  const list = adminCommand(tenant, 'ls', 'list the tenants, with what they use');
  list.action(async () => (await code()).list(optionsOf(list)));

  const copy = adminCommand(
    tenant,
    'export <NAME> <TARGET>',
    'copy a tenant’s objects to a folder',
  );
  copy.action(async (name: string, target: string) =>
    (await code()).exportTo(name, target, optionsOf(copy)),
  );

  const remove = adminCommand(tenant, 'rm <NAME>', 'remove a tenant and its tokens');
  remove.option('--delete-data', 'destroy its objects too; needed if it has any');
  remove.action(async (name: string) => (await code()).remove(name, optionsOf(remove)));
}

function addTokenCommands(token: Command, optionsOf: OptionsOf): void {
  const code = () => import('./commands/token.ts');
  const add = adminCommand(token, 'add', 'issue a token, and print it once')
    .option('--tenant <NAME>', 'whose objects it reaches (default: "default")', nonEmpty)
    .addOption(
      new Option('--access <LEVEL>', 'what it allows').choices(ACCESS_LEVELS).default('full'),
    )
    .option('--label <TEXT>', 'a reminder of who holds it', nonEmpty);
  add.action(async () => (await code()).add(optionsOf(add)));

  const list = adminCommand(token, 'ls', 'list the tokens, without their secrets');
  list.action(async () => (await code()).list(optionsOf(list)));

  const revoke = adminCommand(token, 'revoke <ID>', 'revoke a token, by its id or by itself');
  revoke.action(async (id: string) => (await code()).revoke(id, optionsOf(revoke)));
}

function addSpaceCommands(provider: Command, optionsOf: OptionsOf): void {
  const summaries = {
    usage: 'show logical and physical bytes, by tenant and in all',
    reclaim: 'free all space that deleted packs still take',
    reindex: 'rebuild the index of deduplicated spans',
  };
  for (const name of ['usage', 'reclaim', 'reindex'] as const) {
    const command = adminCommand(provider, name, summaries[name]);
    command.action(async () =>
      (await import('./commands/node-space.ts'))[name](optionsOf(command)),
    );
  }
}

function adminCommand(parent: Command, nameAndArguments: string, description: string): Command {
  return parent
    .command(nameAndArguments, { isDefault: nameAndArguments === 'ls' })
    .description(description)
    .addHelpText('after', '\nIt also needs --data DIR, the node’s data folder, and takes --json.');
}

/** Commander would take them and do nothing. */
function refuseServerOptions(provider: Command): void {
  const isGiven = (option: Option) =>
    provider.getOptionValueSource(option.attributeName()) === 'cli';
  const stray = provider.options.find((option) => option.long !== '--data' && isGiven(option));
  if (stray) provider.error(`${stray.long} is only for running a node`);
}
