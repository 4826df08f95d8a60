import { open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { ProviderError } from '../../web/engine/errors.ts';
import { FileTreeProvider, type Provider } from '../../web/engine/providers/index.ts';
import { onDisk } from '../node/util/disk-refusal.ts';
import { ignoring } from '../node/util/files.ts';

/** A copy of a WebDAV or rclone provider's files, whose layout differs from a folder provider's. */
export function copiedTree(top: string): Provider {
  const refuse = (): Promise<never> =>
    Promise.reject(new ProviderError('permanent', 'copies are only read'));
  return new FileTreeProvider({
    list: (folder) =>
      onDisk('not-readable', () => readdir(join(top, folder)).catch(ignoring('ENOENT'))),
    read: (path, { offset, length }, { into, signal }) =>
      onDisk('not-readable', async () => {
        const file = await open(join(top, path)).catch(ignoring('ENOENT'));
        if (!file) return undefined;
        try {
          const own = new Uint8Array(
            Math.max(0, Math.min(length, (await file.stat()).size - offset)),
          );
          const bytes = own.subarray(0, (await file.read(own, 0, own.length, offset)).bytesRead);
          signal?.throwIfAborted();
          into?.set(bytes);
          return into?.subarray(0, bytes.length) ?? bytes;
        } finally {
          await file.close();
        }
      }),
    makeFolder: refuse,
    makeTop: refuse,
    write: refuse,
    move: refuse,
    remove: refuse,
  });
}
