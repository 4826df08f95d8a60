import type { Bytes } from '../../engine/util/bytes.ts';
import { formatBytes } from '../../engine/util/text.ts';
import { safeFileName } from './names.ts';
import { findSaveWorker, saveThroughWorker } from './through-worker.ts';

const MOST_BYTES_IN_MEMORY = 250_000_000;
/** Nothing tells when a browser has finished with a Blob's address. */
const BLOB_URL_LIFE_MS = 60_000;

export interface Content {
  name: string;
  size: number;
  /** Each buffer is given away: it may be empty once the next one is asked for. */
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
    const counted = count(await chunks.next(), chunks, options);
    if (worker) {
      await saveThroughWorker(worker, { name: safeFileName(name), size }, counted, options.signal);
    } else {
      const parts: Blob[] = [];
      for await (const chunk of counted) parts.push(new Blob([chunk]));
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

async function* count(
  next: IteratorResult<Bytes>,
  rest: AsyncGenerator<Bytes>,
  { signal, onProgress }: SaveOptions,
): AsyncGenerator<Bytes> {
  for (let bytes = 0; !next.done; next = await rest.next()) {
    signal.throwIfAborted();
    bytes += next.value.length;
    onProgress(bytes);
    yield next.value;
  }
}

function tooLargeForMemory(size: number): Error {
  return new Error(
    `This window has no service workers, so it can only save up to ` +
      `${formatBytes(MOST_BYTES_IN_MEMORY)} at a time, and this is ${formatBytes(size)}. ` +
      'Open Strew in a window that is not private, or use "strew get".',
  );
}
