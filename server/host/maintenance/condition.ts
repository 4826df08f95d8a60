import {
  count,
  DAY_MS,
  describeFindings,
  describeVaultSurvival,
  type LastVerify,
  type Vault,
  type VerifyReport,
} from '../../../web/engine/index.ts';
import type { Alert } from '../../../web/host-protocol.ts';

/** Days without any check, and without a full one, after which they are late. */
export const LATE_AFTER_DAYS = 3;
const FULL_LATE_AFTER_DAYS = 35;
const IF_EMPTY =
  'If its disk is not mounted, mount it. If its data is lost, refill it (repair --refill).';

/** What "strew serve" and "strew status" judge a vault by. */
export interface Condition {
  report: VerifyReport;
  last: LastVerify | undefined;
  /** Of its oldest change in history. Undefined for a vault that has never been changed. */
  beganAt: number | undefined;
  rollback: string | undefined;
  outdatedKit: string | undefined;
}

/** By listings, and by what any device has found. It writes nothing. */
export async function conditionOf(vault: Vault, signal: AbortSignal): Promise<Condition> {
  const report = await vault.verify({ depth: 'known', signal });
  return {
    report,
    last: await vault.lastVerify(),
    beganAt: await vault.history.since({ signal }),
    rollback: vault.rollback?.message,
    outdatedKit: vault.outdatedKit?.message,
  };
}

export function isWhole({ report, rollback }: Condition): boolean {
  return report.verdict === 'sound' && !report.isWeakened && rollback === undefined;
}

export function allAnswer({ providers }: VerifyReport): boolean {
  return providers.every(({ cause, root }) => cause === undefined && root === 'sound');
}

/** What is wrong with it, in sentences. */
export function flawsOf({ report, rollback }: Condition): string[] {
  const atProviders = report.providers
    .filter(({ verdict }) => verdict !== 'sound')
    .map((it) => `${it.label}: ${describeFindings(it)}.${seemsEmpty(it) ? ` ${IF_EMPTY}` : ''}`);
  return [...atProviders, ...report.faults, ...(rollback ? [rollback] : [])];
}

/** Maintenance leaves an empty provider alone, so the user must hear what to do. */
function seemsEmpty({ root, packs }: VerifyReport['providers'][number]): boolean {
  return root === 'missing' && packs.sound + packs.damaged === 0;
}

export function alertsOf(condition: Condition, now: number, lateDays = LATE_AFTER_DAYS): Alert[] {
  const { report, outdatedKit } = condition;
  const alerts: Alert[] = [];
  if (!isWhole(condition)) {
    const title = report.isWeakened ? 'Protection has dropped' : 'The vault needs attention';
    const details = [`${describeVaultSurvival(report)}.`, ...flawsOf(condition)];
    alerts.push({ kind: 'protection', title, details });
  }
  const late = lateness(condition, now, lateDays);
  if (late) alerts.push({ kind: 'late', title: 'A check is overdue', details: [late] });
  if (outdatedKit) {
    alerts.push({ kind: 'kit', title: 'The newest kit is needed', details: [outdatedKit] });
  }
  return alerts;
}

/** On one line. */
export function describeAlerts(alerts: readonly Alert[]): string {
  return alerts.flatMap(({ title, details }) => [`${title}.`, ...details]).join(' ');
}

function lateness({ last, beganAt }: Condition, now: number, lateDays: number): string | undefined {
  if (beganAt === undefined) return undefined;
  const daysSince = (time = beganAt): number => Math.floor((now - time) / DAY_MS);
  const [any, full] = [daysSince(last?.time), daysSince(last?.fullTime)];
  if (any >= lateDays) return `The vault has not been checked for ${count(any, 'day')}.`;
  if (full < Math.max(lateDays, FULL_LATE_AFTER_DAYS)) return undefined;
  return `The vault has not been read in full for ${count(full, 'day')}.`;
}
