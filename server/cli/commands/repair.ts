import { describeRepair } from '../../../web/engine/repair/repair.ts';
import { PartlyDone } from '../failures.ts';
import { withMaintenanceProgress } from '../maintenance-progress.ts';
import { printResult, warn } from '../output.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

export interface RepairOptions extends VaultOptions {
  quick?: boolean;
  refill?: boolean;
}

export function repair(options: RepairOptions): Promise<void> {
  const { quick, refill, signal } = options;
  return withVault({ ...options, quiet: true }, async (vault) => {
    const report = await withMaintenanceProgress((onProgress) =>
      vault.repair({ quick, refill, signal, onProgress }),
    );
    const rolledBackFiles = vault.rollback?.files ?? [];
    // It has been told once more, and need not come up with every command from now on.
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
