import type { Catalog } from '../catalog/catalog.ts';
import type { FileEntry, Version } from '../catalog/entries.ts';
import { versionsOf } from '../catalog/entries.ts';
import { findAgain, TOP, walkFolder } from '../catalog/tree.ts';
import { isUnreadable, messageOf } from '../errors.ts';
import { joinPath, TRASH } from '../format/paths.ts';
import type { Stripe } from '../transfer/stripe.ts';
import { sum } from '../util/lists.ts';
import { quote } from '../util/text.ts';
import type { Evidence } from './health.ts';
import { healthOf } from './health.ts';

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

export interface Tallies {
  /** The current version of each file. */
  files: FileTally;
  /** The earlier versions of those files. A path comes once for each. */
  versions: FileTally;
  /** Every version of the files in the trash, by the path that it was deleted from. */
  trash: FileTally;
}

interface TallyOptions {
  /** The vault's r. */
  r: number;
  onFile: ((file: FileReport) => void | Promise<void>) | undefined;
  signal: AbortSignal;
}

/** `misplaced` is in sentences. */
export async function tallyFiles(
  catalog: Catalog,
  evidence: Evidence,
  { r, onFile, signal }: TallyOptions,
): Promise<Tallies & { misplaced: string[] }> {
  const misplaced: string[] = [];
  /** Undefined for a version that was removed and collected meanwhile. */
  const reportOn = async (
    file: FileEntry,
    version: Version,
    path: string,
    subject: string,
  ): Promise<FileReport | undefined> => {
    const report = { path, survives: evidence.ceiling, r };
    const add = async (stripe: Stripe): Promise<void> => {
      const health = await healthOf([stripe], evidence);
      report.survives = Math.min(report.survives, health?.survivesNow ?? r);
      report.r = Math.min(report.r, stripe.r);
    };
    try {
      for await (const stripe of catalog.stripesOf(version)) await add(stripe);
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      const now = await findAgain<FileEntry>(catalog, file);
      if (!now || !versionsOf(now).some(({ id }) => id === version.id)) return undefined;
      // A list of extents that is short of packs has been counted like any other stripe.
      if (report.survives >= 0 && misplaced.length < MOST_MISPLACED) {
        misplaced.push(`${subject}${quote(path)} cannot be read. ${messageOf(error)}`);
      }
      report.survives = Math.min(report.survives, -1);
    }
    return report;
  };

  const [files, versions, trash] = [new Counter(), new Counter(), new Counter()];
  for await (const entry of walkFolder(catalog, TOP)) {
    signal.throwIfAborted();
    if (entry.type !== 'file') continue;
    const report = await reportOn(entry, entry, entry.path, '');
    if (report) await onFile?.(report);
    files.add(report);
    for (const version of entry.earlier) {
      versions.add(await reportOn(entry, version, entry.path, 'An earlier version of '));
    }
  }
  let bin = { path: '', origin: '' };
  for await (const entry of walkFolder(catalog, { path: TRASH })) {
    signal.throwIfAborted();
    if (entry.type === 'file') {
      const path = joinPath(bin.origin, entry.path.slice(bin.path.length + 1));
      for (const version of versionsOf(entry)) {
        trash.add(await reportOn(entry, version, path, 'In the trash, '));
      }
    } else if (entry.path === joinPath(TRASH, entry.name)) {
      bin = { path: entry.path, origin: entry.origin ?? '' };
    }
  }
  return { files: files.tally, versions: versions.tally, trash: trash.tally, misplaced };
}

class Counter {
  readonly #counts = new Map<number, number>();
  #weakened = 0;
  #weakest: FileReport[] = [];

  get tally(): FileTally {
    this.#keepWeakest();
    const bySurvival = [...this.#counts]
      .map(([survives, files]) => ({ survives, files }))
      .sort((a, b) => a.survives - b.survives);
    const total = sum(this.#counts.values());
    return { total, bySurvival, weakened: this.#weakened, weakest: this.#weakest };
  }

  add(report: FileReport | undefined): void {
    if (!report) return;
    this.#counts.set(report.survives, (this.#counts.get(report.survives) ?? 0) + 1);
    if (report.survives >= report.r) return;
    this.#weakened += 1;
    if (this.#weakest.push(report) >= 2 * MOST_LISTED) this.#keepWeakest();
  }

  #keepWeakest(): void {
    this.#weakest = this.#weakest.sort((a, b) => a.survives - b.survives).slice(0, MOST_LISTED);
  }
}
