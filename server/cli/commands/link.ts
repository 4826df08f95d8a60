import { type Command, InvalidArgumentError } from 'commander';
import {
  count,
  describeEnforcement,
  describeLinkPlan,
  describeLinkSurvival,
  describeLinkTrouble,
  describeNewLink,
  describeRevocation,
  formatBytes,
  type Link,
  type LinkHost,
  type LinkPlan,
  linkIdOf,
  messageOf,
  parseExpiry,
  parseLinkUrl,
  quote,
  REACH_WARNINGS,
  StrewError,
} from '../../../web/engine/index.ts';
import { nonEmpty } from '../arguments.ts';
import { isoTime, localTime, SHORT_ID_DIGITS } from '../entry-text.ts';
import { PartlyDone } from '../failures.ts';
import { examples, overwriteOption, running, withVaultOptions } from '../options.ts';
import { note, printResult, warn } from '../output.ts';
import { chooseLinkPassword } from '../passphrase.ts';
import { withProgress } from '../progress.ts';
import { loadProvidersFile } from '../providers-file.ts';
import { alignColumns } from '../terminal-text.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';
import { getFromLink, listLinkContents } from './link-get.ts';

const APP_HELP =
  'where the web app is served (default: $STREW_APP, or "app" in the providers file)';
const TRY_OUT_APP = 'http://127.0.0.1:7400/';

interface LinkOptions extends VaultOptions {
  app?: string;
  password?: boolean;
  expires?: string;
}

export function define(link: Command): void {
  link
    .summary('share by link, and fetch what a link holds')
    .description(
      'A link is an encrypted copy of files or folders, which anyone with its URL can read. Its ' +
        'password comes from $STREW_LINK_PASSWORD, or else from a prompt.',
    )
    .addHelpText(
      'after',
      examples(
        'link create Photos --password',
        'link create plan.pdf budget.ods --expires 7d',
        'link ls',
        'link revoke 3fa1c09b',
        "link get 'URL' .",
      ),
    );

  withVaultOptions(link.command('create'))
    .summary('share files or folders')
    .description('Copies each PATH as it is now, and prints the link’s URL.')
    .argument(
      '<PATH...>',
      'a file or a folder in the vault; "/" is all of it',
      (path, before: string[] = []) => [...before, nonEmpty(path)],
    )
    .option('--expires <TIME>', 'after a duration such as 12h or 7d, or at a date or time', expiry)
    .option('--password', 'ask for a password that readers will need too')
    .option('--app <URL>', APP_HELP, nonEmpty)
    .action(running(create));

  withVaultOptions(link.command('ls', { isDefault: true }))
    .summary('list the vault’s links, or what one link holds')
    .argument('[URL]', 'a link to look into, which needs no vault')
    .action(
      running((url: string | undefined, options: VaultOptions) =>
        url === undefined ? ls(options) : listLinkContents(url, options),
      ),
    );

  withVaultOptions(link.command('revoke'))
    .summary('delete a link’s copy')
    .description(
      'Deletes the copy at every provider. If one is away, the exit code is 1, and "gc", "repair" ' +
        'or this command finishes later.',
    )
    .argument('<LINK>', 'its URL, or the start of the id that "link ls" shows', nonEmpty)
    .action(running(revoke));

  link
    .command('get')
    .summary('fetch what a link holds, with no vault')
    .description('Restores the link’s file or folder as TARGET, as "get" does.')
    .argument('<URL>', 'the link, in quotes', nonEmpty)
    .argument('[TARGET]', 'where it goes; "-" is standard output (default: its own name)', nonEmpty)
    .option('--path <PATH>', 'only this file or folder of a shared folder', nonEmpty)
    .addOption(overwriteOption())
    .action(running(getFromLink));

  withVaultOptions(link.command('check'))
    .summary('find out which providers can serve links')
    .description(
      'Reads from each provider as a stranger would, and says what to set where that fails.',
    )
    .option('--app <URL>', APP_HELP, nonEmpty)
    .action(running(check));

  withVaultOptions(link.command('public-url'))
    .summary('say where a bucket is published')
    .description('For every device: the address that serves a bucket’s top folder to anyone.')
    .argument('<PROVIDER>', 'the bucket’s name, or the provider’s name, address or id', nonEmpty)
    .argument('<URL>', 'such as https://files.example.org, or "none"', nonEmpty)
    .action(running(publicUrl));
}

function expiry(text: string): string {
  try {
    parseExpiry(text);
    return text;
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

async function create(paths: string[], options: LinkOptions): Promise<void> {
  const { signal } = options;
  const app = await appAddress(options);
  // Once the copy has begun, Ctrl-C leaves the vault open, so that the copy can be deleted again.
  const open = new AbortController();
  const closeVault = (): void => open.abort(signal.reason);
  signal.addEventListener('abort', closeVault);
  await withVault({ ...options, signal: open.signal }, async (vault) => {
    const entries = await Promise.all(paths.map((path) => vault.get(path)));
    const plan = await vault.links.plan(app);
    for (const line of plan.hosts.filter(({ advice }) => advice).flatMap(linesOf)) note(line);
    if (plan.chosen.length === 0) throw new StrewError('too-few-providers', describeLinkPlan(plan));
    const password = await chooseLinkPassword(signal, options.password === true);
    signal.removeEventListener('abort', closeVault);
    let progress = { doneBytes: 0, totalBytes: 0 };
    const link = await withProgress(
      () => progress,
      () =>
        vault.links.create(entries, {
          expires: options.expires,
          app,
          password,
          plan,
          signal,
          onProgress: (now) => (progress = now),
        }),
    );
    await vault.settled();
    await printResult(options, { ...toJson(link), reach: plan.reach }, [link.url]);
    const lock = link.hasPassword ? 'with a password' : 'with no password';
    note(`Link ${shortId(link)} holds ${amountOf(link)}, ${lock}. ${describeNewLink(link, plan)}`);
    if (link.expires !== undefined) note(describeExpiry(link.expires, link));
    if (plan.reach !== 'anywhere') warn(REACH_WARNINGS[plan.reach]);
  });
}

function ls(options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const links = await vault.links.list();
    const rows = alignColumns(
      links.map((it) => [shortId(it), localTime(it.created), amountOf(it), sourceOf(it)]),
    );
    const lines = links.flatMap((link, i) => [
      rows[i] ?? '',
      ...stateOf(link).map((line) => `  ${line}`),
    ]);
    await printResult(
      options,
      { links: links.map(toJson) },
      links.length ? lines : ['Nothing is shared.'],
    );
  });
}

async function revoke(which: string, options: VaultOptions): Promise<void> {
  const ticket = which.includes('#') ? await parseLinkUrl(which) : undefined;
  const start = ticket ? await linkIdOf(ticket.secret, ticket.expires) : which;
  await withVault(options, async (vault) => {
    const [link, other] = (await vault.links.list()).filter(
      (it) => it.id.startsWith(start) || shortId(it).startsWith(start),
    );
    if (!link || other) {
      const what = ticket ? 'That URL' : quote(which);
      throw new StrewError(
        'not-found',
        `${what} is not one of the links that "strew link ls" lists.`,
      );
    }
    const revocation = await vault.links.revoke(link.id);
    await vault.settled();
    const isDone = revocation.waitingFor.length === 0;
    const words = describeRevocation(revocation);
    const waitingFor = revocation.waitingFor.map(({ provider }) => provider);
    const result = {
      id: link.id,
      path: link.path,
      mayStillOpen: revocation.mayStillOpen,
      waitingFor,
    };
    await printResult(options, result, isDone ? [words] : []);
    if (!isDone) throw new PartlyDone(`${words} "strew gc" or "strew repair" finishes it later.`);
  });
}

async function check(options: LinkOptions): Promise<void> {
  const app = await appAddress(options);
  await withVault(options, async (vault) => {
    const plan = await vault.links.plan(app);
    const canShare = plan.chosen.length > 0;
    await printResult(options, planToJson(plan), [
      ...plan.hosts.flatMap(linesOf),
      ...(canShare ? [describeLinkPlan(plan)] : []),
    ]);
    if (!canShare) throw new PartlyDone(describeLinkPlan(plan));
    if (plan.reach !== 'anywhere') warn(REACH_WARNINGS[plan.reach]);
  });
}

function publicUrl(provider: string, url: string, options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const publicUrl = url === 'none' ? undefined : url;
    await vault.links.setPublicUrl(provider, publicUrl);
    await vault.settled();
    await printResult(options, { publicUrl }, ['Saved. "strew link check" tries it.']);
  });
}

async function appAddress({ app, providers }: LinkOptions): Promise<string> {
  const known = app || process.env.STREW_APP || (await loadProvidersFile(providers)).app;
  if (!known) note(`Links will open at ${TRY_OUT_APP}. Say where your web app is with --app.`);
  return known || TRY_OUT_APP;
}

function linesOf({ label, address, advice, isBucket }: LinkHost): string[] {
  const { cause = '', fix, paste } = advice ?? {};
  const command =
    isBucket && !address && fix ? 'To give a public URL: strew link public-url BUCKET URL' : '';
  const details = [fix, ...(paste?.split('\n') ?? []), command].filter(Boolean);
  return [
    `${label} ${address ? 'serves' : 'does not serve'} links. ${cause}`.trim(),
    ...details.map((line) => `  ${line}`),
  ];
}

function stateOf(link: Link): string[] {
  const url = link.url ? [`${link.url}${link.hasPassword ? '  (needs its password)' : ''}`] : [];
  const expiry = link.url && link.expires !== undefined ? describeExpiry(link.expires, link) : [];
  return [url, describeLinkTrouble(link) ?? describeLinkSurvival(link), expiry].flat();
}

function describeExpiry(expires: number, { notEnforcedBy }: Link): string {
  return `It expires ${localTime(expires)}. ${describeEnforcement(notEnforcedBy)}`;
}

function sourceOf({ path, selection }: Link): string {
  if (!selection) return path || '/';
  const { items, names } = selection;
  const more = items > names.length ? ` and ${items - names.length} more` : '';
  return `${path}/: ${names.join(', ')}${more}`;
}

/** The id of a link that expires starts with its expiry, which others may share. */
function shortId({ id, expires }: Link): string {
  return expires === undefined ? id.slice(0, SHORT_ID_DIGITS) : id.slice(-SHORT_ID_DIGITS);
}

function amountOf({ files, bytes }: Link): string {
  return `${count(files, 'file')}, ${formatBytes(bytes)}`;
}

function toJson(link: Link): object {
  const { id, type, path, url, files, bytes, state, survives, waitingFor } = link;
  const [created, passwordProtected] = [isoTime(link.created), link.hasPassword];
  return {
    id,
    type,
    path,
    items: link.selection?.items ?? 1,
    created,
    expires: link.expires === undefined ? null : isoTime(link.expires),
    notEnforcedBy: link.notEnforcedBy,
    url,
    files,
    bytes,
    passwordProtected,
    state,
    survives,
    waitingFor,
  };
}

function planToJson({ hosts, chosen, k, r, reach }: LinkPlan): object {
  const providers = hosts.map((host) => {
    const { id, label, address, publicUrl, advice } = host;
    const { cause, fix, paste } = advice ?? {};
    return {
      id,
      label,
      chosen: chosen.includes(host),
      enforcesExpiry: host.enforcesExpiry === true,
      address,
      publicUrl,
      cause,
      fix,
      paste,
    };
  });
  return { k, r, reach, providers };
}
