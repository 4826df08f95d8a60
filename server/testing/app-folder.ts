import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { scratchFolder } from './scratch.ts';

/** A folder shaped like the built web app, with a file beside it that must stay private. */
export async function scratchAppFolder(): Promise<string> {
  const parent = await scratchFolder();
  const folder = join(parent, 'app');
  await mkdir(join(folder, 'assets'), { recursive: true });
  await writeFile(join(parent, 'private.txt'), 'private');
  await writeFile(join(folder, 'index.html'), '<title>Strew</title>');
  await writeFile(join(folder, 'service-worker.js'), '');
  await writeFile(join(folder, 'assets', 'core-B1x9Qk2a.wasm'), '\0asm');
  return folder;
}
