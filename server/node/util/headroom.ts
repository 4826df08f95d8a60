import { statfs } from 'node:fs/promises';
import { MIB } from '../../../web/engine/util/index.ts';

const MAX_HEADROOM_BYTES = 64 * MIB;
const TRUSTED_FOR_MS = 1000;

/**
 * The last part of a disk or a quota, which packs may not take. Removing a file and collecting
 * its packs both start by writing a record, so with no room at all nothing could ever be freed.
 */
export function headroomOf(capacity: number): number {
  return Math.min(Math.floor(capacity / 20), MAX_HEADROOM_BYTES);
}

export async function diskSpace(path: string): Promise<{ free: number; total: number }> {
  const { bavail, blocks, bsize } = await statfs(path);
  return { free: bavail * bsize, total: blocks * bsize };
}

/** Watches a disk's headroom. While the disk is far from full, it asks only once a second. */
export class DiskHeadroom {
  readonly #path: string;
  #spareBytes = 0;
  #trustedUntil = 0;

  constructor(path: string) {
    this.#path = path;
  }

  /** Whether the headroom is still there, now that `bytes` more have been written. */
  async remainsAfter(bytes: number): Promise<boolean> {
    this.#spareBytes -= bytes;
    if (this.#spareBytes > 0 && performance.now() < this.#trustedUntil) return true;
    // A file system that cannot tell still refuses a write when it is full.
    const space = await diskSpace(this.#path).catch(() => ({ free: 0, total: 0 }));
    const spare = space.free - headroomOf(space.total);
    // Other tenants and programs write to this disk too, so only a little of it is counted on.
    this.#spareBytes = spare / 16;
    this.#trustedUntil = performance.now() + TRUSTED_FOR_MS;
    return spare >= 0;
  }
}
