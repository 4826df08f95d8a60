import type { Command } from 'commander';
import type { Entry } from '../../../web/engine/index.ts';
import { count } from '../../../web/engine/index.ts';
import { numberFrom } from '../arguments.ts';
import { entryJson, entryLines } from '../entry-text.ts';
import { examples, running, withCopiesOption, withVaultOptions } from '../options.ts';
import { note, printResult, warn } from '../output.ts';
import { type VaultOptions, warnOfAbsentProviders, withVault } from '../vault-access.ts';

interface SearchCommandOptions extends VaultOptions {
  in?: string;
  limit: number;
}

export function define(command: Command): void {
  withCopiesOption(withVaultOptions(command))
    .summary('find files and folders by name')
    .description('Lists the entries whose names hold every WORD, in any case and with any accents.')
    .argument('<WORD...>', 'part of a name')
    .option('--in <FOLDER>', 'look only below this folder')
    .option('--limit <N>', 'stop after so many', numberFrom(1), 1000)
    .addHelpText('after', examples('search tax 2025', 'search .jpg --in Photos --json'))
    .action(running(search));
}

function search(words: readonly string[], options: SearchCommandOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const { limit } = options;
    const entries: Entry[] = [];
    const found = vault.search(words.join(' '), { folder: options.in, limit: limit + 1 });
    for await (const entry of found) entries.push(entry);
    const hasMore = entries.splice(limit).length > 0;
    warnOfAbsentProviders(vault);
    const result = { entries: entries.map(entryJson), more: hasMore };
    await printResult(options, result, entryLines(entries, 'path'));
    if (hasMore) warn(`Stopped after ${count(limit, 'match', 'matches')}. Raise --limit for more.`);
    if (entries.length === 0 && !options.json) note('No name matches.');
  });
}
