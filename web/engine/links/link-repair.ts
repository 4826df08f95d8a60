import type { VaultParts } from '../parts.ts';
import type { RepairReport } from '../repair/repair.ts';
import type { Run } from '../repair/run.ts';
import type { AuditTerms } from './audit.ts';
import { readLinks } from './records.ts';
import { finishRevocations } from './revocation.ts';

export async function repairLinks(
  parts: VaultParts,
  run: Run,
  quick: boolean,
  report: RepairReport,
): Promise<RepairReport> {
  const { repaired, flaws } = await auditLinks(parts, run, {
    checkDepth: quick ? 'length' : 'contents',
    repair: true,
  });
  // What was put back may be of a link that another device revoked meanwhile.
  if (repaired > 0) await parts.catalog.reread({ signal: run.signal });
  const { left } = await finishRevocations(parts, run.signal);
  await parts.catalog.settled();
  return {
    ...report,
    repaired: { ...report.repaired, packs: report.repaired.packs + repaired },
    downloadedBytes: run.downloadedBytes,
    remaining: [...report.remaining, ...flaws, ...left],
  };
}

/** Loaded on demand, to keep it off the app's first screen. */
export async function auditLinks(
  parts: VaultParts,
  run: Run,
  terms: AuditTerms,
): Promise<{ repaired: number; flaws: string[] }> {
  if ((await readLinks(parts.catalog)).records.size === 0) return { repaired: 0, flaws: [] };
  return (await import('./audit.ts')).auditEach(parts, run, terms);
}
