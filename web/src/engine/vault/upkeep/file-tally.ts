import { isUnreadable, messageOf } from '../../errors.ts';
import { piecesNeeded } from '../../schemes/scheme.ts';
import type { Stripe } from '../../transfer/stripe.ts';
import { quote } from '../../util/text.ts';
import type { FileEntry } from '../catalog/entries.ts';
import { findAgain, TOP, walkFolder } from '../catalog/tree.ts';
import { packsHeldApart } from '../health.ts';
import type { VaultParts } from '../parts.ts';
import type { Muster } from './muster.ts';
import type { Run } from './run.ts';

const MOST_LISTED = 1000;
const MOST_MISPLACED = 10;

export interface FileReport {
  path: string;
  /** Further providers that it can lose. Below 0 it cannot be read now. */
  survives: number;
  /** What its layout allows for. */
  r: number;
}

export interface FileTally {
  total: number;
  /** Weakest first. */
  bySurvival: { survives: number; files: number }[];
  /** Files that survive fewer losses than their layout allows for. */
  weakened: number;
  /** Up to a thousand of those, weakest first. */
  weakest: FileReport[];
}

interface TallyOptions {
  keySurvives: number;
  onFile: ((file: FileReport) => void | Promise<void>) | undefined;
}

/** By the findings that checking the packs has left. `misplaced` is in sentences. */
export async function tallyFiles(
  { catalog, findings }: VaultParts,
  { signal }: Run,
  muster: Muster,
  { keySurvives, onFile }: TallyOptions,
): Promise<{ files: FileTally; misplaced: string[] }> {
  const usable = new Set<string>();
  for (const { id } of muster.seats) {
    if ((await muster.reach(id))?.id === id) usable.add(id);
  }
  const spareOf = async (stripe: Stripe): Promise<number> => {
    const flaws = await findings.of(stripe.id);
    const isSound = (id: string): boolean => usable.has(id) && !flaws[id];
    return packsHeldApart(stripe, isSound) - piecesNeeded(stripe);
  };
  const misplaced: string[] = [];
  /** Undefined for a file that was removed and collected meanwhile. */
  const reportOn = async (file: FileEntry): Promise<FileReport | undefined> => {
    const report = { path: file.path, survives: keySurvives, r: muster.charter.r };
    try {
      for await (const stripe of catalog.stripesOf(file)) {
        report.survives = Math.min(report.survives, await spareOf(stripe));
        report.r = Math.min(report.r, stripe.r);
      }
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      if ((await findAgain<FileEntry>(catalog, file))?.id !== file.id) return undefined;
      // A list of extents that is short of packs has been counted like any other stripe.
      if (report.survives >= 0 && misplaced.length < MOST_MISPLACED) {
        misplaced.push(`${quote(file.path)} cannot be read. ${messageOf(error)}`);
      }
      report.survives = Math.min(report.survives, -1);
    }
    return { ...report, survives: Math.min(report.survives, report.r) };
  };

  const counts = new Map<number, number>();
  const tally: FileTally = { total: 0, bySurvival: [], weakened: 0, weakest: [] };
  const keepWeakest = (): void => {
    tally.weakest = tally.weakest.sort((a, b) => a.survives - b.survives).slice(0, MOST_LISTED);
  };
  for await (const entry of walkFolder(catalog, TOP)) {
    signal.throwIfAborted();
    const report = entry.type === 'file' && (await reportOn(entry));
    if (!report) continue;
    await onFile?.(report);
    tally.total += 1;
    counts.set(report.survives, (counts.get(report.survives) ?? 0) + 1);
    if (report.survives >= report.r) continue;
    tally.weakened += 1;
    if (tally.weakest.push(report) >= 2 * MOST_LISTED) keepWeakest();
  }
  keepWeakest();
  tally.bySurvival = [...counts]
    .map(([survives, files]) => ({ survives, files }))
    .sort((a, b) => a.survives - b.survives);
  return { files: tally, misplaced };
}
