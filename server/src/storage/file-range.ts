import type { FileHandle } from 'node:fs/promises';
import { Refusal } from '../../../web/src/engine/providers/node-protocol.ts';
import type { ByteRange } from '../../../web/src/engine/providers/provider.ts';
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
      for (let filled = 0; filled < target.length; ) {
        const { bytesRead } = await file.read(target, filled, target.length - filled, position);
        if (bytesRead === 0) throw new Refusal('failed', 'the file shrank while it was read');
        filled += bytesRead;
        position += bytesRead;
      }
    },
  };
}
