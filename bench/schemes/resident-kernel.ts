import { builds } from '#wasm/index.js';
import type { Core } from '../../web/engine/core/index.ts';
import type { StripeShape } from '../../web/engine/schemes/index.ts';
import { randomBytes } from '../../web/engine/util/index.ts';
import { meanChunkOf } from '../../web/lab/measure/bound.ts';
import type { Workload } from '../../web/lab/measure/workload.ts';

/**
 * A stripe's multiplications on one chunk that never leaves WebAssembly memory or the cache. No
 * scheme can reach this, since its data arrive outside and its packs must end there.
 */
export async function residentKernel(core: Core, shape: StripeShape): Promise<Workload> {
  const { bindings, url } = builds[core.build];
  // The core is loaded, so this only returns its instance.
  const { memory } = await bindings.default({ module_or_path: url });
  const { rows, columns, cells } = shape.scheme.dispersal(core, shape.coding).kernelMatrix;
  const { chunkCount, pieceBytes } = meanChunkOf(shape);
  const stride = bindings.strideFor(pieceBytes);
  const kernel = new bindings.Kernel(new bindings.Matrix(rows, columns, cells));
  const area = new bindings.Area((columns + rows) * stride);
  new Uint8Array(memory.buffer, area.address()).set(randomBytes(columns * stride));
  return {
    bytes: chunkCount * shape.coding.k * pieceBytes,
    run() {
      for (let chunk = 0; chunk < chunkCount; chunk++) kernel.multiply(area, pieceBytes);
    },
  };
}
