import { count, quote } from '../../../../web/src/engine/util/text.ts';
import { printResult } from '../output.ts';
import { type VaultOptions, warnOfAbsentProviders, withVault } from '../vault-access.ts';

export function rm(path: string, options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const entry = await vault.get(path);
    const files = await vault.remove(entry);
    await vault.settled();
    warnOfAbsentProviders(vault);
    const contents = entry.type === 'folder' ? `, with ${count(files, 'file')}` : '';
    await printResult(options, { path: entry.path, files }, [
      `Removed ${quote(entry.path)}${contents}.`,
    ]);
  });
}
