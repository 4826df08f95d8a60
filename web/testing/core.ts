import { readFile } from 'node:fs/promises';
import { setFlagsFromString } from 'node:v8';
import { relaxedSimd } from 'wasm-feature-detect';
import type { Core, CoreBuild } from '../engine/core/core.ts';
import { detectBuild, loadCore } from '../engine/core/load.ts';
import { loadMaintenance } from '../engine/load-maintenance.ts';

/** The real core, by default in the build that this Node would choose. */
export async function testCore(build?: CoreBuild): Promise<Core> {
  if (build === 'relaxed-simd' && !(await relaxedSimd())) {
    // Node 20 has relaxed SIMD, but switched off.
    setFlagsFromString('--experimental-wasm-relaxed-simd');
  }
  const core = await loadCore(build ?? (await detectBuild()), (url) => readFile(url));
  // Virtual time does not wait for a file to be read.
  await core.zstd();
  await loadMaintenance();
  return core;
}
