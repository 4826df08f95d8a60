import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Browser } from '@playwright/test';
import { DrivePage } from '../../e2e/support/drive-page.ts';
import { digestFile } from '../../e2e/support/files.ts';
import { range } from '../../web/engine/util/index.ts';
import { megabytesPerSecond, pairedRatio, summarize } from '../../web/lab/measure/statistics.ts';
import type { Measurements } from '../harness/report.ts';
import { shapeLink } from '../harness/shape-link.ts';
import { newUserPage } from '../harness/user-page.ts';
import { timeUpload, withWorkbench, writeSample } from '../harness/workbench.ts';

/** The lab's link of this speed. */
const LINK = { mbit: 100, roundTripMs: 40 };

/** Through the page and an emulated link: a new file, then the same bytes under another name. */
export function measureDuplicateSpeed(
  browser: Browser,
  bytes: number,
  rounds: number,
): Promise<Measurements> {
  return withWorkbench(async ({ scratch, tryOut }) => {
    await tryOut.run('protection', '--scheme', 'caont-rs');
    const lane = { upMbit: null, downMbit: null, roundTripMs: LINK.roundTripMs };
    const providers = tryOut.nodes.map(() => lane);
    const kit = join(scratch, 'shaped.json');
    await writeFile(
      kit,
      await shapeLink(tryOut, { upMbit: LINK.mbit, downMbit: LINK.mbit, providers }),
    );
    const drive = new DrivePage(await newUserPage(browser));
    await drive.openKit(tryOut.origin, kit);
    await drive.files.waitFor();
    const speeds: Record<'new' | 'duplicate', number[]> = { new: [], duplicate: [] };
    for (const round of range(0, rounds)) {
      let { path, sha256 } = await writeSample(scratch, bytes);
      for (const data of ['new', 'duplicate'] as const) {
        const renamed = join(scratch, `${data}-${round}.bin`);
        await rename(path, renamed);
        path = renamed;
        const milliseconds = await timeUpload(drive, () => drive.pick(renamed));
        speeds[data].push(megabytesPerSecond(bytes, milliseconds));
      }
      const restored = join(scratch, `restored-${round}.bin`);
      await tryOut.run('get', `duplicate-${round}.bin`, restored);
      if (digestFile(restored) !== sha256) throw new Error('The duplicate has wrong bytes.');
    }
    await drive.page.close();
    return {
      results: Object.entries(speeds).map(([data, samples]) => ({
        name: 'upload',
        parameters: { data, bytes, ...LINK },
        ...summarize(samples),
        unit: 'MB/s',
      })),
      ratios: { duplicateVsNewSpeed: pairedRatio(speeds.duplicate, speeds.new) },
    };
  });
}
