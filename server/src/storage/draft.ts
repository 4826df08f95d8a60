import type { FileHandle } from 'node:fs/promises';
import type { ObjectName } from '../../../web/src/engine/format/names.ts';
import { MIB } from '../../../web/src/engine/util/bytes.ts';
import { writeAll } from './files.ts';
import { type CheckedPack, startCheck } from './object-check.ts';
import type { Chunks } from './object-store.ts';

// Sockets deliver 64 KiB at a time, and each write costs a trip to the thread pool.
const WRITE_BATCH_BYTES = MIB;
const WRITE_BATCH_CHUNKS = 1024;

/** Checks the chunks against the name as they go into the file. */
export async function writeDraft(
  file: FileHandle,
  name: ObjectName,
  chunks: Chunks,
  maxBytes?: number,
): Promise<{ size: number; pack: CheckedPack | undefined }> {
  const check = startCheck(name, maxBytes);
  let written = 0;
  let batch: Uint8Array[] = [];
  let batchBytes = 0;
  for await (const chunk of chunks) {
    check.update(chunk);
    batch.push(chunk);
    batchBytes += chunk.length;
    if (batchBytes >= WRITE_BATCH_BYTES || batch.length >= WRITE_BATCH_CHUNKS) {
      await writeAll(file, batch);
      written += batchBytes;
      batch = [];
      batchBytes = 0;
    }
  }
  const pack = check.finish();
  if (batchBytes > 0) await writeAll(file, batch);
  return { size: written + batchBytes, pack };
}
