import { combine } from '../harness/report.ts';
import type { Suite } from '../harness/suite.ts';
import { measureMove } from './move.ts';
import { measureOpening } from './opening.ts';
import { measurePastChanges } from './past-changes.ts';
import { measureUpkeep } from './upkeep.ts';

const FULL = { files: 100_000, rounds: 7, changes: 1000 };
const QUICK = { files: 10_000, rounds: 2, changes: 100 };

export const catalogSuite: Suite = {
  summary: 'opening, maintaining and changing a vault of 100,000 files, against smaller ones',
  targets: {
    largeVsSmallOpenInPage: { atMost: 3 },
    largeVsSmallOpenInEngine: { atMost: 3 },
    largePeakMemoryVs300MB: { atMost: 1 },
    tenfoldUpkeepTime: { atMost: 12 },
    tenfoldUpkeepMemory: { atMost: 1.25 },
    tenfoldSmallChangeBytes: { atMost: 1.5 },
    seventyPutsVs2MB: { atMost: 1 },
    largestPutVsHalfMB: { atMost: 1 },
    movePeakMemoryVs300MB: { atMost: 1 },
  },

  async run({ quick, browser }) {
    const { files, rounds, changes } = quick ? QUICK : FULL;
    return combine([
      await measureUpkeep(files),
      await measureMove(files),
      await measurePastChanges(changes),
      await measureOpening(browser, files, rounds),
    ]);
  },
};
