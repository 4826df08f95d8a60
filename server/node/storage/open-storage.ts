import type { Deduplicator } from '../dedup/deduplicator.ts';
import type { Storage } from '../objects/object-store.ts';
import { tenantFolder } from '../objects/tenant-folders.ts';
import { savedBucket } from './bucket-file.ts';
import { BucketStorage } from './bucket-storage.ts';
import { FolderStore } from './folder-store.ts';

/** The storage that a data folder is set up for: a bucket, or else the folder itself. */
export async function openStorage(
  data: string,
  maxObjectBytes?: number,
  deduplicator?: Deduplicator,
): Promise<Storage> {
  const bucket = await savedBucket(data);
  if (bucket) return new BucketStorage(data, bucket, maxObjectBytes);
  return {
    storeOf: (tenant) =>
      new FolderStore(tenantFolder(data, tenant), maxObjectBytes, deduplicator?.forTenant(tenant)),
    // The node watches its data folder in any case.
    checkHealth: async () => {},
  };
}
