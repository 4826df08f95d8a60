import { count, quote } from '../../../web/engine/util/text.ts';
import { edit } from '../editing.ts';
import { printResult } from '../output.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

export function rm(path: string, options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const entry = await vault.get(path);
    const files = await edit(vault, (it) => vault.remove(entry, it));
    const contents = entry.type === 'folder' ? `, with ${count(files, 'file')}` : '';
    await printResult(options, { path: entry.path, files }, [
      `Removed ${quote(entry.path)}${contents}.`,
    ]);
  });
}
