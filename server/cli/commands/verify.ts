import type { Command } from 'commander';
import type {
  FileCounts,
  FileReport,
  ProviderReport,
  VerifyReport,
} from '../../../web/engine/index.ts';
import {
  count,
  describeFindings,
  describeRepairable,
  describeSurvival,
  describeVaultSurvival,
  formatBytes,
} from '../../../web/engine/index.ts';
import { PartlyDone } from '../failures.ts';
import { withMaintenanceProgress } from '../maintenance-progress.ts';
import { examples, running, withCopiesOption, withVaultOptions } from '../options.ts';
import { printResult } from '../output.ts';
import { alignColumns } from '../terminal-text.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

const WEAKEST_SHOWN = 10;

interface VerifyOptions extends VaultOptions {
  quick?: boolean;
  files?: boolean;
}

export function define(command: Command): void {
  withCopiesOption(withVaultOptions(command))
    .summary('check everything that is stored')
    .description(
      'Reads every root, record and pack, and says how many more losses the files survive. It ' +
        'records the result in the vault, for other devices, where it may write. The exit code is 1 if anything is damaged or could not be checked.',
    )
    .option('--quick', 'read only a sample of each pack')
    .option('--files', 'list every file, not only the weakest')
    .addHelpText('after', examples('verify', 'verify --quick --json'))
    .action(running(verify));
}

function verify(options: VerifyOptions): Promise<void> {
  const { quick, json, signal } = options;
  return withVault({ ...options, quiet: true }, async (vault) => {
    const all: FileReport[] = [];
    const onFile = async (file: FileReport): Promise<void> => {
      if (json) all.push(file);
      else await printResult({}, file, [lineFor(file)]);
    };
    const report = await withMaintenanceProgress((onProgress) =>
      vault.verify({
        depth: quick ? 'quick' : 'full',
        signal,
        onProgress,
        onFile: options.files ? onFile : undefined,
      }),
    );
    const allFiles = options.files ? all.map(fileJson) : null;
    await printResult(options, { ...toJson(report), allFiles }, describe(report, !options.files));
    if (report.verdict === 'damaged') {
      const advice =
        report.survives < 0
          ? `${describeRepairable(report)} Run "strew repair" for the rest.`
          : 'Run "strew repair".';
      throw new PartlyDone(`The vault is damaged.${options.from ? '' : ` ${advice}`}`);
    }
    if (report.verdict === 'unknown') {
      const unknown = report.providers.filter(({ verdict }) => verdict === 'unknown').length;
      throw new PartlyDone(
        `No damage was found, but ${count(unknown, 'provider')} could not be checked.`,
      );
    }
  });
}

function describe(report: VerifyReport, listsWeakest: boolean): string[] {
  const { providers, outsiders, files, stripes, downloadedBytes } = report;
  const quick = report.depth === 'quick';
  const rows = providers.map((it) => [it.id, it.label, it.verdict, describeFindings(it)]);
  const weakest = listsWeakest ? files.weakest.slice(0, WEAKEST_SHOWN) : [];
  const more = listsWeakest ? files.weakened - weakest.length : 0;
  return [
    `${quick ? 'Sampled' : 'Read'} ${count(stripes, 'stripe')} (${formatBytes(downloadedBytes)}).`,
    'Providers:',
    ...indented(alignColumns(rows)),
    ...indented(
      outsiders.map(({ label, cause }) => `${label} is not known to be one of them: ${cause}`),
    ),
    ...(files.total > 0 ? ['Files, by the losses that they survive:'] : []),
    ...indented(
      files.bySurvival.map((it) => `${describeSurvival(it.survives)}: ${count(it.files, 'file')}`),
    ),
    ...(weakest.length > 0 ? ['Weakest:'] : []),
    ...indented(weakest.map(lineFor)),
    ...indented(more > 0 ? [`and ${count(more, 'more file')}; --files lists all`] : []),
    ...weakenedLines('Earlier versions', report.versions),
    ...weakenedLines('Files in the trash', report.trash),
    ...weakenedLines('Removed files in history', report.history),
    ...report.faults,
    ...report.notes,
    `${describeVaultSurvival(report)}.`,
    ...(report.verdict === 'sound' ? [quick ? 'The sample is sound.' : 'The vault is sound.'] : []),
  ];
}

function weakenedLines(title: string, { weakened, weakest }: FileCounts): string[] {
  if (weakened === 0) return [];
  const shown = weakest.slice(0, WEAKEST_SHOWN).map(lineFor);
  const more = weakened > shown.length ? [`and ${weakened - shown.length} more`] : [];
  return [`${title} that are weakened:`, ...indented([...shown, ...more])];
}

function lineFor({ path, survives }: FileReport): string {
  return `${describeSurvival(survives)}  ${path}`;
}

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

function toJson(report: VerifyReport): object {
  const { verdict, keySurvives, stripes, downloadedBytes, files, faults, notes } = report;
  return {
    verdict,
    survives: report.survives,
    limitedBy: report.limitedBy,
    keySurvives,
    catalogSurvives: report.catalogSurvives,
    stripes,
    downloadedBytes,
    providers: report.providers.map(providerJson),
    outsiders: report.outsiders.map(({ label, cause }) => ({ label, cause })),
    faults,
    notes,
    ...summaryJson(files),
    versions: summaryJson(report.versions),
    trash: summaryJson(report.trash),
    history: summaryJson(report.history),
  };
}

function summaryJson({ total, bySurvival, weakened, weakest }: FileCounts): object {
  return {
    files: total,
    bySurvival: bySurvival.map(({ survives, files }) => ({ survives, files })),
    weakenedFiles: weakened,
    weakest: weakest.map(fileJson),
  };
}

function providerJson({ id, label, verdict, cause, root, records, packs }: ProviderReport): object {
  return {
    id,
    label,
    verdict,
    cause,
    root,
    missingRecords: records.missing,
    damagedRecords: records.damaged,
    soundPacks: packs.sound,
    missingPacks: packs.missing,
    damagedPacks: packs.damaged,
    unknownPacks: packs.unknown,
  };
}

function fileJson({ path, survives, r }: FileReport): object {
  return { path, survives, r };
}
