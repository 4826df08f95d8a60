import { availableParallelism, uptime } from 'node:os';
import { Worker } from 'node:worker_threads';
import { wrap } from 'comlink';
import type { Platform } from '../../web/engine/platform.ts';
import { type Coder, type CodingWorker, createCoder } from '../../web/engine/transfer/index.ts';
import { deferredWorker } from './deferred-worker.ts';
import { connect } from './local-providers.ts';
import { setUpNetwork } from './network.ts';
import { loadNodeCore } from './node-core.ts';
import { packageFile } from './package-files.ts';
import { portEndpoint } from './port-endpoint.ts';

/** The engine's memory budget holds about this many stripes, so more workers would sit idle. */
const MAX_WORKERS = 4;

/** The workers run built JavaScript, so this needs "npm run setup" first. */
export async function createNodePlatform(openCache: Platform['openCache']): Promise<Platform> {
  setUpNetwork();
  const core = await loadNodeCore();
  const inline = createCoder(Promise.resolve(core));
  return {
    core,
    workerCount: Math.min(availableParallelism(), MAX_WORKERS),
    startWorker: (onCrash) => deferredWorker(inline, () => startThread(onCrash)),
    openCache,
    uptimeMs: () => 1000 * uptime(),
    connect,
  };
}

function startThread(onCrash: (error: Error) => void): CodingWorker {
  const worker = new Worker(packageFile('#coding-worker'));
  const onExit = (code: number): void =>
    onCrash(new Error(`A coding worker ended with exit code ${code}.`));
  worker.on('error', onCrash).on('exit', onExit);
  return {
    coder: wrap<Coder>(portEndpoint(worker)),
    stop: () => void worker.off('exit', onExit).terminate(),
  };
}
