import type { Command } from 'commander';
import { describeLastVerify, describeVaultSurvival } from '../../../web/engine/index.ts';
import {
  alertsOf,
  conditionOf,
  describeAlerts,
  LATE_AFTER_DAYS,
} from '../../host/maintenance/condition.ts';
import { numberFrom } from '../arguments.ts';
import { isoTime } from '../entry-text.ts';
import { Reported } from '../failures.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { printResult } from '../output.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

interface StatusOptions extends VaultOptions {
  maxAge: number;
}

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('say in one line whether all is well')
    .description(
      'Lists what the providers hold, and reads what the last check by any device found. The exit ' +
        'code is 1 if protection has dropped, a check is overdue, or the vault does not open.',
    )
    .option('--max-age <DAYS>', 'when a check is overdue', numberFrom(1), LATE_AFTER_DAYS)
    .addHelpText('after', examples('status', 'status --max-age 8 --json'))
    .action(running(status));
}

function status(options: StatusOptions): Promise<void> {
  return withVault({ ...options, quiet: true }, async (vault) => {
    const condition = await conditionOf(vault, options.signal);
    const { report, last } = condition;
    const alerts = alertsOf(condition, Date.now(), options.maxAge);
    const ok = alerts.length === 0;
    const result = {
      ok,
      survives: report.survives,
      verdict: report.verdict,
      lastCheck: last ? isoTime(last.time) : null,
      lastFullCheck: last?.fullTime ? isoTime(last.fullTime) : null,
      alerts,
    };
    const line = ok
      ? `${describeVaultSurvival(report)}. ${describeLastVerify(last, isoTime)}`
      : describeAlerts(alerts);
    await printResult(options, result, [line]);
    if (!ok) throw new Reported();
  });
}
