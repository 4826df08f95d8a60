import { randomBytes } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { DrivePage } from '../../e2e/support/drive-page.ts';
import type { TryOut } from '../../e2e/support/strew.ts';
import { timeUpload } from '../harness/workbench.ts';

export interface SmallFiles {
  folder: string;
  count: number;
}

export async function writeSmallFiles(
  parent: string,
  count: number,
  bytesEach: number,
): Promise<SmallFiles> {
  const folder = join(parent, 'many');
  await mkdir(folder);
  for (let i = 0; i < count; i++) {
    await writeFile(join(folder, `file-${i}.bin`), randomBytes(bytesEach));
  }
  return { folder, count };
}

/** Milliseconds from dropping the folder until all of it is stored. It closes the page. */
export async function timeSmallFiles(
  drive: DrivePage,
  tryOut: TryOut,
  { folder, count }: SmallFiles,
): Promise<number> {
  const milliseconds = await timeUpload(drive, () => drive.drop(folder));
  await drive.page.close();
  const stored = JSON.parse(await tryOut.run('ls', basename(folder), '--json')).entries.length;
  if (stored !== count) throw new Error(`Only ${stored} of ${count} files were stored.`);
  return milliseconds;
}
