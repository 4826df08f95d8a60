import type { Command } from 'commander';
import { type ClashChoice, type MoveRequest, StrewError } from '../../web/engine/index.ts';
import { nonEmpty } from './arguments.ts';
import { edit, printMoves, refuseClash } from './editing.ts';
import { clashOption, withVaultOptions } from './options.ts';
import { type VaultOptions, withVault } from './vault-access.ts';

// What "mv" and "cp" share.

interface RearrangingOptions extends VaultOptions {
  exact?: boolean;
  onClash?: ClashChoice;
}

export function withRearrangingOptions(command: Command, withoutChoice: string): Command {
  return withVaultOptions(command)
    .usage('[options] <PATH...> <DESTINATION>')
    .argument('<PATH>', 'a file or a folder in the vault', nonEmpty)
    .argument('<MORE...>', 'further ones, and last the destination')
    .option('-T, --exact', 'take the destination as the new path, even if it is a folder')
    .addOption(clashOption(withoutChoice));
}

/** The last path is the destination. */
export function rearranging(
  verb: 'move' | 'copy',
): (first: string, more: string[], options: RearrangingOptions) => Promise<void> {
  return async (first, more, options) => {
    const paths = [first, ...more];
    const { exact, onClash = refuseClash } = options;
    const sources = paths.slice(0, -1);
    const destination = more.at(-1) ?? '';
    // An unset shell variable must not come to mean the top folder.
    if (paths.includes(''))
      throw new StrewError('invalid', 'A path is empty. The top folder is "/".');
    if (exact && sources.length > 1)
      throw new StrewError('invalid', '--exact takes one path only.');
    await withVault(options, async (vault) => {
      const there = await vault.find(destination);
      const moves: MoveRequest[] = [];
      for (const source of sources) {
        const { path, name, type } = await vault.get(source);
        // A folder finds itself when only the Unicode spelling of its name changes.
        const isFolder = there?.type === 'folder' && there.path !== path;
        const goesInside = !exact && (isFolder || sources.length > 1 || destination.endsWith('/'));
        moves.push({ from: path, to: goesInside ? `${destination}/${name}` : destination, type });
      }
      const report = await edit(vault, (it) => vault[verb](moves, { ...it, onClash }));
      await printMoves(options, verb === 'move' ? 'Moved' : 'Copied', report);
    });
  };
}
