import { MemoryCache } from '../../server/platform/memory-cache.ts';
import { loadNodeCore } from '../../server/platform/node-core.ts';
import { connectOverHttp, type Platform } from '../../web/engine/platform.ts';
import { createCoder } from '../../web/engine/transfer/index.ts';

const loading = loadNodeCore();

/** With an empty cache, and the coding done on this thread. */
export async function inlinePlatform(connect = connectOverHttp): Promise<Platform> {
  return {
    core: await loading,
    workerCount: 1,
    startWorker: () => ({ coder: createCoder(loading), stop() {} }),
    openCache: async () => new MemoryCache(),
    connect,
  };
}
