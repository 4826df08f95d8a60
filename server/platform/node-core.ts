import { readFile } from 'node:fs/promises';
import type { Core } from '../../web/engine/core/index.ts';
import { detectBuild, loadCore } from '../../web/engine/core/index.ts';
import { primitives } from '../../web/engine/util/index.ts';
import { NODE_PRIMITIVES } from './node-primitives.ts';

/** Also gives this thread Node's own ciphers and hashes. */
export async function loadNodeCore(): Promise<Core> {
  Object.assign(primitives, NODE_PRIMITIVES);
  return loadCore(await detectBuild(), (url) => readFile(url));
}
