import { tenantFolder } from './access/tenants.ts';
import { FolderStore } from './folder-store.ts';
import type { Storage } from './object-store.ts';

/** The storage that a data folder is set up for. */
export async function openStorage(data: string, maxObjectBytes?: number): Promise<Storage> {
  return {
    storeOf: (tenant) => new FolderStore(tenantFolder(data, tenant), maxObjectBytes),
    checkHealth: async () => {},
  };
}
