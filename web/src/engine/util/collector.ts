import { type Bytes, MIB } from './bytes.ts';

/** How far buffers must grow before V8 looks for dead ones. */
const BALLAST_BYTES = 64 * MIB;

const held: ArrayBuffer[] = [];

/** Node 20 and older browsers cannot. */
export const CAN_DISCARD = 'transfer' in ArrayBuffer.prototype;

/**
 * Frees the buffer under `bytes` at once. WebCrypto allocates every result, and its next one then
 * reuses this memory, which is still in the cache and costs no page faults.
 */
export function discard({ buffer }: Bytes): void {
  if (CAN_DISCARD) (buffer as ArrayBuffer & { transfer(length: number): void }).transfer(0);
}

/**
 * Brings this thread's next garbage collection forward, for what cannot be freed by hand: a thread
 * with a small heap otherwise keeps a hundred megabytes of it. The ballast is never touched, so it
 * takes address space but no memory.
 */
export function collectSoon(ballastBytes = BALLAST_BYTES): void {
  try {
    held[0] = new ArrayBuffer(ballastBytes);
  } catch {
    // With so little address space left, the collector is at work already.
  }
}
