import type { FileHandle } from 'node:fs/promises';
import type { ByteRange } from '../../../web/engine/format/index.ts';
import { Refusal } from '../../../web/engine/providers/index.ts';
import { KIB, roundUp } from '../../../web/engine/util/index.ts';
import { readAt } from '../util/files.ts';
import { fileBuffers, SpareBuffers } from '../util/spare-buffers.ts';
import { BLOCK_BYTES, type UncachedFile } from '../util/uncached-file.ts';
import type { RangeReader } from './object-store.ts';

/** Less than this gains little, and is more likely to be asked for again. */
const LEAST_UNCACHED_BYTES = 512 * KIB;

/** Room for the whole blocks around a slice. */
const blockBuffers = new SpareBuffers(fileBuffers.length + BLOCK_BYTES, 8);

export async function openRange(
  file: FileHandle,
  { offset, length }: ByteRange,
  uncached?: UncachedFile,
): Promise<RangeReader> {
  const stats = await file.stat();
  if (stats.isFIFO()) throw new Refusal('not-readable', 'a named pipe is in an object’s place');
  const { size } = stats;
  let position = offset;
  return {
    length: Math.max(0, Math.min(length, size - offset)),
    async fill(target) {
      const isLarge = target.length >= LEAST_UNCACHED_BYTES;
      let filled = uncached && isLarge ? await readUncached(uncached, target, position) : 0;
      filled += await readAt(file, target.subarray(filled), position + filled);
      if (filled < target.length) throw new Refusal('failed', 'the file shrank while it was read');
      position += filled;
    },
  };
}

async function readUncached(
  file: UncachedFile,
  target: Uint8Array,
  position: number,
): Promise<number> {
  const skipped = position % BLOCK_BYTES;
  const end = skipped + target.length;
  const blocks = blockBuffers.take();
  const read = await file.read(blocks.subarray(0, roundUp(end, BLOCK_BYTES)), position - skipped);
  const wanted = blocks.subarray(skipped, Math.min(end, read));
  target.set(wanted);
  blockBuffers.give(blocks);
  return wanted.length;
}
