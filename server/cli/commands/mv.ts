import { type ClashChoice, type MoveRequest, StrewError } from '../../../web/engine/index.ts';
import { at } from '../../../web/engine/util/lists.ts';
import { edit, printMoves, refuseClash } from '../editing.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

export interface MvOptions extends VaultOptions {
  exact?: boolean;
  onClash?: ClashChoice;
}

/** The last path is the destination. */
export async function mv(paths: readonly string[], options: MvOptions): Promise<void> {
  const { exact, onClash = refuseClash } = options;
  const sources = paths.slice(0, -1);
  const destination = at(paths, sources.length);
  // An unset shell variable must not come to mean the top folder.
  if (paths.includes(''))
    throw new StrewError('invalid', 'A path is empty. The top folder is "/".');
  if (exact && sources.length > 1) throw new StrewError('invalid', '--exact moves one path only.');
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
    const report = await edit(vault, (it) => vault.move(moves, { ...it, onClash }));
    await printMoves(options, 'Moved', report);
  });
}
