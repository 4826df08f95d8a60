import { readFile } from 'node:fs/promises';
import type { Core } from '../../web/engine/core/index.ts';
import { detectBuild, loadCore } from '../../web/engine/core/index.ts';

export async function loadNodeCore(): Promise<Core> {
  return loadCore(await detectBuild(), (url) => readFile(url));
}
