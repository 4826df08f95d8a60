import { relaxedSimd, simd } from 'wasm-feature-detect';
import { builds, zstd } from '#wasm/index.js';
import type { Core, CoreBuild } from './core.ts';
import { WasmCore } from './wasm-core.ts';
import { Zstd } from './zstd.ts';

export type ReadWasm = (url: URL) => Promise<BufferSource | Response>;

const loading = new Map<URL, Promise<WebAssembly.Memory>>();
const cores = new Map<CoreBuild, Core>();
let compressor: Zstd | undefined;

/** The fastest build that this runtime can run. */
export async function detectBuild(): Promise<CoreBuild> {
  if (await relaxedSimd()) return 'relaxed-simd';
  return (await simd()) ? 'simd' : 'scalar';
}

/** Loads a build once for each thread. Node cannot fetch a file, so it passes `readFile`. */
export async function loadCore(
  build: CoreBuild,
  read: ReadWasm = (url) => fetch(url),
): Promise<Core> {
  const memory = await load(builds[build], read);
  const core =
    cores.get(build) ?? new WasmCore(build, builds[build].bindings, memory, () => loadZstd(read));
  cores.set(build, core);
  return core;
}

async function loadZstd(read: ReadWasm): Promise<Zstd> {
  const memory = await load(zstd, read);
  compressor ??= new Zstd(memory);
  return compressor;
}

type Module = typeof zstd | (typeof builds)[CoreBuild];

function load(module: Module, read: ReadWasm): Promise<WebAssembly.Memory> {
  let memory = loading.get(module.url);
  if (!memory) {
    memory = instantiate(module, read);
    loading.set(module.url, memory);
    // A download that failed may work the next time.
    memory.catch(() => loading.delete(module.url));
  }
  return memory;
}

async function instantiate({ bindings, url }: Module, read: ReadWasm): Promise<WebAssembly.Memory> {
  const source = await read(url);
  // The usual entry looks at `Response`, which makes Node load all of fetch, in every thread.
  const { memory } = ArrayBuffer.isView(source)
    ? bindings.initSync({ module: await WebAssembly.compile(source) })
    : await bindings.default({ module_or_path: source });
  return memory;
}
