import { readFile } from 'node:fs/promises';
import type { Core } from '../../web/engine/core/core.ts';
import { detectBuild, loadCore } from '../../web/engine/core/load.ts';

export async function loadNodeCore(): Promise<Core> {
  return loadCore(await detectBuild(), (url) => readFile(url));
}
