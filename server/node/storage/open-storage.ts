import { tenantFolder } from './access/tenants.ts';
import { savedBucket } from './bucket/bucket-file.ts';
import { BucketStorage } from './bucket/bucket-storage.ts';
import { FolderStore } from './folder-store.ts';
import type { Storage } from './object-store.ts';
import type { Sharing } from './shared/sharing.ts';

/** The storage that a data folder is set up for: a bucket, or else the folder itself. */
export async function openStorage(
  data: string,
  maxObjectBytes?: number,
  sharing?: Sharing,
): Promise<Storage> {
  const bucket = await savedBucket(data);
  if (bucket) return new BucketStorage(data, bucket, maxObjectBytes);
  return {
    storeOf: (tenant) =>
      new FolderStore(tenantFolder(data, tenant), maxObjectBytes, sharing?.of(tenant)),
    // The node watches its data folder in any case.
    checkHealth: async () => {},
  };
}
