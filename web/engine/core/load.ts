import { relaxedSimd, simd } from 'wasm-feature-detect';
import { builds } from '#wasm/index.js';
import type { Core, CoreBuild } from './core.ts';
import { WasmCore } from './wasm-core.ts';

export type ReadWasm = (url: URL) => Promise<BufferSource | Response>;

const loading = new Map<CoreBuild, Promise<Core>>();

/** The fastest build that this runtime can run. */
export async function detectBuild(): Promise<CoreBuild> {
  if (await relaxedSimd()) return 'relaxed-simd';
  return (await simd()) ? 'simd' : 'scalar';
}

/** Loads a build once for each thread. Node cannot fetch a file, so it passes `readFile`. */
export function loadCore(build: CoreBuild, read: ReadWasm = (url) => fetch(url)): Promise<Core> {
  let core = loading.get(build);
  if (!core) {
    core = instantiate(build, read);
    loading.set(build, core);
    // A download that failed may work the next time.
    core.catch(() => loading.delete(build));
  }
  return core;
}

async function instantiate(build: CoreBuild, read: ReadWasm): Promise<Core> {
  const { bindings, url } = builds[build];
  const source = await read(url);
  // The usual entry looks at `Response`, which makes Node load all of fetch, in every thread.
  const { memory } = ArrayBuffer.isView(source)
    ? bindings.initSync({ module: await WebAssembly.compile(source) })
    : await bindings.default({ module_or_path: source });
  return new WasmCore(build, bindings, memory);
}
