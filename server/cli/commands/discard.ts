import type { Command } from 'commander';
import { count, parsePoint, StrewError } from '../../../web/engine/index.ts';
import { edit } from '../editing.ts';
import { PartlyDone } from '../failures.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { note, printResult } from '../output.ts';
import { changeJson, changeLines, point } from '../past.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

interface DiscardOptions extends VaultOptions {
  after: string;
  forGood?: boolean;
}

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('destroy every change after a given one')
    .description(
      'The way out after a hostile or broken device. It makes the vault what it was just after the ' +
        'change ID, and destroys all later changes for good, also those of other devices and those ' +
        'in a newer format. It also deletes the roots that are not in force. Revoke that device’s ' +
        'credentials first. It needs credentials that may delete. For a slip, use "strew restore".',
    )
    .requiredOption(
      '--after <ID>',
      'the last change to keep, from "strew history", or before:ID',
      point,
    )
    .option('--for-good', 'do it; without this, it only lists what would be destroyed')
    .addHelpText(
      'after',
      examples('discard --after 3fa1c09b', 'discard --after 3fa1c09b --for-good'),
    )
    .action(running(discard));
}

async function discard(options: DiscardOptions): Promise<void> {
  const { after, forGood } = options;
  if ('time' in parsePoint(after))
    throw new StrewError('invalid', '--after takes a change’s id, since a time may be false.');
  await withVault({ ...options, ignoreNewer: true }, async (vault) => {
    const later = await vault.history.list({ after });
    const changes = count(later.length, 'change');
    if (!forGood) {
      if (later.length > 0) for (const line of changeLines(later)) note(line);
      throw new StrewError(
        'invalid',
        `This would destroy ${changes} for good, with the files stored since. Nothing was changed. ` +
          'To go ahead, add --for-good.',
      );
    }
    // Roots go first, since forged ones can keep the vault from being changed.
    const { deleted: deletedRoots, remaining } = await vault.discardStrayRoots();
    await edit(vault, () => vault.history.discardAfter(after));
    const roots = deletedRoots > 0 ? ` and ${count(deletedRoots, 'root')}` : '';
    await printResult(options, { discarded: later.map(changeJson), deletedRoots, remaining }, [
      `Discarded ${changes}${roots} for good. Run "strew verify" to check the vault.`,
    ]);
    if (remaining.length > 0) throw new PartlyDone(remaining.join(' '));
  });
}
