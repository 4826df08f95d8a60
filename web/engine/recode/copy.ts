import type { Catalog, Move, SnapshotMaker } from '../catalog/index.ts';
import { type ChunkScope, cutsChunks, vaultScope, type Zones, zoneScope } from '../dedup/index.ts';
import { isUnreadable } from '../errors.ts';
import type { VaultKeys } from '../membership/index.ts';
import { type Coding, longestChunkOf, pieceCount, schemeById } from '../schemes/index.ts';
import {
  type FileSource,
  readExtents,
  SourceReader,
  StageClock,
  scanFiles,
  storeBytes,
  stripeBytesOf,
  type TransferContext,
} from '../transfer/index.ts';
import { compressionFor } from '../upload/index.ts';
import { addRange, at, type Bytes, MIB, mapAhead } from '../util/index.ts';
import { fillStripes, type Piece } from './filling.ts';
import type { Source } from './sources.ts';

/** Small stripes are read several at once, since that is mostly waiting. */
const READ_AHEAD_BYTES = 8 * MIB;
const MOST_READS = 8;
/** One is sent while the next is read. */
const STRIPES_AT_ONCE = 2;

export interface CopyParts {
  catalog: Catalog;
  context: TransferContext;
  keys: VaultKeys;
  snapshots: SnapshotMaker;
  zones: Zones;
}

interface CopyOptions {
  signal: AbortSignal;
  /** Once a new stripe's moves are committed. */
  onCopied(moves: readonly Move[], bytes: number): void;
  /** The stripe is left out, and the others go on. */
  onUnreadable(stripe: string, error: unknown): void;
}

/**
 * Copies the sources into stripes of `coding`. A stripe's moves are committed only once all of its n
 * packs are stored, so data is never read from a copy that survives less than its layout says.
 */
export async function copySources(
  parts: CopyParts,
  coding: Coding,
  sources: readonly Source[],
  { signal, onCopied, onUnreadable }: CopyOptions,
): Promise<void> {
  const { catalog, context } = parts;
  const { tuning } = catalog;
  const zoning =
    schemeById(coding.scheme).deduplication && (await parts.zones.use(coding, { signal }));
  const scope = zoning ? zoneScope(zoning) : vaultScope(parts.keys, coding, tuning);
  const longest = cutsChunks(coding) ? longestChunkOf(scope.chunking) : 0;
  const compression = await compressionFor(catalog, coding);

  async function* pieces(): AsyncGenerator<Piece> {
    const largest = sources.reduce((most, { bytes }) => Math.max(most, bytes), 1);
    const ahead = Math.min(MOST_READS, Math.ceil(READ_AHEAD_BYTES / largest));
    const reads = mapAhead(sources, ahead, signal, (source, signal) =>
      readSegments(context, source, signal).catch((error) => {
        if (!isUnreadable(error)) throw error;
        onUnreadable(source.stripe.id, error);
        return [];
      }),
    );
    for await (const segments of reads)
      yield* cutsChunks(coding) ? chunksOf(context, segments, scope, signal) : segments;
  }

  const filled = fillStripes(pieces(), {
    coding,
    stripeBytes: stripeBytesOf(coding, Math.max(tuning.stripeBytes, longest)),
    takeBuffer: () => context.buffers.take(stripeBytesOf(coding)),
  });
  const threshold = pieceCount(coding);
  const stored = mapAhead(filled, STRIPES_AT_ONCE, signal, async ({ data, ...rest }, signal) => ({
    ...rest,
    stripes: await storeBytes(context, data, { coding, threshold, zoning, compression, signal }),
  }));
  for await (const { stripes, moves: ranges, bytes } of stored) {
    const moves = ranges.map((move) => ({ ...move, to: at(stripes, 0).id }));
    await catalog.commit({ stripes, moves }, { signal });
    onCopied(moves, bytes);
    await parts.snapshots.makeIfDue(signal);
  }
}

async function readSegments(
  context: TransferContext,
  { stripe, segments }: Source,
  signal: AbortSignal,
): Promise<Piece[]> {
  const ranges: Source['segments'] = [];
  for (const segment of segments) addRange(ranges, segment);
  const extents = ranges.map((range) => ({ ...range, stripe: stripe.id }));
  // A collector may have got there first, and damage is for a verification to report.
  let rest: Bytes = await readExtents(context, extents, async () => stripe, {
    signal,
    onProblem() {},
  });
  return segments.map(({ offset, length }) => {
    const bytes = rest.subarray(0, length);
    rest = rest.subarray(length);
    return { from: stripe.id, offset, bytes };
  });
}

/**
 * Cuts and fingerprints the segments as an upload would, so that later ones find their chunks. Old
 * fingerprints are never carried over: in a zone they are the chunks' keys, and one chunk under one
 * key in two layouts would give each provider a second piece of it.
 */
async function* chunksOf(
  context: TransferContext,
  segments: readonly Piece[],
  { key, chunking }: ChunkScope,
  signal: AbortSignal,
): AsyncGenerator<Piece> {
  const files = new Map<FileSource, Piece>();
  for (const segment of segments) {
    const { bytes } = segment;
    const read = async (offset: number, target: Bytes): Promise<void> =>
      target.set(bytes.subarray(offset, offset + target.length));
    files.set({ type: 'file', path: '', size: bytes.length, modified: 0, read }, segment);
  }
  const settings = {
    context,
    zoneKey: key,
    chunking,
    rangesOf: ({ size }: FileSource) => [{ offset: 0, length: size }],
    reader: new SourceReader(() => {}),
    clock: new StageClock(),
    mostWindowBytes: Number.POSITIVE_INFINITY,
  };
  for await (const chunks of scanFiles(files.keys(), settings, signal)) {
    for (const { file, fileOffset, bytes, fingerprint } of chunks) {
      const { from, offset } = files.get(file) as Piece;
      yield { from, offset: offset + fileOffset, bytes, fingerprint };
    }
  }
}
