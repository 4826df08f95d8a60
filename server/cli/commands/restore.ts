import type { Command } from 'commander';
import { type ClashChoice, joinPath, splitPath } from '../../../web/engine/index.ts';
import { nonEmpty } from '../arguments.ts';
import { refuseClash } from '../editing.ts';
import { clashOption, examples, running, withVaultOptions } from '../options.ts';
import { atOption, concludeHistoryRestore, shellWord, undoableEdit, undoLines } from '../past.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

interface RestoreOptions extends VaultOptions {
  at: string;
  to?: string;
  delete?: boolean;
  onClash?: ClashChoice;
}

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('bring a file or a folder back from history')
    .description(
      'Puts PATH back in the vault as it was at TIME, with its versions. It sends no data, and is a ' +
        'new change that can be undone. Folders merge, and only a file that differs is a clash.',
    )
    .argument('<PATH>', 'a file or a folder as it was named then; "/" is the whole vault', nonEmpty)
    .addOption(atOption().makeOptionMandatory())
    .option(
      '--to <FOLDER>',
      'restore into this folder of the vault (default: where it was)',
      nonEmpty,
    )
    .addOption(clashOption('fail, and restore nothing'))
    .option('--delete', 'also remove what the folder did not hold then')
    .addHelpText(
      'after',
      examples(
        'restore Photos --at before:3fa1c09b',
        'restore plan.txt --at 3d --on-clash new-version',
        'restore Photos --at 2026-01-31 --to Recovered',
      ),
    )
    .action(running(restore));
}

function restore(path: string, options: RestoreOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const { to, onClash = refuseClash, delete: removeOthers } = options;
    const past = await vault.history.at(options.at);
    const entry = await past.get(path);
    const there = await vault.find(joinPath(to ?? splitPath(entry.path).folder, entry.name));
    const { result: report, before } = await undoableEdit(vault, (it) =>
      vault.history.restore(past, [entry], { ...it, to, onClash, removeOthers }),
    );
    const now = report.restored[0]?.to;
    let undo: string[] = [];
    if (now !== undefined && before !== null) {
      const word = shellWord(now);
      undo =
        there?.path === now
          ? await undoLines(vault, before, `restore ${word} --on-clash new-version --delete`)
          : [`To undo it: strew rm ${word}`];
    }
    await concludeHistoryRestore(options, report, { path: now ?? null, before }, undo);
  });
}
