import type { Browser } from '@playwright/test';
import { MIB } from '../../web/engine/util/index.ts';
import type { Timing } from '../../web/lab/measure/interleave.ts';
import { combine, type Measurements } from '../harness/report.ts';
import type { Suite } from '../harness/suite.ts';
import { BOUND_TARGET, measureBounds, withSchemesPage } from '../schemes/bounds.ts';
import { type Method, measureReleases, measureWeekly, type WeeklySize } from './backups.ts';
import { measureDuplicateSpeed } from './duplicate-speed.ts';
import { measureMemory } from './memory.ts';
import { measureRedundancy } from './redundancy.ts';
import { measureSmallChange } from './small-change.ts';

interface Effort {
  /** Where a byte is inserted, as shares of the file. */
  inserts: number[];
  weekly: WeeklySize;
  releases: string[];
  methods: Method[];
  redundancy: { bytes: number; percents: number[] };
  bound: Timing;
  link: { bytes: number; rounds: number };
  /** In the smaller vault. */
  chunks: number;
}

const typescript = (...versions: string[]): string[] => versions.map((it) => `typescript@${it}`);

const FULL: Effort = {
  inserts: [0, 0.37, 0.81],
  weekly: { users: 3, weeks: 5, homeBytes: 8 * MIB },
  releases: typescript('5.5.2', '5.5.3', '5.5.4', '5.6.2', '5.6.3'),
  methods: ['CaontRs', 'CaontRs8KiB', 'CaontRsFixed', 'Lamassu'],
  redundancy: { bytes: 32 * MIB, percents: [10, 20, 30, 40, 50] },
  bound: { rounds: 21, sampleMs: 25, warmUpMs: 100 },
  link: { bytes: 96 * MIB, rounds: 3 },
  chunks: 4096,
};
const QUICK: Effort = {
  inserts: [0.37],
  weekly: { users: 2, weeks: 3, homeBytes: 4 * MIB },
  releases: typescript('5.6.2', '5.6.3'),
  methods: ['CaontRs'],
  redundancy: { bytes: 16 * MIB, percents: [50] },
  bound: { rounds: 3, sampleMs: 10, warmUpMs: 0 },
  link: { bytes: 32 * MIB, rounds: 1 },
  chunks: 512,
};

export const dedupSuite: Suite = {
  summary: 'what caont-rs and lamassu save on backups and releases; their speed and memory',
  targets: {
    insertVsFirstUpload: { atMost: 0.02 },
    unchangedVsFirstDataPacks: { atMost: 0 },
    lamassuMirrorVsPlain: { atMost: 1.02 },
    lamassuVsPlain: { atMost: 1.02 },
    caontRsEncodeVsBound: BOUND_TARGET,
    duplicateVsNewSpeed: 9,
    tenfoldChunksPeakMemory: { atMost: 1.25 },
  },

  async run({ quick, browser }) {
    const { inserts, weekly, releases, methods, redundancy, bound, link, chunks } = quick
      ? QUICK
      : FULL;
    return combine([
      await measureSmallChange(inserts),
      await measureWeekly(weekly, methods),
      await measureReleases(releases, methods),
      await measureRedundancy(redundancy.bytes, redundancy.percents),
      await measureEncoding(browser, bound),
      await measureDuplicateSpeed(browser, link.bytes, link.rounds),
      await measureMemory(chunks),
    ]);
  },
};

async function measureEncoding(browser: Browser, timing: Timing): Promise<Measurements> {
  const { results, ratios } = await withSchemesPage(browser, (page) =>
    measureBounds(page, [{ scheme: 'caont-rs', k: 4, r: 2, z: 0 }], timing),
  );
  const { worstEncodeVsBound: _, ...own } = ratios;
  return { results, ratios: own };
}
