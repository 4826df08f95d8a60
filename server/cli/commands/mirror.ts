import { type Command, Option } from 'commander';
import { DEFAULT_RESERVED_SLOTS, MAX_RESERVED_SLOTS } from '../../../web/engine/index.ts';
import { nonEmpty, numberFrom } from '../arguments.ts';
import { keygen, share } from '../mirror/key-files.ts';
import { check, recover, rekey } from '../mirror/maintenance.ts';
import { restore } from '../mirror/restore.ts';
import { update } from '../mirror/update.ts';
import { examples, overwriteOption, running, withVaultOptions } from '../options.ts';

const MIRROR = 'a mirrored file, or a folder of them';

export function define(mirror: Command): void {
  mirror
    .summary('keep an encrypted copy on deduplicating storage')
    .description(
      'Keeps an encrypted copy of a file or a folder, whose 4 KiB blocks the storage can still ' +
        'deduplicate. It needs no vault. "strew mirror SOURCE MIRROR" is short for "update".',
    )
    .addHelpText(
      'after',
      examples(
        'mirror keygen keys.json',
        'mirror ~/VMs /mnt/nas/vms --keys keys.json',
        'mirror restore /mnt/nas/vms ./restored --keys keys.json',
      ),
    );
  addFileCommands(mirror);
  addKeyCommands(mirror);
}

function addFileCommands(mirror: Command): void {
  withKeys(mirror.command('update', { isDefault: true }))
    .summary('create a mirror, or write what has changed')
    .description(
      'Makes MIRROR an encrypted copy of SOURCE. A file that is there is updated in place: only ' +
        'its changed blocks are written, and after a crash each block is either old or new.',
    )
    .argument('<SOURCE>', 'a file or a folder', nonEmpty)
    .argument('<MIRROR>', 'its mirror; a file may also go inside a folder', nonEmpty)
    .option('--delete', 'remove the mirrored files that SOURCE no longer has')
    .option('--repair', 'also read the mirror, and write again whatever is damaged')
    .addOption(
      new Option('--quick', 'skip files whose size and time are unchanged').conflicts('repair'),
    )
    .option(
      '--reserved <R>',
      'reserved key slots of new files: more make updates faster, and take more space',
      numberFrom(1, MAX_RESERVED_SLOTS),
      DEFAULT_RESERVED_SLOTS,
    )
    .addHelpText('after', examples('mirror update ~/VMs /mnt/nas/vms --delete --keys keys.json'))
    .action(running(update));

  withKeys(mirror.command('restore'))
    .summary('decrypt a mirror')
    .description(
      'Restores MIRROR as TARGET, as "get" does, and checks every block. Files that cannot be ' +
        'restored are listed, the rest is restored, and the exit code is 1.',
    )
    .argument('<MIRROR>', MIRROR, nonEmpty)
    .argument('<TARGET>', 'where it goes; "-" is standard output', nonEmpty)
    .option('--partial', 'leave out a folder’s files that cannot be read, as is the default')
    .addOption(overwriteOption())
    .addHelpText('after', examples('mirror restore /mnt/nas/vms/web.img . --keys keys.json'))
    .action(running(restore));

  withKeys(mirror.command('check'))
    .summary('look for damage')
    .description('Checks every block against its key. The exit code is 1 if anything is damaged.')
    .argument('<MIRROR>', MIRROR, nonEmpty)
    .option('--metadata-only', 'read only the metadata blocks, about 1% of a large file')
    .addHelpText('after', examples('mirror check /mnt/nas/vms --metadata-only --keys keys.json'))
    .action(running(check));

  withKeys(mirror.command('recover'))
    .summary('tidy up after a crash, without the source')
    .description(
      'Settles each block that a crash left between two keys, and drops what lies past the end ' +
        'of a file. An update does the same by itself, and a restore does not need it.',
    )
    .argument('<MIRROR>', MIRROR, nonEmpty)
    .addHelpText('after', examples('mirror recover /mnt/nas/vms --keys keys.json'))
    .action(running(recover));
}

function addKeyCommands(mirror: Command): void {
  withVaultOptions(mirror.command('keygen'))
    .summary('make a key file')
    .description(
      'Makes an inner key and an outer key. Mirrors under one inner key deduplicate against each ' +
        'other. It takes the outer key to read a mirror.',
    )
    .argument('<FILE>', 'a new file', nonEmpty)
    .option('--join <FILE>', 'take the inner key that a team member has shared', nonEmpty)
    .addOption(new Option('--zone', 'derive the inner key from a vault’s zone').conflicts('join'))
    .addHelpText(
      'after',
      examples('mirror keygen keys.json', 'mirror keygen keys.json --join team.json'),
    )
    .action(running(keygen));

  withKeys(mirror.command('share'))
    .summary('export the inner key for a team')
    .description('Writes the inner key alone, for "keygen --join". It opens no mirror.')
    .argument('<FILE>', 'a new file', nonEmpty)
    .addHelpText('after', examples('mirror share team.json --keys keys.json'))
    .action(running(share));

  withKeys(mirror.command('rekey'))
    .summary('change the outer key')
    .description(
      'Puts MIRROR under another outer key, by rewriting only its metadata blocks. If it is cut ' +
        'short, the same command finishes it; until then, reading takes both key files.',
    )
    .argument('<MIRROR>', MIRROR, nonEmpty)
    .requiredOption('--to <FILE>', 'the new key file, which is made if it is not there', nonEmpty)
    .addHelpText('after', examples('mirror rekey /mnt/nas/vms --keys keys.json --to new.json'))
    .action(running(rekey));
}

function withKeys(command: Command): Command {
  return command.option(
    '--keys <FILE>',
    'the key file (default: $STREW_MIRROR_KEYS); further ones are only for reading',
    (path: string, earlier: string[] = []) => [...earlier, nonEmpty(path)],
  );
}
