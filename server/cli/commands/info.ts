import type { Command } from 'commander';
import type { FileEntry, FolderEntry, LastVerify, Vault } from '../../../web/engine/index.ts';
import {
  count,
  describeLastVerify,
  describeVaultSurvival,
  formatBytes,
  quote,
} from '../../../web/engine/index.ts';
import { codingJson, formatCoding, formatLosses } from '../coding-text.ts';
import { entryJson, isoTime, localTime } from '../entry-text.ts';
import { examples, running, withCopiesOption, withVaultOptions } from '../options.ts';
import { printResult } from '../output.ts';
import { alignColumns } from '../terminal-text.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

type Described = [json: object, lines: string[]];

export function define(command: Command): void {
  withCopiesOption(withVaultOptions(command))
    .summary('show a file’s scheme, shares and health')
    .description(
      'Shows where each share of a file lies, or a folder’s totals. For the top folder it also ' +
        'shows the vault’s format, when it was last verified, and what was found. It checks ' +
        'nothing itself.',
    )
    .argument('[PATH]', 'a file or a folder (default: the top folder)')
    .addHelpText('after', examples('info papers/tax.pdf', 'info Photos'))
    .action(running(info));
}

function info(path: string | undefined, options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const entry = await vault.get(path ?? '');
    const [json, lines] = await (entry.type === 'file'
      ? ofFile(vault, entry)
      : ofFolder(vault, entry));
    await printResult(options, { ...entryJson(entry), ...json }, lines);
  });
}

async function ofFile(vault: Vault, file: FileEntry): Promise<Described> {
  const details = await vault.details(file);
  const versionCount = 1 + file.earlier.length;
  const json = {
    stored: isoTime(file.stored),
    versionCount,
    coding: details && codingJson(details.health.coding),
    survives: details?.health.survivesNow,
    shares: (details?.shares ?? []).map(({ index, role, provider, state, packs }) => ({
      index,
      role,
      provider,
      state,
      packs,
    })),
  };
  const summary =
    `${quote(file.path)}: ${formatBytes(file.size)}, modified ${localTime(file.modified)}, ` +
    `stored ${localTime(file.stored)}, ${count(versionCount, 'version')}.`;
  if (!details) return [json, [summary, 'It is empty, so it has no shares.']];
  const { coding, survivesNow } = details.health;
  const rows = details.shares.map(({ index, role, provider = '-', state, packs }) => [
    `share ${index + 1}`,
    role,
    count(packs, 'pack'),
    state,
    provider,
  ]);
  return [
    json,
    [summary, `${formatCoding(coding)}. ${survival(survivesNow)}`, ...alignColumns(rows)],
  ];
}

async function ofFolder(vault: Vault, folder: FolderEntry): Promise<Described> {
  const { files, bytes, schemes, survivesNow } = await vault.totals(folder);
  const hasPacks = Number.isFinite(survivesNow);
  const summary = `${quote(folder.path || '/')}: ${count(files, 'file')}, ${formatBytes(bytes)}`;
  const json = { files, bytes, schemes: [...schemes] };
  const line = hasPacks ? `${summary} (${[...schemes].join(', ')}).` : `${summary}.`;
  if (folder.path === '') {
    // The top folder stands for the vault, with its earlier versions, trash and links.
    const whole = await vault.survival();
    const { survives, limitedBy } = whole;
    const last = await vault.lastVerify();
    const { format } = vault;
    return [
      { ...json, survives, limitedBy, format, lastVerify: last ? lastVerifyJson(last) : null },
      [
        `${line} ${describeVaultSurvival(whole)}.`,
        describeLastVerify(last, localTime),
        ...(last?.found ?? []).map((sentence) => `  ${sentence}`),
        describeFormat(format),
      ],
    ];
  }
  if (!hasPacks) return [{ ...json, survives: undefined }, [line]];
  return [{ ...json, survives: survivesNow }, [`${line} ${survival(survivesNow)}`]];
}

function describeFormat(format: number): string {
  const upgrade =
    format === 1 ? ' The next change upgrades it, and earlier releases then refuse it.' : '';
  return `It is stored in format ${format}.${upgrade}`;
}

function lastVerifyJson({
  time,
  depth,
  verdict,
  found,
  fullTime,
  repairedTime,
}: LastVerify): object {
  return {
    time: isoTime(time),
    quick: depth === 'quick',
    verdict,
    found,
    fullTime: fullTime === undefined ? null : isoTime(fullTime),
    repairedTime: repairedTime === undefined ? null : isoTime(repairedTime),
  };
}

function survival(survivesNow: number): string {
  if (survivesNow >= 0) return `It survives ${formatLosses(survivesNow)} now.`;
  return `Reading all of it needs ${count(-survivesNow, 'more provider')}.`;
}
