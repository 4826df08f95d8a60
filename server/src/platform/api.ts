// "strew/engine" in Node. web/src/browser/api.ts has the same names.

import { entryPointsFor } from '../../../web/src/engine/api/entry-points.ts';
import type { CreateVault, OpenLink, OpenVault } from '../../../web/src/engine/api/signatures.ts';
import type { Cache } from '../../../web/src/engine/platform.ts';
import { createPrivateFolder } from '../storage/files.ts';
import { withFoldersFrom } from './folder-paths.ts';
import { MemoryCache } from './memory-cache.ts';
import { createNodePlatform } from './node-platform.ts';

export type * from '../../../web/src/engine/api/types.ts';
export { StrewError } from '../../../web/src/engine/errors.ts';
export { blobSource } from '../../../web/src/engine/transfer/source.ts';

const inNode = entryPointsFor({
  platform: (folder) => createNodePlatform((name) => openCache(folder, name)),
  async prepare(given, isNew) {
    const file = withFoldersFrom('.', given);
    for (const config of isNew ? file.providers : []) {
      if (config.type === 'folder') await createPrivateFolder(config.path);
    }
    return file;
  },
});

/** Unlocks the vault on these providers. Close it when done. */
export const openVault: OpenVault = inNode.openVault;
/** Creates a vault on providers that hold none, all of which must answer. Close it when done. */
export const createVault: CreateVault = inNode.createVault;
/** Opens a share link, with no vault. Close it when done. */
export const openLink: OpenLink = inNode.openLink;

async function openCache(folder: string | undefined, name: string): Promise<Cache> {
  if (folder === undefined) return new MemoryCache();
  return (await import('./disk-cache.ts')).DiskCache.open(folder, name);
}
