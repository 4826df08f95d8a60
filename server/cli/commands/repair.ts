import type { Command } from 'commander';
import { describeRepair } from '../../../web/engine/index.ts';
import { PartlyDone } from '../failures.ts';
import { withMaintenanceProgress } from '../maintenance-progress.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { printResult, warn } from '../output.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

interface RepairOptions extends VaultOptions {
  quick?: boolean;
  refill?: boolean;
}

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('repair what is missing or damaged')
    .description(
      'Repairs roots, records and packs. Nodes and folders check their own packs. A bucket cannot, ' +
        'so its packs are downloaded. The exit code is 1 if the vault is still degraded.',
    )
    .option('--quick', 'repair only what is missing, cut short, or found by any device’s verify')
    .option('--refill', 'also fill a provider that is wholly empty, such as a new disk')
    .addHelpText('after', examples('repair', 'repair --refill'))
    .action(running(repair));
}

function repair(options: RepairOptions): Promise<void> {
  const { quick, refill, signal } = options;
  return withVault({ ...options, quiet: true }, async (vault) => {
    const report = await withMaintenanceProgress((onProgress) =>
      vault.repair({ quick, refill, signal, onProgress }),
    );
    const rolledBackFiles = vault.rollback?.files ?? [];
    // The result names the rollback once more, and later commands need not warn of it.
    await vault.dismissRollback();
    const { repaired, downloadedBytes, remaining, empty, notes, lostFiles } = report;
    const counts = {
      mendedRoots: repaired.roots,
      mendedRecords: repaired.records,
      mendedPacks: repaired.packs,
    };
    await printResult(
      options,
      { ...counts, downloadedBytes, remaining, empty, notes, lostFiles, rolledBackFiles },
      [...rolledBackFiles.map((path) => `Store again: ${path}`), describeRepair(report), ...notes],
    );
    const [first, ...others] = remaining;
    for (const sentence of others) warn(sentence);
    if (first) throw new PartlyDone(`The vault is still degraded. ${first}`);
  });
}
