import type { Command } from 'commander';
import { quote } from '../../../web/engine/index.ts';
import { numberFrom } from '../arguments.ts';
import { isoTime, localTime } from '../entry-text.ts';
import { examples, running, withCopiesOption, withVaultOptions } from '../options.ts';
import { printResult, warn } from '../output.ts';
import { changeJson, changeLines, isSuspect } from '../past.ts';
import { type VaultOptions, warnOfAbsentProviders, withVault } from '../vault-access.ts';

interface HistoryOptions extends VaultOptions {
  limit?: number;
}

const SUSPECT =
  'A device has written what is marked "!". Unless that was a newer Strew, revoke its credentials, ' +
  'find the last good change with "strew ls --at ID", and run "strew discard --after ID". ' +
  'If it is your own discard or gc that was cut short, run that again instead.';

export function define(command: Command): void {
  withCopiesOption(withVaultOptions(command))
    .summary('list what has been done to the vault')
    .description(
      'Lists changes, newest first. In "ls", "get" and "restore", "--at ID" is the vault just after ' +
        'a change, and "--at before:ID" the vault just before it.',
    )
    .argument('[PATH]', 'only the changes to this file or folder, which may be gone')
    .option('--limit <N>', 'only the newest N', numberFrom(1))
    .addHelpText(
      'after',
      examples('history --limit 20', 'history Photos', 'ls --at before:3fa1c09b'),
    )
    .action(running(history));
}

function history(path: string | undefined, options: HistoryOptions): Promise<void> {
  return withVault({ ...options, ignoreNewer: true }, async (vault) => {
    const changes = await vault.history.list({ path, limit: options.limit });
    const since = await vault.history.since();
    warnOfAbsentProviders(vault);
    const none = `History has no change${path ? ` to ${quote(path)}` : ''}.`;
    const lines = changes.length > 0 ? changeLines(changes) : [none];
    if (since !== undefined) lines.push(`History goes back to ${localTime(since)}.`);
    if (changes.some(({ canUndo }) => canUndo))
      lines.push('To get back what a change took: strew restore PATH --at before:ID');
    const result = {
      since: since === undefined ? null : isoTime(since),
      changes: changes.map(changeJson),
    };
    await printResult(options, result, lines);
    if (changes.some(isSuspect)) warn(SUSPECT);
  });
}
