import type { FileHandle } from 'node:fs/promises';
import type { ObjectName } from '../../../web/src/engine/format/names.ts';
import { writeAll } from './files.ts';
import { type CheckedPack, startCheck } from './object-check.ts';
import type { Chunks } from './object-store.ts';
import { fileBuffers } from './spare-buffers.ts';

/** Checks the chunks against the name as they go into the file. It keeps none of them. */
export async function writeDraft(
  file: FileHandle,
  name: ObjectName,
  chunks: Chunks,
  maxBytes?: number,
): Promise<{ size: number; pack: CheckedPack | undefined }> {
  const check = startCheck(name, maxBytes);
  const batch = fileBuffers.take();
  let [size, filled] = [0, 0];
  try {
    for await (const chunk of chunks) {
      check.update(chunk);
      size += chunk.length;
      // Writes of whole pages cost the kernel less.
      for (let rest = chunk; rest.length > 0; ) {
        const part = rest.subarray(0, batch.length - filled);
        batch.set(part, filled);
        rest = rest.subarray(part.length);
        filled = (filled + part.length) % batch.length;
        if (filled === 0) await writeAll(file, [batch]);
      }
    }
    const pack = check.finish();
    if (filled > 0) await writeAll(file, [batch.subarray(0, filled)]);
    return { size, pack };
  } finally {
    fileBuffers.give(batch);
  }
}
