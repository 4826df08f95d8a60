import { type Chunking, fingerprintAt, longestChunkOf, type Scan } from '../schemes/index.ts';
import { at, type Bytes, MIB, mapAhead } from '../util/index.ts';
import { moveScanJob } from './coder.ts';
import type { TransferContext } from './context.ts';
import type { FileSource } from './source.ts';
import type { StageClock } from './stage-clock.ts';
import {
  type FilePart,
  planStripes,
  type RangesOf,
  type SourceReader,
  type StripePlan,
} from './stripe-plan.ts';

/** Files are read and cut this much at a time. Where a window ends has no bearing on any cut. */
const WINDOW_BYTES = 4 * MIB;
/** One is looked up while the next is cut and a third is read. */
const WINDOWS_AT_ONCE = 3;

/** Its `bytes` last until the next batch is asked for. */
export interface Chunk {
  file: FileSource;
  fileOffset: number;
  bytes: Bytes;
  fingerprint: Bytes;
}

export interface ScanSettings {
  context: TransferContext;
  zoneKey: Bytes;
  chunking: Chunking;
  /** Each range starts a chunk, and ends one. */
  rangesOf: RangesOf;
  reader: SourceReader;
  clock: StageClock;
  mostWindowBytes: number;
}

interface ScannedWindow {
  buffer: Bytes;
  chunks: Chunk[];
  /** The end of its last file, if that was too short to be cut for certain. */
  leftOver: { file: FileSource; bytes: Bytes };
}

/** The files' chunks in order, a window's worth at a time. */
export async function* scanFiles(
  files: Iterable<FileSource>,
  settings: ScanSettings,
  signal: AbortSignal,
): AsyncGenerator<Chunk[]> {
  const { context, rangesOf, reader, mostWindowBytes } = settings;
  const isUnreadable = (file: FileSource): boolean => reader.isUnreadable(file);
  const sizes = { stripeBytes: Math.min(WINDOW_BYTES, mostWindowBytes), blockBytes: 1 };
  const plans = planStripes(files, sizes, isUnreadable, rangesOf);
  let last: Promise<ScannedWindow> | undefined;
  const windows = mapAhead(plans, WINDOWS_AT_ONCE, signal, (plan, signal) => {
    last = scanWindow(plan, last, settings, signal);
    return last;
  });
  for await (const { buffer, chunks } of windows) {
    yield chunks.filter(({ file }) => !isUnreadable(file));
    context.buffers.give(buffer);
  }
}

async function scanWindow(
  plan: StripePlan,
  previous: Promise<ScannedWindow> | undefined,
  { context, zoneKey, chunking, rangesOf, reader, clock }: ScanSettings,
  signal: AbortSignal,
): Promise<ScannedWindow> {
  const { parts } = plan;
  const { file, fileOffset, length } = at(parts, parts.length - 1);
  const isOpen = !rangesOf(file).some((it) => it.offset + it.length === fileOffset + length);
  // Room for what the previous window leaves over.
  const margin = longestChunkOf(chunking);
  const buffer = context.buffers.take(margin + plan.length);
  const ticket = clock.ticket();
  try {
    ticket.move('files');
    await reader.read(parts, buffer.subarray(margin), signal);
    ticket.move('coding');
    const { leftOver } = (await previous) ?? {};
    // The rest of a file that could not be read never comes.
    const carried = leftOver?.file === at(parts, 0).file ? leftOver.bytes : new Uint8Array(0);
    const data = buffer.subarray(margin - carried.length);
    data.set(carried);
    const segments = parts.map((part, i) => ({
      length: part.length + (i === 0 ? carried.length : 0),
      isOpen: isOpen && i === parts.length - 1,
    }));
    const scan = await context.pacer.run('fingerprint', data.length, signal, (coder) =>
      coder.scan(moveScanJob({ zoneKey, chunking, data, segments })),
    );
    const { chunks, cutBytes } = chunksIn(scan, parts, carried.length);
    return { buffer: scan.data, chunks, leftOver: { file, bytes: scan.data.slice(cutBytes) } };
  } finally {
    ticket.leave();
  }
}

function chunksIn(
  { data, lengths, fingerprints }: Scan & { data: Bytes },
  parts: readonly FilePart[],
  carriedBytes: number,
): { chunks: Chunk[]; cutBytes: number } {
  const chunks: Chunk[] = [];
  let cutBytes = 0;
  for (const [i, part] of parts.entries()) {
    let fileOffset = part.fileOffset - (i === 0 ? carriedBytes : 0);
    for (const length of at(lengths, i)) {
      const bytes = data.subarray(cutBytes, cutBytes + length);
      const fingerprint = fingerprintAt(fingerprints, chunks.length);
      chunks.push({ file: part.file, fileOffset, bytes, fingerprint });
      cutBytes += length;
      fileOffset += length;
    }
  }
  return { chunks, cutBytes };
}
