import type { Command } from 'commander';
import { nonEmpty } from './arguments.ts';
import { examples, type OptionsOf, overwriteOption, vaultCommand } from './command-parts.ts';

const APP_HELP =
  'where the web app is served (default: $STREW_APP, or "app" in the providers file)';

export function addLinkCommands(program: Command, optionsOf: OptionsOf): void {
  const link = program
    .command('link')
    .summary('share by link, and fetch what a link holds')
    .description(
      'A link is an encrypted copy of a file or a folder, which anyone with its URL can read. Its ' +
        'password comes from $STREW_LINK_PASSWORD, or else from a prompt.',
    )
    .addHelpText(
      'after',
      examples(
        'link create Photos --password',
        'link ls',
        'link revoke 3fa1c09b',
        "link get 'URL' .",
      ),
    );
  const owner = () => import('./commands/link.ts');
  const reader = () => import('./commands/link-get.ts');

  const create = vaultCommand(link, 'create')
    .summary('share a file or a folder')
    .description('Copies PATH as it is now, and prints the link’s URL.')
    .argument('<PATH>', 'a file or a folder in the vault; "/" is all of it', nonEmpty)
    .option('--password', 'ask for a password that readers will need too')
    .option('--app <URL>', APP_HELP, nonEmpty);
  create.action(async (path: string) => (await owner()).create(path, optionsOf(create)));

  const ls = vaultCommand(link, 'ls', { isDefault: true })
    .summary('list the vault’s links, or what one link holds')
    .argument('[URL]', 'a link to look into, which needs no vault');
  ls.action(async (url: string | undefined) =>
    url === undefined ? (await owner()).ls(optionsOf(ls)) : (await reader()).ls(url, optionsOf(ls)),
  );

  const revoke = vaultCommand(link, 'revoke')
    .summary('delete a link’s copy')
    .description(
      'Deletes the copy at every provider. If one is away, the exit code is 1, and "gc", "repair" ' +
        'or this command finishes later.',
    )
    .argument('<LINK>', 'its URL, or the start of its id', nonEmpty);
  revoke.action(async (which: string) => (await owner()).revoke(which, optionsOf(revoke)));

  const get = link
    .command('get')
    .summary('fetch what a link holds, with no vault')
    .description('Restores the link’s file or folder as TARGET, as "get" does.')
    .argument('<URL>', 'the link, in quotes', nonEmpty)
    .argument('[TARGET]', 'where it goes; "-" is standard output (default: its own name)', nonEmpty)
    .option('--path <PATH>', 'only this file or folder of a shared folder', nonEmpty)
    .addOption(overwriteOption());
  get.action(async (url: string, target: string | undefined) =>
    (await reader()).get(url, target, optionsOf(get)),
  );

  const check = vaultCommand(link, 'check')
    .summary('find out which providers can serve links')
    .description(
      'Reads from each provider as a stranger would, and says what to set where that fails.',
    )
    .option('--app <URL>', APP_HELP, nonEmpty);
  check.action(async () => (await owner()).check(optionsOf(check)));

  const publicUrl = vaultCommand(link, 'public-url')
    .summary('say where a bucket is published')
    .description('For every device: the address that serves a bucket’s top folder to anyone.')
    .argument('<PROVIDER>', 'the bucket’s name, or the provider’s name, address or id', nonEmpty)
    .argument('<URL>', 'such as https://files.example.org, or "none"', nonEmpty);
  publicUrl.action(async (provider: string, url: string) =>
    (await owner()).publicUrl(provider, url, optionsOf(publicUrl)),
  );
}
