import type { Browser, Page } from '@playwright/test';
import type { Coding } from '../../web/engine/schemes/index.ts';
import { at } from '../../web/engine/util/index.ts';
import { boundSpeed } from '../../web/lab/measure/bound.ts';
import type { Timing } from '../../web/lab/measure/interleave.ts';
import { megabytesPerSecond, pairedRatio, summarize } from '../../web/lab/measure/statistics.ts';
import type { Workload } from '../../web/lab/measure/workload.ts';
import type { Measurements, Result } from '../harness/report.ts';
import { servePage } from '../harness/serve-page.ts';
import type { Timed } from './worker.ts';

export const BOUND_TARGET = 0.75;

/** The page whose worker times the schemes, for as long as `task` runs. */
export async function withSchemesPage<Value>(
  browser: Browser,
  task: (page: Page) => Promise<Value>,
): Promise<Value> {
  const served = await servePage(new URL('.', import.meta.url));
  const page = await browser.newPage();
  try {
    await page.goto(served.url);
    return await task(page);
  } finally {
    await page.close();
    await served.close();
  }
}

/** The kernel's term is `Core.multiply`, copies included; in the resident bound it has none. */
export async function measureBounds(
  page: Page,
  codings: readonly Coding[],
  timing: Timing,
): Promise<Measurements> {
  const results: Result[] = [];
  const versus: Record<string, number> = {};
  const versusResident: Record<string, number> = {};
  for (const coding of codings) {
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
    const name = camelCase(coding.scheme);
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

export function speedsOf({ bytes, times }: Timed<Workload>): number[] {
  return times.map((ms) => megabytesPerSecond(bytes, ms));
}

export function speedOf(speeds: number[]) {
  return { ...summarize(speeds), unit: 'MB/s' };
}

export function camelCase(id: string): string {
  return id.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
}
