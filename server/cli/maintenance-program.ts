import type { Command } from 'commander';
import { nonEmpty } from './arguments.ts';
import { examples, type OptionsOf, vaultCommand, withCopiesOption } from './command-parts.ts';

const OLD = 'a provider’s name, address or id, as "strew verify" shows them';
const NEW = 'an empty folder, or a providers file that lists one provider';
const KIT = 'where the new recovery kit goes: a new file, or the providers file in use';
const GONE =
  'vouch that OLD is lost and that no other device uses it: it is then given up though too few ' +
  'providers answer, or some files cannot be rebuilt';

export function addMaintenanceCommands(program: Command, optionsOf: OptionsOf): void {
  const verify = withCopiesOption(vaultCommand(program, 'verify'))
    .summary('check everything that is stored')
    .description(
      'Reads every root, record and pack, and says how many more losses the files survive. The ' +
        'exit code is 1 if anything is damaged or could not be checked.',
    )
    .option('--quick', 'read only a sample of each pack')
    .option('--files', 'list every file, not only the weakest')
    .addHelpText('after', examples('verify', 'verify --quick --json'));
  verify.action(async () => (await import('./commands/verify.ts')).verify(optionsOf(verify)));

  const repair = vaultCommand(program, 'repair')
    .summary('repair what is missing or damaged')
    .description(
      'Repairs roots, records and packs. Nodes and folders check their own packs. A bucket cannot, ' +
        'so its packs are downloaded. The exit code is 1 if the vault is still degraded.',
    )
    .option('--quick', 'repair only what is missing, cut short, or already found by verify')
    .option('--refill', 'also fill a provider that is wholly empty, such as a new disk')
    .addHelpText('after', examples('repair', 'repair --refill'));
  repair.action(async () => (await import('./commands/repair.ts')).repair(optionsOf(repair)));

  const change = async (command: Command, what: { add?: string; retire?: string }): Promise<void> =>
    (await import('./commands/change-providers.ts')).changeProviders(what, optionsOf(command));

  const add = vaultCommand(program, 'add-provider')
    .summary('add a provider')
    .description('Adds a provider, for new files and as a spare. Stored files stay where they are.')
    .argument('<NEW>', NEW, nonEmpty)
    .requiredOption('--kit <FILE>', KIT, nonEmpty)
    .addHelpText('after', examples('add-provider /mnt/disk7/strew --kit new-kit.json'));
  add.action((added: string) => change(add, { add: added }));

  const replace = vaultCommand(program, 'replace-provider')
    .summary('put a new provider in the place of another')
    .description(
      'Adds NEW, copies or rebuilds OLD’s packs there, and retires OLD, which may be gone. If ' +
        'it stops part-way, run it again.',
    )
    .argument('<OLD>', OLD, nonEmpty)
    .argument('<NEW>', NEW, nonEmpty)
    .requiredOption('--kit <FILE>', KIT, nonEmpty)
    .option('--gone-for-good', GONE)
    .addHelpText('after', examples('replace-provider "Node 3" bucket.json --kit new-kit.json'));
  replace.action((old: string, added: string) => change(replace, { add: added, retire: old }));

  const retire = vaultCommand(program, 'retire-provider')
    .summary('do without a provider')
    .description('Moves OLD’s packs to the other providers, if they are enough, and retires it.')
    .argument('<OLD>', OLD, nonEmpty)
    .requiredOption('--kit <FILE>', KIT, nonEmpty)
    .option(
      '--gone-for-good',
      'vouch that OLD is lost: retire it though some files cannot be rebuilt',
    )
    .addHelpText('after', examples('retire-provider /mnt/disk7/strew --kit new-kit.json'));
  retire.action((old: string) => change(retire, { retire: old }));

  const passphrase = vaultCommand(program, 'passphrase')
    .summary('set, change or remove the passphrase')
    .description(
      'Sets the passphrase to $STREW_NEW_PASSPHRASE, or to one from a prompt. All providers must ' +
        'answer. It does not shut out someone who has already opened the vault.',
    )
    .option('--keyless', 'use no passphrase: any k providers together can open the vault')
    .addHelpText('after', examples('passphrase', 'passphrase --keyless'));
  passphrase.action(async () =>
    (await import('./commands/passphrase.ts')).passphrase(optionsOf(passphrase)),
  );
}
