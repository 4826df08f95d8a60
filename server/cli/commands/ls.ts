import type { Entry, Vault } from '../../../web/engine/index.ts';
import { entryJson, entryLines } from '../entry-text.ts';
import { printResult } from '../output.ts';
import {
  entriesBelow,
  type VaultOptions,
  warnOfAbsentProviders,
  withVault,
} from '../vault-access.ts';

export interface LsOptions extends VaultOptions {
  recursive?: boolean;
}

export function ls(path: string | undefined, options: LsOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const { recursive = false } = options;
    const top = await vault.get(path ?? '');
    const entries = await entriesAt(vault, top, recursive);
    warnOfAbsentProviders(vault);
    const result = { path: top.path, entries: entries.map(entryJson) };
    await printResult(options, result, entryLines(entries, recursive ? 'path' : 'name'));
  });
}

async function entriesAt(vault: Vault, top: Entry, recursive: boolean): Promise<Entry[]> {
  if (top.type === 'file') return [top];
  return recursive ? entriesBelow(vault, top) : vault.list(top);
}
