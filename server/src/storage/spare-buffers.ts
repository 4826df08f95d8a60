import { MIB } from '../../../web/src/engine/util/bytes.ts';
import type { RangeReader } from './object-store.ts';

/** Sockets deliver 64 KiB at a time, and each read or write of a file is a trip to the thread pool. */
const BUFFER_BYTES = MIB;
const MAX_SPARE_BUFFERS = 16;
/** A large allocation starts 16 bytes into a page, and AMD's Zen copies to there at half speed. */
const SKEW_BYTES = 48;

/** Reused, because the page faults of a fresh buffer cost more than the copy that fills it. */
const spares: Buffer[] = [];

/** For the kernel to copy files into and out of. It is not cleared. */
export function newFileBuffer(length: number): Buffer {
  return Buffer.allocUnsafeSlow(SKEW_BYTES + length).subarray(SKEW_BYTES);
}

/** It still holds its last user's bytes. */
export function takeBuffer(): Buffer {
  return spares.pop() ?? newFileBuffer(BUFFER_BYTES);
}

export function giveBuffer(buffer: Buffer): void {
  if (spares.length < MAX_SPARE_BUFFERS) spares.push(buffer);
}

/** All that the reader has. Each slice lasts until the next is asked for. */
export async function* slicesOf(reader: RangeReader): AsyncGenerator<Uint8Array> {
  const buffer = takeBuffer();
  for (let left = reader.length; left > 0; left -= buffer.length) {
    const slice = buffer.subarray(0, Math.min(left, buffer.length));
    await reader.fill(slice);
    yield slice;
  }
  giveBuffer(buffer);
}
