import type { Catalog, View } from '../catalog/index.ts';
import {
  addExtent,
  type FileEntry,
  type FileRow,
  type FolderRow,
  findAgain,
  KEYS,
  rowId,
  StripeTable,
  stripesOf,
  TOP,
  type Version,
  versionsOf,
  walkFolder,
} from '../catalog/index.ts';
import { isUnreadable, messageOf } from '../errors.ts';
import { type ByteRange, isTrashed, joinPath, TRASH } from '../format/index.ts';
import type { Extent, Stripe } from '../transfer/index.ts';
import { count, firstIndex, getOrAdd, quote, sum } from '../util/index.ts';
import { type Evidence, healthOf } from './health.ts';
import { TOO_FEW_PACKS } from './pack-repair.ts';
import { TO_ERASE_HISTORY } from './survival.ts';

const MOST_LISTED = 1000;
const MOST_MISPLACED = 10;
const MOST_NAMED = 10;

export interface FileReport {
  path: string;
  /** Further providers that it can lose. Below 0 it cannot be read now. */
  survives: number;
  /** What its layout allows for. */
  r: number;
}

export interface FileCounts {
  total: number;
  /** Weakest first. */
  bySurvival: { survives: number; files: number }[];
  /** Files that survive fewer losses than their layout allows for. */
  weakened: number;
  /** Up to a thousand of those, weakest first. */
  weakest: FileReport[];
}

export interface FileCountsByKind {
  /** The current version of each file. */
  files: FileCounts;
  /** The earlier versions of those files. A path comes once for each. */
  versions: FileCounts;
  /** Every version of the files in the trash, by the path that it was deleted from. */
  trash: FileCounts;
  /** The removed versions that have data which only history holds. */
  history: FileCounts;
}

interface CountOptions {
  /** The vault's r. */
  r: number;
  onFile: ((file: FileReport) => void | Promise<void>) | undefined;
  signal: AbortSignal;
}

/**
 * Counts files by the losses that they survive. `misplaced` has a sentence for each of the first few
 * that cannot be read although no pack is short.
 */
export async function countFiles(
  catalog: Catalog,
  evidence: Evidence,
  { r, onFile, signal }: CountOptions,
): Promise<FileCountsByKind & { misplaced: string[] }> {
  const misplaced: string[] = [];
  const ratings = await catalog.read((view) => Ratings.read(view, evidence, r));
  /** What files read of each stripe. */
  const inUse = new Map<string, ByteRange[]>();
  /** Undefined for a version that was removed and collected meanwhile. */
  const reportOn = async (
    file: FileEntry,
    version: Version,
    path: string,
    subject: string,
  ): Promise<FileReport | undefined> => {
    let report = ratings.blank(path);
    const isFound = await ratings.table.follow(version, (extent) => {
      ratings.lower(report, extent);
      addExtent(inUse, extent);
    });
    // A stripe that seems weak may have been repacked and deleted since.
    if (isFound && (report.survives >= report.r || catalog.view === ratings.table.view))
      return report;
    report = ratings.blank(path);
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
  let trashed = { path: '', origin: '' };
  for await (const entry of walkFolder(catalog, { path: TRASH })) {
    signal.throwIfAborted();
    if (entry.type === 'file') {
      const path = joinPath(trashed.origin, entry.path.slice(trashed.path.length + 1));
      for (const version of versionsOf(entry)) {
        trash.add(await reportOn(entry, version, path, 'In the trash, '));
      }
    } else if (entry.path === joinPath(TRASH, entry.name)) {
      trashed = { path: entry.path, origin: entry.origin ?? '' };
    }
  }
  const history = await catalog.read(async (view) => {
    const now = view === ratings.table.view ? ratings : await Ratings.read(view, evidence, r);
    return countHistory(now, inUse, signal);
  });
  return {
    files: files.counts,
    versions: versions.counts,
    trash: trash.counts,
    history,
    misplaced,
  };
}

/** Moving a file leaves a row in history too, so a version counts only by data that is its own. */
async function countHistory(
  ratings: Ratings,
  inUse: ReadonlyMap<string, ByteRange[]>,
  signal: AbortSignal,
): Promise<FileCounts> {
  const history = new Counter();
  const counted = new Map<string, ByteRange[]>();
  for await (const { row, extents } of ratings.table.pastVersions()) {
    signal.throwIfAborted();
    const own = extents.filter((it) => !isAmong(inUse, it) && !isAmong(counted, it));
    if (own.length === 0) continue;
    const report = ratings.blank(withoutBin(row.path));
    for (const extent of own) {
      ratings.lower(report, extent);
      addExtent(counted, extent);
    }
    history.add(report);
  }
  return history.counts;
}

function isAmong(byStripe: ReadonlyMap<string, ByteRange[]>, extent: Extent): boolean {
  const ranges = byStripe.get(extent.stripe) ?? [];
  const range = ranges[firstIndex(ranges, ({ offset }) => offset > extent.offset) - 1];
  return range !== undefined && extent.offset + extent.length <= range.offset + range.length;
}

/** A path in the trash then starts at the item that was trashed. */
function withoutBin(path: string): string {
  return isTrashed(path) ? path.split('/').slice(2).join('/') : path;
}

type Rating = Omit<FileReport, 'path'>;

/** What each stripe of one view survives. */
class Ratings {
  readonly table: StripeTable;
  readonly #best: Rating;
  /** Only of the stripes that fall short of `#best`. */
  readonly #lesser: ReadonlyMap<string, Rating>;

  static async read(view: View, evidence: Evidence, r: number): Promise<Ratings> {
    const best = { survives: evidence.ceiling, r };
    const lesser = new Map<string, Rating>();
    const distinct = new Map<string, Rating>();
    const onStripe = async (stripe: Stripe): Promise<void> => {
      const survives = (await healthOf([stripe], evidence))?.survivesNow ?? r;
      if (survives >= best.survives && stripe.r >= r) return;
      const rating = getOrAdd(distinct, `${survives} ${stripe.r}`, () => ({
        survives,
        r: stripe.r,
      }));
      lesser.set(stripe.id, rating);
    };
    return new Ratings(await StripeTable.read(view, { onStripe }), best, lesser);
  }

  private constructor(table: StripeTable, best: Rating, lesser: ReadonlyMap<string, Rating>) {
    this.table = table;
    this.#best = best;
    this.#lesser = lesser;
  }

  /** The report on a file with no data. */
  blank(path: string): FileReport {
    return { path, ...this.#best };
  }

  lower(report: FileReport, { stripe }: Extent): void {
    const { survives, r } = this.#lesser.get(stripe) ?? report;
    report.survives = Math.min(report.survives, survives);
    report.r = Math.min(report.r, r);
  }
}

class Counter {
  readonly #counts = new Map<number, number>();
  #weakened = 0;
  #weakest: FileReport[] = [];

  get counts(): FileCounts {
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

/** A file with data in a stripe that cannot be rebuilt. */
export interface LostFile {
  /** In the trash, it starts at the item that was trashed. */
  path: string;
  place: 'current' | 'version' | 'trash' | 'history';
}

/** The files that have data in these lost stripes, and a sentence that names them. */
export async function lossesIn(
  catalog: Catalog,
  stripes: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<{ losses: string[]; lostFiles: LostFile[] }> {
  if (stripes.size === 0) return { losses: [], lostFiles: [] };
  const lostFiles = await filesIn(catalog, stripes, signal);
  const advice = lostFiles.some(({ place }) => place === 'history') ? ` ${TO_ERASE_HISTORY}.` : '';
  return { losses: [`${TOO_FEW_PACKS} ${nameFiles(lostFiles)}.${advice}`], lostFiles };
}

/**
 * Up to a thousand of the files, versions and trashed files that have data in these stripes, and
 * of the removed ones in those stripes that no other uses.
 */
async function filesIn(
  catalog: Catalog,
  stripes: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<LostFile[]> {
  return catalog.read(async (view) => {
    const files = new Map<string, LostFile>();
    const isFullWith = (file: LostFile): boolean =>
      files.set(`${file.place} ${file.path}`, file).size >= MOST_LISTED;
    const table = await StripeTable.read(view);
    const unexplained = new Set(stripes);
    for await (const row of view.scan<FileRow | FolderRow>(KEYS.entries, 'once')) {
      signal.throwIfAborted();
      if (row.type === 'folder') continue;
      const lost = await stripesAmong(table, row, stripes);
      for (const id of lost) unexplained.delete(id);
      if (lost.size > 0 && isFullWith(await lostFileOf(catalog, row))) return [...files.values()];
    }
    for await (const { row, extents } of unexplained.size > 0 ? table.pastVersions() : []) {
      signal.throwIfAborted();
      if (!extents.some(({ stripe }) => unexplained.has(stripe))) continue;
      if (isFullWith({ path: withoutBin(row.path), place: 'history' })) break;
    }
    return [...files.values()];
  });
}

/** Completes "cannot rebuild …". */
export function nameFiles(files: readonly LostFile[]): string {
  if (files.length === 0) return 'data that no file uses, such as an unfinished upload';
  const names = files.slice(0, MOST_NAMED).map(({ path, place }) => {
    if (place === 'current') return quote(path);
    if (place === 'history') return `${quote(path)} in history`;
    return place === 'trash'
      ? `${quote(path)} in the trash`
      : `an earlier version of ${quote(path)}`;
  });
  const more = count(files.length - names.length, 'more file');
  if (files.length > names.length)
    names.push(files.length < MOST_LISTED ? more : `at least ${more}`);
  return new Intl.ListFormat('en-GB').format(names);
}

async function stripesAmong(
  table: StripeTable,
  { version }: FileRow,
  stripes: ReadonlySet<string>,
): Promise<Set<string>> {
  const found = new Set<string>();
  const add = (id: string): unknown => stripes.has(id) && found.add(id);
  if (await table.follow(version, ({ stripe }) => add(stripe))) return found;
  try {
    for await (const { id } of stripesOf(table.view, version)) add(id);
  } catch (error) {
    // A list of extents that is lost has been given as a stripe before it fails to be read.
    if (!isUnreadable(error)) throw error;
  }
  return found;
}

async function lostFileOf(catalog: Catalog, row: FileRow): Promise<LostFile> {
  const { path } = row;
  if (isTrashed(path)) return { path: withoutBin(path), place: 'trash' };
  const current = await findAgain<FileEntry>(catalog, { path, type: 'file' });
  return { path, place: current?.id === rowId(row) ? 'current' : 'version' };
}
