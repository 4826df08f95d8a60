import type { Page } from '@playwright/test';
import { type Coding, SCHEMES, type SchemeId } from '../../web/src/engine/schemes/registry.ts';
import type { Scheme } from '../../web/src/engine/schemes/scheme.ts';
import { KIB, MIB } from '../../web/src/engine/util/bytes.ts';
import { at } from '../../web/src/engine/util/lists.ts';
import { boundSpeed } from '../../web/src/lab/measure/bound.ts';
import type { Timing } from '../../web/src/lab/measure/interleave.ts';
import {
  megabytesPerSecond,
  pairedRatio,
  summarize,
} from '../../web/src/lab/measure/statistics.ts';
import type { Workload } from '../../web/src/lab/measure/workload.ts';
import { combine, type Measurements, type Result } from '../harness/report.ts';
import { servePage } from '../harness/serve-page.ts';
import type { Suite } from '../harness/suite.ts';
import { measureHedgedRead } from './hedged-read.ts';
import type { Timed } from './worker.ts';

const EVERY_K = [2, 4, 8, 16, 32];
const BOUND_K = 8;
const BOUND_TARGET = 0.75;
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
    const served = await servePage(new URL('.', import.meta.url));
    try {
      const page = await browser.newPage();
      await page.goto(served.url);
      return combine([
        await measureOperations(page, effort),
        await measurePrimitives(page, effort),
        await measureBounds(page, effort),
        await measureHedgedRead(browser, effort.hedged.bytes, effort.hedged.rounds),
      ]);
    } finally {
      await served.close();
    }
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

/** The kernel's term is `Core.multiply`, copies included; in the resident bound it has none. */
async function measureBounds(page: Page, { bound: timing }: Effort): Promise<Measurements> {
  const results: Result[] = [];
  const versus: Record<string, number> = {};
  const versusResident: Record<string, number> = {};
  for (const scheme of SCHEMES) {
    const coding = codingOf(scheme, BOUND_K);
    const { encode, terms, residentKernel } = await page.evaluate(
      (job) => schemesBench.againstBound(job.coding, job.timing),
      { coding, timing },
    );
    const residentTerms = terms.map((term) =>
      term.primitive === 'kernel' ? { ...term, ...residentKernel } : term,
    );
    const [speeds, bounds] = [speedsOf(encode), boundsOf(terms)];
    const report = (name: string, samples: number[], more: Result['parameters'] = {}) =>
      results.push({ name, parameters: { ...coding, ...more }, ...speedOf(samples) });
    report('stripe-encode', speeds, { hashing: false, bytes: encode.bytes });
    report('bound', bounds);
    for (const { primitive, callBytes, ...timed } of terms) {
      report('bound-term', speedsOf(timed), { primitive, callBytes });
    }
    report('resident-kernel', speedsOf(residentKernel));
    const name = camelCase(scheme.id);
    versus[`${name}EncodeVsBound`] = pairedRatio(speeds, bounds);
    versusResident[`${name}EncodeVsResidentBound`] = pairedRatio(speeds, boundsOf(residentTerms));
  }
  const worstEncodeVsBound = Math.min(...Object.values(versus));
  return { results, ratios: { ...versus, worstEncodeVsBound, ...versusResident } };
}

/** One bound for each round. */
function boundsOf(terms: (Timed<Workload> & { bytesPerUserByte: number })[]): number[] {
  return at(terms, 0).times.map((_, round) =>
    boundSpeed(terms.map((term) => ({ ...term, speed: at(speedsOf(term), round) }))),
  );
}

function codingOf({ id, family }: Scheme<SchemeId>, k: number): Coding {
  return { scheme: id, k, r: 2, z: family === 'secret-sharing' ? 2 : 0 };
}

function speedsOf({ bytes, times }: Timed<Workload>): number[] {
  return times.map((ms) => megabytesPerSecond(bytes, ms));
}

function speedOf(speeds: number[]) {
  return { ...summarize(speeds), unit: 'MB/s' };
}

function latencyOf({ times }: Timed<Workload>) {
  return { ...summarize(times), unit: 'ms' };
}

function camelCase(id: string): string {
  return id.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
}
