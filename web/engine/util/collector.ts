import { KIB, MIB } from './bytes.ts';

/** How far buffers must grow before V8 looks for dead ones. */
const BALLAST_BYTES = 64 * MIB;

/** Less garbage than this is not worth a collection. */
const LEAST_GARBAGE_BYTES = 256 * KIB;

const held: ArrayBuffer[] = [];

/**
 * Brings this thread's next garbage collection forward. Blobs and the browser's own objects cannot be
 * freed by hand, and a thread with a small heap otherwise lets them pile up. The ballast is never touched, so
 * it takes address space but no memory.
 */
export function collectSoon(ballastBytes = BALLAST_BYTES): void {
  try {
    held[0] = new ArrayBuffer(ballastBytes);
  } catch {
    // With so little address space left, the collector is at work already.
  }
}

/** `collectSoon` after work on `bytes` of data, unless that is as little as a page of the catalog. */
export function collectSoonFor(bytes: number): void {
  if (bytes >= LEAST_GARBAGE_BYTES) collectSoon();
}
