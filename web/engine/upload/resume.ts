import type { Catalog, View } from '../catalog/index.ts';
import {
  byPosition,
  type Checkpoint,
  extentsOf,
  type FileVersion,
  isMarked,
  isSameExtent,
  type PendingPart,
  probeStripe,
} from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { type FileMeta, isSameMeta, metaOf, splitPath } from '../format/index.ts';
import type { Coding } from '../schemes/index.ts';
import type {
  Extent,
  FilePart,
  FileSource,
  Source,
  Stripe,
  TransferContext,
} from '../transfer/index.ts';
import { listBytesOf, unchangedParts } from '../transfer/index.ts';
import { firstIndex, forEachAhead, getOrAdd } from '../util/index.ts';
import type { Draft, EarlierVersion, PlacedPart } from './draft.ts';
import {
  checkpointsOf,
  chosenNames,
  listPending,
  MOST_NAMES,
  type PendingUpload,
} from './pending.ts';

const STRIPES_AT_ONCE = 3;

interface Predecessors {
  /** Unfinished uploads of some of the same paths. */
  related: PendingUpload[];
  /** The ids of those that have nothing else to store. */
  replaced: string[];
}

/** `own` are known to be its predecessors. */
export async function findPredecessors(
  catalog: Catalog,
  sources: readonly Source[],
  own?: readonly string[],
): Promise<Predecessors> {
  const found: Predecessors = { related: [], replaced: [...(own ?? [])] };
  const files = sources.filter(({ type }) => type === 'file').length;
  for (const upload of await listPending(catalog)) {
    if (own?.includes(upload.id)) {
      found.related.push(upload);
      continue;
    }
    const chosen = chosenNames(upload, sources);
    // A person chooses files by hand, and a checkpoint lists only the first few names.
    const mayLackSome = own && upload.names.length === MOST_NAMES && files < upload.totalFiles;
    if (chosen.length > 0) found.related.push(upload);
    if (chosen.length === upload.names.length && !mayLackSome) found.replaced.push(upload.id);
  }
  return found;
}

/** Called for a file whose current version an interrupted upload recorded, with the same attributes. */
type OnAdopted = (file: FileSource, version: EarlierVersion) => void;

interface Resumption {
  catalog: Catalog;
  context: TransferContext;
  coding: Coding;
  threshold: number;
  signal: AbortSignal;
  onAdopted: OnAdopted;
  /** Called for each finished stripe that is used again, with the parts that it still holds. */
  onReused(stripe: Stripe, parts: readonly FilePart[]): void;
}

/**
 * Finds the parts of `files` that earlier uploads finished, where the bytes are still the same.
 * Stripes that list their chunks are left to the chunk index, which needs to compare nothing.
 */
export async function reuseFinished(
  resumption: Resumption,
  uploads: readonly PendingUpload[],
  files: readonly FileSource[],
): Promise<void> {
  const { catalog, context, signal } = resumption;
  const checkpoints = await checkpointsIn(catalog, uploads);
  const held = new Set(checkpoints.flatMap(({ stripes }) => stripes));
  if (held.size === 0) return;
  const partsByPath = new Map<string, PendingPart[]>();
  for (const part of checkpoints.flatMap(({ parts }) => parts).reverse()) {
    getOrAdd(partsByPath, part.path, () => []).push(part);
  }

  const offers = new Map<string, FilePart[]>();
  for (const file of firstOfEachPath(files)) {
    const version = await catalog.read((view) => storedVersion(view, file, held));
    if (version && isSameMeta(version, file)) resumption.onAdopted(file, version);
    const parts =
      version?.parts ?? (partsByPath.get(file.path) ?? []).filter((it) => it.size === file.size);
    for (const { stripe, fileOffset, offset, length } of withoutOverlaps(parts)) {
      getOrAdd(offers, stripe, () => []).push({ file, fileOffset, offset, length });
    }
  }

  await forEachAhead(offers, STRIPES_AT_ONCE, signal, async ([id, parts]) => {
    const row = await catalog.read((view) => view.stripeRow(id));
    const { stripe } = row;
    if (!stripe || listBytesOf(stripe) > 0 || isMarked(row) || !isFit(stripe, resumption)) return;
    // Some schemes compare without reading, and the providers may have lost the stripe since.
    if ((await probeStripe(context, stripe, { signal })) !== 'readable') return;
    const unchanged = await unchangedParts(context, stripe, parts, signal);
    if (unchanged.length > 0) resumption.onReused(stripe, unchanged);
  });
}

export async function stripesKeptBy(
  catalog: Catalog,
  uploads: readonly PendingUpload[],
): Promise<Set<string>> {
  return new Set((await checkpointsIn(catalog, uploads)).flatMap(({ stripes }) => stripes));
}

/** Oldest first. */
async function checkpointsIn(
  catalog: Catalog,
  uploads: readonly PendingUpload[],
): Promise<Checkpoint[]> {
  const rows = (await Promise.all(uploads.map(({ id }) => checkpointsOf(catalog, id)))).flat();
  return rows.sort(byPosition).map(({ note }) => note);
}

function* firstOfEachPath(files: readonly FileSource[]): Generator<FileSource> {
  const seen = new Set<string>();
  for (const file of files) {
    if (!seen.has(file.path)) yield file;
    seen.add(file.path);
  }
}

/** The current version at the file's path, if one of the unfinished uploads stored it. */
async function storedVersion(
  view: View,
  file: FileSource,
  held: ReadonlySet<string>,
): Promise<(EarlierVersion & FileMeta) | undefined> {
  const version = await comparableVersion(view, file);
  if (!version?.extents.every(({ stripe }) => held.has(stripe))) return undefined;
  const parts: PlacedPart[] = [];
  let fileOffset = 0;
  for await (const extent of extentsOf(view, version)) {
    parts.push({ ...extent, fileOffset });
    fileOffset += extent.length;
  }
  return { ...metaOf(version), parts, list: version.indirect && version.extents };
}

/** Where the current version at the draft's path has its list of extents, if that is the draft's too. */
export async function listOfSameExtents(view: View, draft: Draft): Promise<Extent[] | undefined> {
  const version = await comparableVersion(view, draft.file);
  if (!version?.indirect) return undefined;
  const extents = draft.extents();
  try {
    for await (const extent of extentsOf(view, version)) {
      if (!isSameExtent(extent, extents.next().value)) return undefined;
    }
  } catch (error) {
    // A version that is damaged must not keep a new one from being stored.
    if (!(error instanceof StrewError)) throw error;
    return undefined;
  }
  return extents.next().done ? version.extents : undefined;
}

/** The current version at the file's path, if it has that size and no tombstone on its list. */
async function comparableVersion(view: View, file: FileSource): Promise<FileVersion | undefined> {
  const { folder, name } = splitPath(file.path);
  const version = (await view.listings.of(folder)).get(name, 'file');
  if (version?.type !== 'file' || version.size !== file.size) return undefined;
  for (const { stripe } of version.indirect ? version.extents : []) {
    if (isMarked(await view.stripeRow(stripe))) return undefined;
  }
  return version;
}

/** Of two that overlap, the earlier in the list stays. */
function withoutOverlaps(parts: readonly PlacedPart[]): PlacedPart[] {
  const kept: PlacedPart[] = [];
  for (const part of parts) {
    const next = firstIndex(kept, (it) => it.fileOffset + it.length > part.fileOffset);
    const room = kept[next]?.fileOffset ?? Number.POSITIVE_INFINITY;
    if (part.fileOffset + part.length <= room) kept.splice(next, 0, part);
  }
  return kept;
}

function isFit(stripe: Stripe, { coding, threshold, catalog }: Resumption): boolean {
  const fields = ['scheme', 'k', 'r', 'z'] as const;
  const packs = stripe.packs.filter(({ holders }) =>
    holders.some((id) => catalog.providerSet.ids.includes(id)),
  );
  return fields.every((it) => stripe[it] === coding[it]) && packs.length >= threshold;
}
