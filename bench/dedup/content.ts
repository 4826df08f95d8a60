import { digest } from '../../e2e/support/files.ts';
import { SHARED_BLOCK_BYTES } from '../../web/engine/format/index.ts';
import type { FileSource } from '../../web/engine/transfer/index.ts';
import { at, type Bytes, KIB, range } from '../../web/engine/util/index.ts';
import type { Random } from '../../web/testing/simulation/random.ts';

const FILL_BYTES = 16 * KIB;

/** Bytes that neither repeat nor compress. */
export function noise(random: Random, length: number): Bytes {
  const bytes = new Uint8Array(length);
  for (let offset = 0; offset < length; offset += FILL_BYTES) {
    random.fill(bytes.subarray(offset, offset + FILL_BYTES));
  }
  return bytes;
}

export function splice(bytes: Bytes, offset: number, removed: number, added: Bytes): Bytes {
  const result = new Uint8Array(bytes.length - removed + added.length);
  result.set(bytes.subarray(0, offset));
  result.set(added, offset);
  result.set(bytes.subarray(offset + removed), offset + added.length);
  return result;
}

/** A file in which `redundancy` of the blocks repeat another one, at random places. */
export function redundantBlocks(
  random: Random,
  length: number,
  blockBytes: number,
  redundancy: number,
): Bytes {
  const blocks = Math.floor(length / blockBytes);
  const unique = Math.round(blocks * (1 - redundancy));
  const pool = noise(random, unique * blockBytes);
  const order = range(0, blocks)
    .map((i) => ({
      block: i < unique ? i : random.between(0, unique - 1),
      rank: random.fraction(),
    }))
    .sort((a, b) => a.rank - b.rank);
  const bytes = new Uint8Array(blocks * blockBytes);
  for (const place of order.keys()) {
    const from = at(order, place).block * blockBytes;
    bytes.set(pool.subarray(from, from + blockBytes), place * blockBytes);
  }
  return bytes;
}

/** A plain deduplicator of aligned 4 KiB blocks, such as a file system's. */
export class BlockCounter {
  readonly #seen = new Set<string>();

  get keptBytes(): number {
    return this.#seen.size * SHARED_BLOCK_BYTES;
  }

  /** Blocks on different disks are never shared. */
  add(file: Uint8Array, disk = ''): this {
    for (let offset = 0; offset < file.length; offset += SHARED_BLOCK_BYTES) {
      this.#seen.add(disk + digest(file.subarray(offset, offset + SHARED_BLOCK_BYTES)));
    }
    return this;
  }
}

export function sourceOf(path: string, bytes: Uint8Array): FileSource {
  return {
    type: 'file',
    path,
    size: bytes.length,
    modified: Date.now(),
    read: async (offset, target) => target.set(bytes.subarray(offset, offset + target.length)),
  };
}
