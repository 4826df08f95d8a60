import { type Bytes, concatBytes } from './bytes.ts';

/** Compresses to a zlib stream. */
export function deflate(bytes: Bytes): Promise<Bytes> {
  return pipe(bytes, new CompressionStream('deflate'), Number.POSITIVE_INFINITY);
}

/** Rejects if the bytes are no zlib stream, or hold more than `mostBytes`. */
export function inflate(bytes: Bytes, mostBytes: number): Promise<Bytes> {
  return pipe(bytes, new DecompressionStream('deflate'), mostBytes);
}

async function pipe(
  bytes: Bytes,
  stream: CompressionStream | DecompressionStream,
  mostBytes: number,
): Promise<Bytes> {
  // A failure shows at the reading end too.
  feed(stream.writable.getWriter(), bytes).catch(() => {});
  const reader = stream.readable.getReader();
  const parts: Uint8Array[] = [];
  let length = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    length += next.value.length;
    if (length > mostBytes) {
      await reader.cancel();
      throw new RangeError(`It inflates to more than ${mostBytes} bytes.`);
    }
    parts.push(next.value);
  }
  return concatBytes(...parts);
}

/** A browser inflates all of one write at once, and a byte can become a thousand. */
const WRITE_BYTES = 65_536;

async function feed(writer: WritableStreamDefaultWriter<Bytes>, bytes: Bytes): Promise<void> {
  for (let start = 0; start < bytes.length; start += WRITE_BYTES) {
    await writer.write(bytes.subarray(start, start + WRITE_BYTES));
  }
  await writer.close();
}
