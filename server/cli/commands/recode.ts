import type { Command } from 'commander';
import type { RecodePlan, RecodeRequest } from '../../../web/engine/index.ts';
import {
  cleanPath,
  describeRecoded,
  describeRecodePlan,
  describeVaultSurvival,
} from '../../../web/engine/index.ts';
import { nonEmpty } from '../arguments.ts';
import { codingJson } from '../coding-text.ts';
import { PartlyDone } from '../failures.ts';
import { withMaintenanceProgress } from '../maintenance-progress.ts';
import { examples, running, withCodingOptions, withVaultOptions } from '../options.ts';
import { note, printResult, warn } from '../output.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

interface RecodeCommandOptions extends VaultOptions, Omit<RecodeRequest, 'path'> {
  dryRun?: boolean;
}

export function define(command: Command): void {
  withCodingOptions(withVaultOptions(command))
    .summary('take stored files to another k, r or scheme')
    .description(
      'Says what it will move, and moves it, with versions, trash and history. Without PATH, the ' +
        'key’s shares, the catalog and the default for new files follow. Without --scheme, each ' +
        'file keeps its own. It may be stopped at any time: the same command goes on from there.',
    )
    .argument('[PATH]', 'a folder or file (default: the whole vault)', nonEmpty)
    .option('-n, --dry-run', 'only say what it would move')
    .addHelpText('after', examples('recode --k 3 --r 2', 'recode Taxes --scheme shamir --dry-run'))
    .action(running(recode));
}

function recode(typed: string | undefined, options: RecodeCommandOptions): Promise<void> {
  const { scheme, k, r, z } = options;
  const request = { path: cleanPath(typed ?? ''), scheme, k, r, z };
  return withVault(options, async (vault) => {
    if (options.dryRun) {
      const plan = await vault.planRecode(request);
      const lines = describeRecodePlan(plan);
      return printResult(
        options,
        planJson(plan),
        lines[0] ? lines : ['There is nothing to recode.'],
      );
    }
    const onPlan = (plan: RecodePlan): void => describeRecodePlan(plan).forEach(note);
    const report = await withMaintenanceProgress((onProgress) =>
      vault.recode(request, { onPlan, onProgress }),
    );
    const { plan, movedBytes, remaining } = report;
    const survival = await vault.survival();
    const json = { ...planJson(plan), movedBytes, survives: survival.survives, remaining };
    await printResult(options, json, [
      `${describeRecoded(report)} ${describeVaultSurvival(survival)}.`,
    ]);
    const [first, ...others] = remaining;
    for (const sentence of others) warn(sentence);
    if (first !== undefined) throw new PartlyDone(first);
  });
}

function planJson({ path, bytes, moves, key, newDefault, keptBytes }: RecodePlan): object {
  return {
    path,
    bytes,
    moves: moves.map((it) => ({
      from: codingJson(it.from),
      to: codingJson(it.to),
      bytes: it.bytes,
    })),
    key: key?.to ?? null,
    newDefault: newDefault ? codingJson(newDefault) : null,
    keptBytes,
  };
}
