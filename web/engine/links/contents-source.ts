import { downloadVersions } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { readThumbnails } from '../files/index.ts';
import type { FileSource } from '../transfer/index.ts';
import { at, type Bytes } from '../util/index.ts';
import type { Contents } from './contents.ts';
import type { HostParts } from './hosts.ts';

/** A link's files and then their thumbnails, end to end, read from the vault a stripe at a time. */
export function sourceOf(
  vault: HostParts,
  { files, thumbnails }: Contents,
  signal: AbortSignal,
): FileSource {
  const fillWithFiles = async (offset: number, target: Bytes): Promise<void> => {
    const parts = [...files.partsOf({ offset, length: target.length })];
    const versions = parts.map(({ item }) => item);
    const range = { offset: at(parts, 0).offset, length: target.length };
    const options = { signal, reuseBuffers: true };
    let filled = 0;
    for await (const bytes of downloadVersions(
      vault.catalog,
      vault.context,
      versions,
      range,
      options,
    )) {
      target.set(bytes, filled);
      filled += bytes.length;
    }
    if (filled < target.length) throw new StrewError('damaged', 'A file ended early.');
  };
  /** One that is lost leaves zeros. */
  const fillWithThumbnails = async (offset: number, target: Bytes): Promise<void> => {
    const parts = [...thumbnails.partsOf({ offset, length: target.length })];
    const found = await readThumbnails(
      vault,
      parts.map(({ item }) => item),
      signal,
    );
    target.fill(0);
    let filled = 0;
    for (const [i, { offset, length }] of parts.entries()) {
      target.set(found[i]?.subarray(offset, offset + length) ?? [], filled);
      filled += length;
    }
  };
  return {
    type: 'file',
    path: '',
    size: files.length + thumbnails.length,
    modified: 0,
    async read(offset, target) {
      const ofFiles = Math.max(0, Math.min(target.length, files.length - offset));
      if (ofFiles > 0) await fillWithFiles(offset, target.subarray(0, ofFiles));
      if (ofFiles < target.length)
        await fillWithThumbnails(offset + ofFiles - files.length, target.subarray(ofFiles));
    },
  };
}
