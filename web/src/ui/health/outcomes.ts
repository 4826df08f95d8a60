import type { ChangeReport, RepairReport, VerifyReport } from '../../engine/index.ts';
import { count, formatBytes } from '../../engine/util/text.ts';
import { describeMending } from '../../engine/vault/upkeep/words.ts';

/** How a task ended, as a notice. */
export interface Outcome {
  tone: 'good' | 'info' | 'warn' | 'bad';
  title: string;
  lines?: string[];
  error?: unknown;
}

export function afterVerify({ verdict, depth, downloadedBytes }: VerifyReport): Outcome {
  const amount = formatBytes(downloadedBytes);
  const read = depth === 'full' ? `Read ${amount}.` : `Read ${amount}, a sample of each pack.`;
  if (verdict === 'damaged') {
    return {
      tone: 'warn',
      title: 'Damage was found',
      lines: [`${read} Repair mends it from the other providers.`],
    };
  }
  if (verdict === 'unknown') {
    const line = `${read} What a silent provider holds is unknown, not lost.`;
    return { tone: 'warn', title: 'Not every provider could be checked', lines: [line] };
  }
  return {
    tone: 'good',
    title: depth === 'full' ? 'Everything is sound' : 'The sample is sound',
    lines: [read],
  };
}

export function afterRepair(report: RepairReport): Outcome {
  const lines = [describeMending(report), ...report.remaining];
  if (report.remaining.length > 0)
    return { tone: 'warn', title: 'The vault is still degraded', lines };
  const isIdle = Object.values(report.mended).every((amount) => amount === 0);
  if (!isIdle) return { tone: 'good', title: 'The vault is repaired', lines };
  const line = 'Nodes check their own packs. Altered bytes in a bucket show only when you verify.';
  return { tone: 'good', title: 'Nothing needed mending', lines: [line] };
}

export function afterChange(
  { add, retire }: { add?: unknown; retire?: unknown },
  { packs, remaining }: ChangeReport,
): Outcome {
  const tone = remaining.length > 0 ? 'warn' : 'good';
  if (!retire) return { tone, title: 'The provider was added', lines: remaining };
  const moved = `Moved ${count(packs, 'pack')}. What is left at the old provider can be erased.`;
  return {
    tone,
    title: `The provider was ${add ? 'replaced' : 'retired'}`,
    lines: [moved, ...remaining],
  };
}
