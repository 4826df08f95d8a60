import type { Command } from 'commander';
import type { Sizes, Usage } from '../../../web/engine/index.ts';
import { describeHeldBytes, formatBytes, SPACE_PARTS } from '../../../web/engine/index.ts';
import { examples, running, withCopiesOption, withVaultOptions } from '../options.ts';
import { printResult } from '../output.ts';
import { type VaultOptions, warnOfAbsentProviders, withVault } from '../vault-access.ts';

const COLUMNS: [field: keyof Sizes, title: string, meaning: string][] = [
  ['logicalBytes', 'Logical data', 'every version of every file, and the trash'],
  ['logicalShareBytes', 'Logical shares', 'their pieces, if nothing were deduplicated'],
  ['transferredBytes', 'Transferred', 'their pieces, with each stored chunk counted once'],
  ['heldBytes', 'Held', 'all packs, with what "strew gc" would free'],
];
const NAME_WIDTH = 16;

export function define(command: Command): void {
  withCopiesOption(withVaultOptions(command))
    .summary('show the space that the vault takes, and what deduplication saves')
    .description('Shows the sizes of the vault’s files, before and after deduplication.')
    .addHelpText('after', examples('usage', 'usage --json'))
    .action(running(usage));
}

function usage(options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const sizes = await vault.usage({ signal: options.signal });
    const { logicalShareBytes, transferredBytes, space, schemes, providers } = sizes;
    const saved = logicalShareBytes - transferredBytes;
    const percent = ((100 * saved) / logicalShareBytes).toFixed(1);
    const row = (name: string, cells: string[]): string =>
      name.padEnd(NAME_WIDTH) + cells.map((cell) => cell.padStart(NAME_WIDTH)).join('');
    const byScheme = [
      row(
        '',
        COLUMNS.map(([, title]) => title),
      ),
      ...schemes.map((it) =>
        row(
          it.scheme,
          COLUMNS.map(([field]) => formatBytes(it[field])),
        ),
      ),
    ];
    warnOfAbsentProviders(vault);
    await printResult(options, toJson(sizes), [
      ...COLUMNS.map(
        ([field, title, meaning]) =>
          `${title.padEnd(NAME_WIDTH)}${formatBytes(sizes[field]).padStart(8)}  ${meaning}`,
      ),
      ...SPACE_PARTS.filter(({ id }) => space[id] > 0 || id === 'freeable').map(
        ({ id, title }) => `  ${title.padEnd(NAME_WIDTH + 2)}${formatBytes(space[id]).padStart(8)}`,
      ),
      ...(saved > 0
        ? ['', `Deduplication and compression save ${formatBytes(saved)} (${percent}%).`]
        : []),
      ...(schemes.length > 1 ? ['', ...byScheme] : []),
      '',
      ...providers.map(({ label, heldBytes }) => `${formatBytes(heldBytes).padStart(8)}  ${label}`),
      describeHeldBytes(sizes),
    ]);
  });
}

function toJson(usage: Usage): object {
  const sizesOf = (sizes: Sizes): object =>
    Object.fromEntries(COLUMNS.map(([field]) => [field, sizes[field]]));
  return {
    ...sizesOf(usage),
    historyBytes: usage.space.history,
    space: usage.space,
    schemes: usage.schemes.map((it) => ({ id: it.scheme, ...sizesOf(it) })),
    providers: usage.providers.map(({ label, heldBytes }) => ({ label, heldBytes })),
  };
}
