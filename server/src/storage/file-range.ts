import type { FileHandle } from 'node:fs/promises';
import { Refusal } from '../../../web/src/engine/providers/node-protocol.ts';
import type { ByteRange } from '../../../web/src/engine/providers/provider.ts';
import { readAt } from './files.ts';
import type { RangeReader } from './object-store.ts';

export async function openRange(
  file: FileHandle,
  { offset, length }: ByteRange,
): Promise<RangeReader> {
  const { size } = await file.stat();
  let position = offset;
  return {
    length: Math.max(0, Math.min(length, size - offset)),
    async fill(target) {
      const filled = await readAt(file, target, position);
      if (filled < target.length) throw new Refusal('failed', 'the file shrank while it was read');
      position += filled;
    },
  };
}
