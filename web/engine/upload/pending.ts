import type { Catalog, WriteOptions } from '../catalog/index.ts';
import {
  byPosition,
  KEYS,
  type PendingRow,
  type Release,
  type UploadLabel,
} from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { joinPath, whyInvalid } from '../format/index.ts';
import type { Coding } from '../schemes/index.ts';
import type { Source } from '../transfer/index.ts';
import { chunksOf, quote, sum } from '../util/index.ts';

const RECORDS_PER_RELEASE = 1000;
/** Every checkpoint repeats the names. */
export const MOST_NAMES = 8;

/** An upload that has stored some stripes and not ended: here, on another device, or nowhere now. */
export interface PendingUpload extends UploadLabel {
  id: string;
  doneBytes: number;
  /** When it last made progress. */
  time: number;
}

export function labelOf(sources: readonly Source[], folder: string, coding: Coding): UploadLabel {
  const prefix = folder === '' ? '' : `${folder}/`;
  const names = new Set<string>();
  for (const { path } of sources.filter((it) => whyInvalid(it.path) === undefined)) {
    if (!path.startsWith(prefix)) {
      throw new StrewError('invalid', `${quote(path)} is not in the folder ${quote(folder)}.`);
    }
    names.add(path.slice(prefix.length).split('/', 1).join());
  }
  const sizes = sources.flatMap((source) => (source.type === 'file' ? source.size : []));
  const totals = { totalFiles: sizes.length, totalBytes: sum(sizes) };
  return { folder, names: [...names].sort().slice(0, MOST_NAMES), coding, ...totals };
}

/** Newest first. */
export async function listPending(catalog: Catalog): Promise<PendingUpload[]> {
  const latest = await catalog.read(async (view) => {
    const rows = new Map<string, PendingRow>();
    for await (const row of view.scan<PendingRow>(KEYS.pending())) {
      const known = rows.get(row.note.upload);
      if (!known || byPosition(known, row) < 0) rows.set(row.note.upload, row);
    }
    return [...rows.values()];
  });
  return latest
    .sort(byPosition)
    .reverse()
    .map(({ time, note: { upload, stripes: _, parts: __, ...rest } }) => ({
      id: upload,
      time,
      ...rest,
    }));
}

export function checkpointsOf(catalog: Catalog, upload: string): Promise<PendingRow[]> {
  return catalog.read((view) => view.rows<PendingRow>(KEYS.pending(upload)));
}

/** The releases that end the checkpoints which these uploads have made so far. */
export async function releasesOf(catalog: Catalog, uploads: Iterable<string>): Promise<Release[]> {
  const releases: Release[] = [];
  for (const upload of uploads) {
    const hashes = (await checkpointsOf(catalog, upload)).map(({ hash }) => hash);
    for (const records of chunksOf(hashes, RECORDS_PER_RELEASE)) releases.push({ upload, records });
  }
  return releases;
}

/** Leaves their stripes to the collector. One that is still running stores again what it loses. */
export async function discardPending(
  catalog: Catalog,
  uploads: readonly string[],
  options: WriteOptions,
): Promise<void> {
  await catalog.commitAll('releases', await releasesOf(catalog, uploads), options);
}

export async function discardUpload(
  catalog: Catalog,
  id: string,
  signal: AbortSignal,
): Promise<void> {
  await catalog.sync(signal);
  await discardPending(catalog, [id], { signal });
}

/** The upload's names that `sources` store too. */
export function chosenNames(
  { folder, names }: PendingUpload,
  sources: readonly Source[],
): string[] {
  const isChosen = (path: string): boolean =>
    sources.some((it) => it.path === path || it.path.startsWith(`${path}/`));
  return names.filter((name) => isChosen(joinPath(folder, name)));
}
