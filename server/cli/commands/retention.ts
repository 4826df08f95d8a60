import { count } from '../../../web/engine/util/text.ts';
import { edit } from '../editing.ts';
import { printResult } from '../output.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

export interface RetentionOptions extends VaultOptions {
  trash?: number | 'forever';
  versions?: number | 'forever';
}

export function retention(options: RetentionOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const [trashDays, versionDays] = [options.trash, options.versions].map((days) =>
      days === 'forever' ? null : days,
    );
    const kept = await (trashDays === undefined && versionDays === undefined
      ? vault.retention.get()
      : edit(vault, () => vault.retention.set({ trashDays, versionDays })));
    await printResult(options, { trashDays: kept.trashDays, versionDays: kept.versionDays }, [
      `The trash is kept ${period(kept.trashDays)}, and earlier versions ${period(kept.versionDays)}.`,
      '"strew gc" deletes what has expired.',
    ]);
  });
}

function period(days: number | null): string {
  if (days === 0) return 'until the next gc';
  return days === null ? 'for ever' : `for ${count(days, 'day')}`;
}
