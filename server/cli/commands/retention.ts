import { type Command, InvalidArgumentError } from 'commander';
import { count, DAY_MS, formatDay } from '../../../web/engine/index.ts';
import { wholeNumber } from '../arguments.ts';
import { edit } from '../editing.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { printResult } from '../output.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

interface RetentionOptions extends VaultOptions {
  trash?: number | 'forever';
  versions?: number | 'forever';
  history?: number;
}

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('show or set how long the trash, earlier versions and history are kept')
    .description('Shows the vault’s retention, or sets it for every device. "strew gc" applies it.')
    .option('--trash <DAYS>', 'days in the trash, or "forever"', daysOrForever)
    .option('--versions <DAYS>', 'days since a version was replaced, or "forever"', daysOrForever)
    .option('--history <DAYS>', 'days in which a change can be undone', wholeNumber)
    .addHelpText('after', examples('retention', 'retention --trash forever --versions 180'))
    .action(running(retention));
}

function retention(options: RetentionOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const [trashDays, versionDays] = [options.trash, options.versions].map((days) =>
      days === 'forever' ? null : days,
    );
    const historyDays = options.history;
    const isSet = [trashDays, versionDays, historyDays].some((it) => it !== undefined);
    const kept = await (isSet
      ? edit(vault, () => vault.retention.set({ trashDays, versionDays, historyDays }))
      : vault.retention.get());
    const historyDaysInForce = await vault.historyDaysInForce();
    const lines = [
      `The trash is kept ${period(kept.trashDays)}, and earlier versions ${period(kept.versionDays)}.`,
      `History keeps what is removed or expires ${period(kept.historyDays)}.`,
    ];
    if (historyDaysInForce > kept.historyDays) {
      const day = formatDay(Date.now() + historyDaysInForce * DAY_MS);
      lines.push(
        `That takes effect once the earlier ${count(historyDaysInForce, 'day')} have passed: ` +
          `on this device, by ${day}.`,
      );
    }
    const result = {
      trashDays: kept.trashDays,
      versionDays: kept.versionDays,
      historyDays: kept.historyDays,
      historyDaysInForce,
    };
    await printResult(options, result, [...lines, '"strew gc" deletes what has expired.']);
  });
}

function period(days: number | null): string {
  if (days === 0) return 'until the next gc';
  return days === null ? 'for ever' : `for ${count(days, 'day')}`;
}

/** Not null, which Commander would turn into an empty string. */
function daysOrForever(text: string): number | 'forever' {
  if (text === 'forever') return text;
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number of days, or "forever".');
}
