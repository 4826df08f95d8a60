import type { GcProgress } from '../../../../web/src/engine/index.ts';
import { describeFreed, describeGcStep } from '../../../../web/src/engine/vault/space/words.ts';
import { printResult, warn } from '../output.ts';
import { withStatus } from '../progress.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

export interface GcCommandOptions extends VaultOptions {
  acceptLoss?: boolean;
}

export function gc(options: GcCommandOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const report = await withStatus((show) => {
      const onProgress = (progress: GcProgress): void =>
        show(progress.done / (progress.total || 1), describeGcStep(progress));
      return vault.gc({ acceptLoss: options.acceptLoss, onProgress });
    });
    for (const sentence of report.left) warn(sentence);
    await printResult(options, report, [describeFreed(report)]);
  });
}
