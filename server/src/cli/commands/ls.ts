import type { Entry, Vault } from '../../../../web/src/engine/index.ts';
import { formatBytes } from '../../../../web/src/engine/util/text.ts';
import { printResult } from '../output.ts';
import { alignColumns, LOCAL_TIME } from '../terminal-text.ts';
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
    const rows = entries.map((entry) => [
      entry.type === 'file' ? formatBytes(entry.size) : '-',
      LOCAL_TIME.format(entry.modified),
      (recursive ? entry.path : entry.name) + (entry.type === 'folder' ? '/' : ''),
    ]);
    warnOfAbsentProviders(vault);
    const result = { path: top.path, entries: entries.map(toJson) };
    await printResult(options, result, alignColumns(rows, [0]));
  });
}

async function entriesAt(vault: Vault, top: Entry, recursive: boolean): Promise<Entry[]> {
  if (top.type === 'file') return [top];
  return recursive ? entriesBelow(vault, top) : vault.list(top);
}

function toJson(entry: Entry): object {
  const { type, name, path } = entry;
  const size = entry.type === 'file' ? entry.size : undefined;
  return { type, name, path, size, modified: new Date(entry.modified).toISOString() };
}
