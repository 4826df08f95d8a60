import type { ChangeReport, RecodeReport, RepairReport, VerifyReport } from '../../engine/index.ts';
import {
  describeRecoded,
  describeRepair,
  describeRepairable,
  describeRetirement,
  formatBytes,
} from '../../engine/index.ts';

/** How a task ended, as a notice. */
export interface Outcome {
  tone: 'good' | 'info' | 'warn' | 'bad';
  title: string;
  lines?: string[];
  error?: unknown;
  /** Whether it says how the vault is, and so stops being true when that changes. */
  isFinding?: boolean;
  /** What it found, by `conditionOf`. Without it, the next report says. */
  condition?: string;
}

/** Differs between two reports if anything has been lost, has come back or was repaired. */
export function conditionOf({ survives, isWeakened, providers }: VerifyReport): string {
  return [survives, isWeakened, ...providers.map(({ verdict }) => verdict)].join();
}

export function afterVerify(report: VerifyReport): Outcome {
  return { ...findingOf(report), isFinding: true, condition: conditionOf(report) };
}

function findingOf(report: VerifyReport): Outcome {
  const { verdict, depth, downloadedBytes, limitedBy, survives } = report;
  const amount = formatBytes(downloadedBytes);
  const read = depth === 'full' ? `Read ${amount}.` : `Read ${amount}, a sample of each pack.`;
  if (verdict === 'damaged') {
    return {
      tone: survives < 0 ? 'bad' : 'warn',
      title: 'Damage was found',
      lines: [`${read} ${describeRepairable(report)}`],
    };
  }
  if (verdict === 'unknown') {
    const line = `${read} What a silent provider holds is unknown, not lost.`;
    return { tone: 'warn', title: 'Not every provider could be checked', lines: [line] };
  }
  if (limitedBy === 'links') {
    return {
      tone: 'warn',
      title: 'The vault is sound, but a share link is weakened',
      lines: [read],
    };
  }
  return {
    tone: 'good',
    title: depth === 'full' ? 'Everything is sound' : 'The sample is sound',
    lines: [read],
  };
}

export function afterRepair(report: RepairReport): Outcome {
  return { ...resultOf(report), isFinding: true };
}

function resultOf(report: RepairReport): Outcome {
  const lines = [describeRepair(report), ...report.remaining, ...report.notes];
  if (report.remaining.length > 0)
    return { tone: 'warn', title: 'The vault is still degraded', lines };
  const isIdle = Object.values(report.repaired).every((amount) => amount === 0);
  if (!isIdle) return { tone: 'good', title: 'The vault is repaired', lines };
  return { tone: 'good', title: 'Nothing needed repairing', lines: ['Every pack was checked.'] };
}

export function afterChange(
  { add, retire }: { add?: unknown; retire?: unknown },
  report: ChangeReport,
): Outcome {
  const { remaining } = report;
  const tone = remaining.length > 0 ? 'warn' : 'good';
  if (!retire) return { tone, title: 'The provider was added', lines: remaining };
  return {
    tone,
    title: `The provider was ${add ? 'replaced' : 'retired'}`,
    lines: [describeRetirement(report), ...remaining],
  };
}

export function afterRecode(report: RecodeReport): Outcome {
  const lines = [describeRecoded(report), ...report.remaining];
  return report.remaining.length > 0
    ? { tone: 'warn', title: 'Recoding is not finished', lines }
    : { tone: 'good', title: 'The stored files have their new protection', lines };
}
