import { MIB } from '../../web/engine/util/index.ts';
import { combine } from '../harness/report.ts';
import type { Suite } from '../harness/suite.ts';
import { measureFirstByte } from './first-byte.ts';
import { measureMemory } from './memory.ts';
import { measureOverhead } from './overhead.ts';
import { measureSpeed } from './speed.ts';

const FULL = { bytes: 512 * MIB, rounds: 3, files: 10_000, small: 500 * MIB, large: 5120 * MIB };
const QUICK = { bytes: 128 * MIB, rounds: 1, files: 1000, small: 128 * MIB, large: 512 * MIB };

export const transferSuite: Suite = {
  summary: 'real uploads and downloads through the page: speed, overhead and memory',
  targets: {
    uploadVsCeiling: 0.85,
    downloadVsFetchAndSave: 0.95,
    uploadVsTahoe: 2.5,
    downloadVsTahoe: 6,
    degradedVsHealthy: 0.9,
    smallFilesVsLarge: 0.5,
    firstByteRoundTrips: { atMost: 3 },
    storedVsData: { atMost: 1.53 },
    smallFilesStoredVsData: { atMost: 1.53 },
    tabPeakVs400Mb: { atMost: 300 / 400 },
    commandPeakVs500Mb: { atMost: 200 / 500 },
    largeVsSmallPeakMemory: { atMost: 1.25 },
  },

  async run({ quick, browser }) {
    const { bytes, rounds, files, small, large } = quick ? QUICK : FULL;
    const parts = {
      speed: () => measureSpeed(browser, { bytes, rounds, files }),
      'the first byte': () => measureFirstByte(browser),
      overhead: () => measureOverhead(browser, files, bytes),
      memory: () => measureMemory(small, large),
    };
    const measured = [];
    for (const [name, measure] of Object.entries(parts)) {
      // The whole takes a quarter of an hour.
      console.error(`Measuring ${name}…`);
      measured.push(await measure());
    }
    return combine(measured);
  },
};
