import { quote } from '../../../web/engine/util/text.ts';
import { edit } from '../editing.ts';
import { printResult } from '../output.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

export interface MkdirOptions extends VaultOptions {
  existOk?: boolean;
}

export function mkdir(typed: string, options: MkdirOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const existing = options.existOk ? await vault.find(typed) : undefined;
    const isMade = existing?.type !== 'folder';
    const { path } = isMade ? await edit(vault, (it) => vault.makeFolder(typed, it)) : existing;
    await printResult(options, { path, made: isMade }, [
      isMade ? `Made ${quote(path)}.` : `${quote(path || '/')} is there already.`,
    ]);
  });
}
