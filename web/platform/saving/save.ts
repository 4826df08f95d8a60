import { type Bytes, formatBytes, KIB, timeSlices } from '../../engine/util/index.ts';
import { findSaveWorker } from '../service-workers.ts';
import { safeFileName } from './names.ts';
import { saveThroughWorker } from './through-worker.ts';

/** Smaller messages cost more in calls, and larger ones in fresh pages. */
const MESSAGE_BYTES = 512 * KIB;
const MOST_BYTES_IN_MEMORY = 250_000_000;
/** Nothing tells when a browser has finished with a Blob's address. */
const BLOB_URL_LIFE_MS = 60_000;

export interface Content {
  name: string;
  size: number;
  /** Each buffer need only last until the next one is asked for. */
  chunks: AsyncGenerator<Bytes>;
}

export interface SaveOptions {
  signal: AbortSignal;
  /** The bytes handed to the browser so far. */
  onProgress(bytes: number): void;
}

/** Rejects with an AbortError when the user cancels, on the page or in the browser's own list. */
export async function save({ name, size, chunks }: Content, options: SaveOptions): Promise<void> {
  try {
    const worker = await findSaveWorker();
    if (!worker && size > MOST_BYTES_IN_MEMORY) throw tooLargeForMemory(size);
    // Content that cannot be read at all fails here, before the browser has made a file for it.
    const messages = inMessages(await chunks.next(), chunks, options);
    if (worker) {
      await saveThroughWorker(worker, { name: safeFileName(name), size }, messages, options.signal);
    } else {
      const parts: Blob[] = [];
      for await (const chunk of messages) parts.push(new Blob([chunk]));
      saveFromMemory(name, parts);
    }
  } finally {
    // Not awaited: it queues behind a read that only the caller's signal can end.
    chunks.return(undefined).catch(() => {});
  }
}

export function saveFromMemory(name: string, parts: BlobPart[]): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob(parts, { type: 'application/octet-stream' }));
  link.download = safeFileName(name);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), BLOB_URL_LIFE_MS);
}

/** Copies parts of any size into buffers of their own, which can be given away. */
async function* inMessages(
  next: IteratorResult<Bytes>,
  parts: AsyncGenerator<Bytes>,
  { signal, onProgress }: SaveOptions,
): AsyncGenerator<Bytes> {
  let message = new Uint8Array(MESSAGE_BYTES);
  let total = 0;
  const breathe = timeSlices();
  for (; !next.done; next = await parts.next()) {
    for (let rest = next.value; rest.length > 0; ) {
      await breathe();
      signal.throwIfAborted();
      const filled = total % MESSAGE_BYTES;
      const part = rest.subarray(0, MESSAGE_BYTES - filled);
      message.set(part, filled);
      rest = rest.subarray(part.length);
      total += part.length;
      onProgress(total);
      if (total % MESSAGE_BYTES > 0) continue;
      yield message;
      message = new Uint8Array(MESSAGE_BYTES);
    }
  }
  if (total % MESSAGE_BYTES > 0) yield message.subarray(0, total % MESSAGE_BYTES);
}

function tooLargeForMemory(size: number): Error {
  return new Error(
    `This window has no service workers, so it can only save up to ` +
      `${formatBytes(MOST_BYTES_IN_MEMORY)} at a time, and this is ${formatBytes(size)}. ` +
      'Open Strew in a window that is not private, or use "strew get".',
  );
}
