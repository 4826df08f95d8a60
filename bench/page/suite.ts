import { MIB } from '../../web/engine/util/index.ts';
import { combine } from '../harness/report.ts';
import type { Suite } from '../harness/suite.ts';
import { withWorkbench } from '../harness/workbench.ts';
import { measureFirstScreen } from './first-screen.ts';
import { measureLongTasks } from './long-tasks.ts';
import { measureSeek } from './seek.ts';

const FULL = { bytes: 512 * MIB, files: 10_000, filmBytes: 1024 * MIB };
const QUICK = { bytes: 64 * MIB, files: 1000, filmBytes: 128 * MIB };

export const pageSuite: Suite = {
  summary: 'the page itself: long tasks during transfers, the first screen’s size, a video seek',
  targets: {
    longestTaskVs100Ms: { atMost: 1 },
    firstScreenVs300Kb: { atMost: 1 },
    seekPercentOfGib: { atMost: 2 },
  },

  run({ quick, browser }) {
    const { bytes, files, filmBytes } = quick ? QUICK : FULL;
    return withWorkbench(async (bench) =>
      combine([
        await measureLongTasks(browser, bench, bytes, files),
        await measureFirstScreen(browser, bench),
        await measureSeek(browser, bench, filmBytes),
      ]),
    );
  },
};
