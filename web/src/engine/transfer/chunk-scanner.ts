import { type Chunking, fingerprintAt, longestChunkOf, type Scan } from '../schemes/chunking.ts';
import { mapAhead } from '../util/async.ts';
import { type Bytes, MIB } from '../util/bytes.ts';
import { at } from '../util/lists.ts';
import { moveScanJob } from './coder.ts';
import type { TransferContext } from './context.ts';
import type { FileSource } from './source.ts';
import type { StageTicket } from './stage-clock.ts';
import { type FilePart, planStripes, type RangesOf, type StripePlan } from './stripe-plan.ts';

/** Files are read and cut this much at a time. Where a window ends has no bearing on any cut. */
const WINDOW_BYTES = 4 * MIB;
/** One is cut while the next is read. */
const WINDOWS_AT_ONCE = 2;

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
  /** Fills `target` with the window's parts, and notes the files that cannot be read. */
  read(window: StripePlan, target: Bytes, signal: AbortSignal): Promise<void>;
  isUnreadable(file: FileSource): boolean;
  ticket: StageTicket;
  mostWindowBytes: number;
}

/** The files' chunks in order, a window's worth at a time. */
export async function* scanFiles(
  files: Iterable<FileSource>,
  settings: ScanSettings,
  signal: AbortSignal,
): AsyncGenerator<Chunk[]> {
  const { context, zoneKey, chunking, rangesOf, isUnreadable, ticket } = settings;
  const { buffers, coders } = context;
  // Room before each window for what the last one left over.
  const margin = longestChunkOf(chunking);
  const windowBytes = Math.min(WINDOW_BYTES, settings.mostWindowBytes);
  const plans = planStripes(
    files,
    { stripeBytes: windowBytes, blockBytes: 1 },
    isUnreadable,
    rangesOf,
  );
  const windows = mapAhead(plans, WINDOWS_AT_ONCE, signal, async (plan, signal) => {
    const buffer = buffers.take(margin + plan.length);
    await settings.read(plan, buffer.subarray(margin), signal);
    return { parts: plan.parts, buffer };
  });
  const isOpen = ({ file, fileOffset, length }: FilePart): boolean =>
    !rangesOf(file).some((range) => range.offset + range.length === fileOffset + length);
  let leftOver: { file: FileSource; bytes: Bytes } | undefined;
  try {
    ticket.move('files');
    for await (const { parts, buffer } of windows) {
      // The rest of a file that could not be read never comes.
      const carried = leftOver?.file === at(parts, 0).file ? leftOver.bytes : new Uint8Array(0);
      const data = buffer.subarray(margin - carried.length);
      data.set(carried);
      const segments = parts.map((part, i) => ({
        length: part.length + (i === 0 ? carried.length : 0),
        isOpen: i === parts.length - 1 && isOpen(part),
      }));
      ticket.move('coding');
      const scan = await coders.run(signal, (coder) =>
        coder.scan(moveScanJob({ zoneKey, chunking, data, segments })),
      );
      ticket.leave();
      const { chunks, cutBytes } = chunksIn(scan, parts, carried.length);
      leftOver = { file: at(parts, parts.length - 1).file, bytes: scan.data.slice(cutBytes) };
      yield chunks.filter(({ file }) => !isUnreadable(file));
      buffers.give(scan.data);
      ticket.move('files');
    }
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
