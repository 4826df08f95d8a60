import { createHash } from 'node:crypto';
import type { TryOut } from '../../e2e/support/strew.ts';
import { openVault } from '../../web/engine/open.ts';
import type { FileSource } from '../../web/engine/transfer/index.ts';
import { range } from '../../web/engine/util/index.ts';
import type { Vault } from '../../web/engine/vault.ts';
import { inlinePlatform } from '../harness/inline-platform.ts';

export const TOP_FOLDERS = 20;
export const FILES_PER_FOLDER = 50;
export const FILE_BYTES = 100;
/** The last files come in uploads too small for a snapshot, so that records lie on top of it. */
const LATE_UPLOADS = 10;

export async function openCold(tryOut: TryOut): Promise<Vault> {
  return openVault(await inlinePlatform(), { providers: tryOut.nodes });
}

/** By ordinary uploads. Every vault has the same top folder, and a larger one has more below it. */
export async function fillVault(tryOut: TryOut, files: number): Promise<void> {
  const vault = await openCold(tryOut);
  try {
    const lateFrom = files - LATE_UPLOADS * FILES_PER_FOLDER;
    const starts = [0, ...range(0, LATE_UPLOADS).map((i) => lateFrom + i * FILES_PER_FOLDER)];
    for (const [i, start] of starts.entries()) {
      const upload = vault.upload(range(start, starts[i + 1] ?? files).map(sourceOf));
      await upload.done;
      await upload.settled;
    }
  } finally {
    await vault.close();
  }
}

export function* sourcesOf(files: number): Generator<FileSource> {
  for (let index = 0; index < files; index++) yield sourceOf(index);
}

export function folderOf(index: number): string {
  const folder = Math.floor(index / FILES_PER_FOLDER);
  return `project-${folder % TOP_FOLDERS}/album-${folder}`;
}

/** It does not compress. */
export function contentOf(index: number): Buffer {
  return createHash('shake128', { outputLength: FILE_BYTES }).update(`${index}`).digest();
}

export function sourceOf(index: number): FileSource {
  return {
    type: 'file',
    path: `${folderOf(index)}/IMG_${index}.jpg`,
    size: FILE_BYTES,
    modified: 1.7e12 + ((index * 7_919_993) % 3e10),
    read: async (offset, target) => void contentOf(index).copy(target, 0, offset),
  };
}
