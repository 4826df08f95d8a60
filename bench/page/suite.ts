import { MIB } from '../../web/engine/util/index.ts';
import { combine } from '../harness/report.ts';
import type { Suite } from '../harness/suite.ts';
import { withWorkbench } from '../harness/workbench.ts';
import { measureFirstScreen } from './first-screen.ts';
import { measureGrid } from './grid.ts';
import { measureLongTasks } from './long-tasks.ts';
import { storeLibrary } from './photo-library.ts';
import { measureSeek } from './seek.ts';

const FULL = { bytes: 512 * MIB, files: 10_000, filmBytes: 1024 * MIB, photos: 5000 };
const QUICK = { bytes: 64 * MIB, files: 1000, filmBytes: 128 * MIB, photos: 200 };

export const pageSuite: Suite = {
  summary:
    'the page itself: long tasks during transfers, the first screen’s size, a video seek, a photo grid',
  targets: {
    longestTaskVs100Ms: { atMost: 1 },
    firstScreenVs300Kb: { atMost: 1 },
    seekPercentOfGib: { atMost: 2 },
    gridFirstScreenVs2s: { atMost: 1 },
    gridBytesVsOriginals: { atMost: 0.02 },
    gridFramesVs60: 0.97,
    gridMemoryEndVsHalfway: { atMost: 1.1 },
  },

  async run({ quick, browser }) {
    const { bytes, files, filmBytes, photos } = quick ? QUICK : FULL;
    const drive = await withWorkbench(async (bench) =>
      combine([
        await measureLongTasks(browser, bench, bytes, files),
        await measureFirstScreen(browser, bench),
        await measureSeek(browser, bench, filmBytes),
      ]),
    );
    const grid = await withWorkbench(async (bench) =>
      measureGrid(browser, bench, await storeLibrary(browser, bench, photos)),
    );
    return combine([drive, grid]);
  },
};
