import type { FileHandle } from 'node:fs/promises';
import {
  isPackName,
  type ObjectName,
  schemeCodeOf,
  sharingOf,
} from '../../../web/engine/format/index.ts';
import { writeAt } from '../util/files.ts';
import { fileBuffers } from '../util/spare-buffers.ts';
import type { UncachedFile } from '../util/uncached-file.ts';
import { type CheckedPack, startCheck } from './object-check.ts';
import type { Chunks } from './object-store.ts';

/**
 * Checks the chunks against the name as they go into the file. It keeps none of them. A pack that
 * will not be read back at once goes through `uncached`, if that is given.
 */
export async function writeDraft(
  file: FileHandle,
  name: ObjectName,
  chunks: Chunks,
  maxBytes?: number,
  uncached?: UncachedFile,
): Promise<{ size: number; pack: CheckedPack | undefined }> {
  const check = startCheck(name, maxBytes);
  const batch = fileBuffers.take();
  let [written, filled] = [0, 0];
  let shortCut = isPackName(name) ? uncached : undefined;
  const flush = async (): Promise<void> => {
    const isToShare = written === 0 && sharingOf(schemeCodeOf(batch)) !== 'none';
    if (isToShare || filled < batch.length) shortCut = undefined;
    const done = (await shortCut?.write(batch, written)) ?? 0;
    await writeAt(file, batch.subarray(done, filled), written + done);
    [written, filled] = [written + filled, 0];
  };
  try {
    for await (const chunk of chunks) {
      check.update(chunk);
      for (let rest = chunk; rest.length > 0; ) {
        const part = rest.subarray(0, batch.length - filled);
        batch.set(part, filled);
        rest = rest.subarray(part.length);
        filled += part.length;
        if (filled === batch.length) await flush();
      }
    }
    const pack = check.finish();
    await flush();
    return { size: written, pack };
  } finally {
    fileBuffers.give(batch);
  }
}
