import { equalBytes } from '../util/index.ts';
import { BLOCK_BYTES, damaged, ignoringDamage, NO_KEY } from './format.ts';
import type { MirrorFile } from './mirror-file.ts';
import { type MirrorOptions, truncationOf } from './read.ts';

/**
 * Ends the commits that a crash cut short, each block keeping the content that it has, and drops
 * what lies past the end. Gives the number of blocks that were in doubt. The mirror stays marked as
 * unfinished, since only an update can make it one version again.
 */
export async function recoverMirror(
  file: MirrorFile,
  { signal }: MirrorOptions = {},
): Promise<number> {
  const { state, size } = file.summary;
  let doubtful = 0;
  if (state !== 'settled') {
    await beginUpdate(file);
    for (let index = 0; index < file.geometry.segmentCount(size); index++) {
      signal?.throwIfAborted();
      const segment = await file.readSegment(index);
      if (segment.oldKeys.size === 0) continue;
      const keys = await file.keysInForce(segment);
      if (keys.slice(0, file.geometry.blocksIn(index, size)).includes(NO_KEY)) {
        throw damaged(`a block in segment ${index} matches neither of its keys`);
      }
      await file.writeTable(index, { keys, oldKeys: new Map() });
      doubtful += segment.oldKeys.size;
    }
    await file.store.sync();
  }
  await trim(file);
  return doubtful;
}

/**
 * Seals every metadata block under the keyring's first outer key, and touches no data block. Cut
 * short, it leaves each under one key or the other, and another run does the rest.
 */
export async function rekeyMirror(file: MirrorFile, options: MirrorOptions = {}): Promise<void> {
  const { geometry, keyring, summary } = file;
  // What a killed process wrote may not be on the disk yet, and the size may depend on it.
  if (summary.state !== 'settled') await file.store.sync();
  const present = Math.ceil((await file.store.length()) / geometry.metadataOffset(1));
  let lost = 0;
  // The first block goes last: the old key alone then tells that a change is under way.
  for (
    let index = Math.min(present, geometry.segmentCount(summary.size)) - 1;
    index >= 0;
    index--
  ) {
    options.signal?.throwIfAborted();
    const segment = await file.readSegment(index).catch(ignoringDamage);
    if (!segment) lost += 1;
    else if (segment.outer !== keyring.outer[0]) await file.writeTable(index, segment);
    options.onProgress?.(geometry.blocksIn(index, summary.size) * BLOCK_BYTES);
  }
  await file.store.sync();
  if (lost > 0) throw damaged(`${lost} of its metadata blocks could not be opened`);
  const truncation = await truncationOf(file);
  if (truncation) throw truncation;
  // Segments past the end would stay under the old key.
  await trim(file);
}

export async function beginUpdate(file: MirrorFile): Promise<void> {
  // What a killed process wrote may not be on the disk yet, and keys are about to be chosen by it.
  if (file.summary.state !== 'settled') await file.store.sync();
  await file.writeSummary({ state: 'updating' });
  await file.store.sync();
}

/** Drops the blocks past the size in force, and their keys. */
export async function trim(file: MirrorFile): Promise<void> {
  const { geometry, store } = file;
  const { size } = file.summary;
  if ((await store.length()) <= geometry.storedBytes(size)) return;
  await store.sync();
  const last = await file.readSegment(geometry.segmentCount(size) - 1);
  const blocks = geometry.blocksIn(last.index, size);
  if (last.keys.slice(blocks).some((key) => !equalBytes(key, NO_KEY))) {
    const oldKeys = new Map([...last.oldKeys].filter(([slot]) => slot < blocks));
    await file.writeTable(last.index, { keys: last.keys.fill(NO_KEY, blocks), oldKeys });
    // The length is what shows that there are keys to drop.
    await store.sync();
  }
  await store.truncate(geometry.storedBytes(size));
  await store.sync();
}
