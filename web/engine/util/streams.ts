import { type Bytes, KIB } from './bytes.ts';

/** Small enough to stay in the cache, and large enough for few calls. */
const SCRATCH_BYTES = 512 * KIB;
const MOST_SPARE_SCRATCHES = 16;
const spareScratches: ArrayBuffer[] = [];
/** Chromium collects a BYOB reader that only its own pending read refers to, and never answers. */
const activeReaders = new Set<object>();

/**
 * The parts of a byte stream, each valid only until the next is asked for. They come through one
 * reused buffer where the stream allows it: a fresh one for each part would lie about as garbage.
 * Leaving the loop early cancels the stream.
 */
export async function* borrowParts(stream: ReadableStream<Bytes>): AsyncGenerator<Bytes> {
  const reader = byobReaderOf(stream) ?? stream.getReader();
  let scratch = spareScratches.pop() ?? new ArrayBuffer(SCRATCH_BYTES);
  activeReaders.add(reader);
  try {
    for (;;) {
      // A plain reader ignores the view. The other kind takes its buffer, and returns it in `value`.
      const { done, value } = await reader.read(new Uint8Array(scratch));
      if (scratch.byteLength === 0 && value) scratch = value.buffer;
      if (done) return;
      yield value;
    }
  } finally {
    activeReaders.delete(reader);
    reader.cancel().catch(() => {});
    if (scratch.byteLength > 0 && spareScratches.length < MOST_SPARE_SCRATCHES) {
      spareScratches.push(scratch);
    }
  }
}

function byobReaderOf(stream: ReadableStream<Bytes>): ReadableStreamBYOBReader | undefined {
  try {
    return stream.getReader({ mode: 'byob' });
  } catch {
    return undefined;
  }
}
