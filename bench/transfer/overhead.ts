import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Browser } from '@playwright/test';
import { sum } from '../../web/engine/util/index.ts';
import type { Measurements } from '../harness/report.ts';
import { openDrive, timeUpload, withWorkbench, writeSample } from '../harness/workbench.ts';
import { timeSmallFiles, writeSmallFiles } from './small-files.ts';

const SMALL_FILE_BYTES = 4096;

/** What a dropped folder of small files, and one large file, cost at the nodes. */
export async function measureOverhead(
  browser: Browser,
  fileCount: number,
  largeBytes: number,
): Promise<Measurements> {
  const large = await withWorkbench(async ({ scratch, tryOut }) => {
    const drive = await openDrive(browser, tryOut.url);
    const file = await writeSample(scratch, largeBytes);
    await timeUpload(drive, () => drive.pick(file.path));
    await drive.page.close();
    return (await bytesUnder(tryOut.data)) / largeBytes;
  });
  return withWorkbench(async ({ scratch, tryOut }) => {
    const files = await writeSmallFiles(scratch, fileCount, SMALL_FILE_BYTES);
    const drive = await openDrive(browser, tryOut.url);
    // Playwright's own events leave out preflights, and those are requests too.
    const devTools = await drive.page.context().newCDPSession(drive.page);
    let requests = 0;
    devTools.on('Network.requestWillBeSent', ({ request }) => {
      if (tryOut.nodes.some(({ url }) => request.url.startsWith(`${url}/`))) requests += 1;
    });
    await devTools.send('Network.enable');
    const milliseconds = await timeSmallFiles(drive, tryOut, files);
    const common = { parameters: { files: fileCount, bytesEach: SMALL_FILE_BYTES }, spread: 0 };
    return {
      results: [
        { name: 'small-files-requests', value: requests, unit: 'requests', ...common },
        { name: 'small-files-time', value: milliseconds / 1000, unit: 's', ...common },
      ],
      ratios: {
        storedVsData: large,
        smallFilesStoredVsData: (await bytesUnder(tryOut.data)) / (fileCount * SMALL_FILE_BYTES),
      },
    };
  });
}

/** Packs, records, roots and all else. */
async function bytesUnder(folder: string): Promise<number> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());
  return sum(
    await Promise.all(files.map(async (it) => (await stat(join(it.parentPath, it.name))).size)),
  );
}
