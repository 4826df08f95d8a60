import { wrap } from 'comlink';
import type { CoreBuild } from '../engine/core/index.ts';
import { detectBuild, loadCore } from '../engine/core/index.ts';
import type { Platform } from '../engine/platform.ts';
import type { Coder, CodingWorker } from '../engine/transfer/index.ts';
import { openCache } from './cache.ts';
import { connectInPage } from './connect.ts';

/** The engine's memory budget keeps no more stripes than this in flight. */
const MOST_WORKERS = 3;

export interface BrowserPlatformOptions {
  /** By default the fastest that this browser runs. */
  build?: CoreBuild | undefined;
  workerCount?: number | undefined;
}

export async function createBrowserPlatform(
  options: BrowserPlatformOptions = {},
): Promise<Platform> {
  const build = options.build ?? (await detectBuild());
  return {
    core: await loadCore(build),
    workerCount: options.workerCount ?? usualWorkerCount(),
    startWorker: (onCrash) => startWorker(build, onCrash),
    openCache,
    connect: connectInPage,
  };
}

function startWorker(build: CoreBuild, onCrash: (error: Error) => void): CodingWorker {
  // By its name in the package, where users' bundlers look for it. Vite finds the source by it too.
  const worker = new Worker(new URL('./workers/coding-worker.js', import.meta.url), {
    type: 'module',
    name: build,
  });
  onWorkerCrash(worker, onCrash);
  return { coder: wrap<Coder>(worker), stop: () => worker.terminate() };
}

export function onWorkerCrash(worker: Worker, onCrash: (error: Error) => void): void {
  worker.addEventListener('error', ({ message }) => {
    const cause = message || 'its code could not be loaded';
    onCrash(new Error(`A coding worker stopped: ${cause}. Try again, or reload the page.`));
  });
}

export function usualWorkerCount(): number {
  return Math.min(MOST_WORKERS, navigator.hardwareConcurrency || 1);
}
