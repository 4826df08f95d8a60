import type { Page } from '@playwright/test';
import type { Scheme } from '../../web/engine/schemes/index.ts';
import { type Coding, SCHEMES, type SchemeId } from '../../web/engine/schemes/index.ts';
import { KIB, MIB } from '../../web/engine/util/index.ts';
import type { Timing } from '../../web/lab/measure/interleave.ts';
import { summarize } from '../../web/lab/measure/statistics.ts';
import type { Workload } from '../../web/lab/measure/workload.ts';
import { combine, type Measurements, type Result } from '../harness/report.ts';
import type { Suite } from '../harness/suite.ts';
import {
  BOUND_TARGET,
  camelCase,
  measureBounds,
  speedOf,
  speedsOf,
  withSchemesPage,
} from './bounds.ts';
import { measureHedgedRead } from './hedged-read.ts';
import type { Timed } from './worker.ts';

const EVERY_K = [2, 4, 8, 16, 32];
const BOUND_K = 8;
/** A piece, and a chunk at k = 8. */
const CALL_SIZES = [64 * KIB, 512 * KIB];

interface Effort {
  /** The data in one run of a sweep. The bound is always taken on a full stripe. */
  objectBytes: number;
  sweep: Timing;
  bound: Timing;
  hedged: { bytes: number; rounds: number };
}

const FULL: Effort = {
  // The size that Shor et al. measured.
  objectBytes: 4 * MIB,
  sweep: { rounds: 5, sampleMs: 12, warmUpMs: 20 },
  bound: { rounds: 21, sampleMs: 25, warmUpMs: 100 },
  hedged: { bytes: 256 * MIB, rounds: 3 },
};
const QUICK: Effort = {
  objectBytes: 2 * MIB,
  sweep: { rounds: 1, sampleMs: 4, warmUpMs: 0 },
  bound: { rounds: 3, sampleMs: 10, warmUpMs: 0 },
  hedged: { bytes: 128 * MIB, rounds: 1 },
};

export const schemesSuite: Suite = {
  summary: 'every scheme in one worker, against the bound that its primitives set; hedged reads',
  targets: {
    ...Object.fromEntries(
      [...SCHEMES.map(({ id }) => camelCase(id)), 'worst'].map((name) => [
        `${name}EncodeVsBound`,
        BOUND_TARGET,
      ]),
    ),
    hedgedVsHealthy: 0.85,
  },

  async run({ quick, browser }) {
    const effort = quick ? QUICK : FULL;
    const codings = SCHEMES.map((scheme) => codingOf(scheme, BOUND_K));
    const inWorker = await withSchemesPage(browser, async (page) => [
      await measureOperations(page, effort),
      await measurePrimitives(page, effort),
      await measureBounds(page, codings, effort.bound),
    ]);
    const { bytes, rounds } = effort.hedged;
    return combine([...inWorker, await measureHedgedRead(browser, bytes, rounds)]);
  },
};

async function measureOperations(
  page: Page,
  { objectBytes, sweep }: Effort,
): Promise<Measurements> {
  const results: Result[] = [];
  for (const coding of SCHEMES.flatMap((scheme) => EVERY_K.map((k) => codingOf(scheme, k)))) {
    const series = await page.evaluate(
      (job) => schemesBench.operations(job.coding, job.bytes, job.timing),
      { coding, bytes: objectBytes, timing: sweep },
    );
    for (const { operation: name, hashing, ...timed } of series) {
      const parameters = { ...coding, hashing, bytes: timed.bytes };
      const figure = name === 'random-read' ? latencyOf(timed) : speedOf(speedsOf(timed));
      results.push({ name, parameters, ...figure });
    }
  }
  return { results, ratios: {} };
}

async function measurePrimitives(
  page: Page,
  { objectBytes, sweep }: Effort,
): Promise<Measurements> {
  const results: Result[] = [];
  for (const callBytes of CALL_SIZES) {
    const series = await page.evaluate(
      (job) => schemesBench.primitives(job.callBytes, job.bytes, job.timing),
      { callBytes, bytes: objectBytes, timing: sweep },
    );
    for (const { primitive, ...timed } of series) {
      const parameters = { primitive, callBytes };
      results.push({ name: 'primitive', parameters, ...speedOf(speedsOf(timed)) });
    }
  }
  return { results, ratios: {} };
}

function codingOf({ id, family }: Scheme<SchemeId>, k: number): Coding {
  return { scheme: id, k, r: 2, z: family === 'secret-sharing' ? 2 : 0 };
}

function latencyOf({ times }: Timed<Workload>) {
  return { ...summarize(times), unit: 'ms' };
}
