import { mkdtemp, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Timing } from '../../web/lab/measure/interleave.ts';
import { geometricMean, pairedRatio, summarize } from '../../web/lab/measure/statistics.ts';
import type { Result } from '../harness/report.ts';
import { servePage } from '../harness/serve-page.ts';
import type { Suite } from '../harness/suite.ts';
import { buildNativeCoders } from '../peers/native/coders.ts';
import { buildSiaPeer } from '../peers/sia/build.ts';
import type { Layout } from './coder.ts';
import type { Series } from './page.ts';

const LAYOUTS: Layout[] = [
  { k: 4, r: 2 },
  { k: 8, r: 2 },
  { k: 10, r: 6 },
];
const NPM_PEER = join(
  dirname(createRequire(import.meta.url).resolve('@digitaldefiance/reed-solomon-erasure.wasm')),
  'reed_solomon_erasure_bg.wasm',
);
const FULL: Timing = { rounds: 31, sampleMs: 25, warmUpMs: 200 };
const QUICK: Timing = { rounds: 7, sampleMs: 15, warmUpMs: 100 };

export const kernelSuite: Suite = {
  summary: 'Reed-Solomon on one thread, against sia_reed_solomon with SIMD',
  targets: { encodeVsSia: 2.5, encodeWithCopiesVsSia: 2, rebuildVsSia: 2 },

  async run({ quick, browser }) {
    const timing = quick ? QUICK : FULL;
    const peers = { 'sia.wasm': buildSiaPeer(), 'npm-peer.wasm': NPM_PEER };
    const served = await servePage(new URL('.', import.meta.url), peers);
    const scratch = await mkdtemp(join(tmpdir(), 'strew-bench-'));
    try {
      const natives = buildNativeCoders(scratch);
      const page = await browser.newPage();
      await page.goto(served.url);
      const byLayout: Series[][] = [];
      for (const layout of LAYOUTS) {
        const series = await page.evaluate(
          ({ layout, timing }) => kernelBench.measure(layout, timing),
          { layout, timing },
        );
        for (const { name, timeEncoding } of natives) {
          const speeds = timeEncoding(layout, timing);
          series.push({ layout, operation: 'encode', coder: name, speeds });
        }
        byLayout.push(series);
      }
      const build = await page.evaluate(() => kernelBench.detectBuild());
      return { results: byLayout.flat().map(toResult), ratios: ratiosToSia(byLayout, build) };
    } finally {
      await served.close();
      await rm(scratch, { recursive: true });
    }
  },
};

function toResult({ layout, operation, coder, speeds }: Series): Result {
  return { name: operation, parameters: { ...layout, coder }, ...summarize(speeds), unit: 'MB/s' };
}

/** `build` is the one that the product chooses in this browser. */
function ratiosToSia(byLayout: Series[][], build: string): Record<string, number> {
  function versusSia(operation: Series['operation'], coder: string): number {
    const ratios = byLayout.map((all) => {
      const speedsOf = (name: string) =>
        all.find((series) => series.operation === operation && series.coder === name)?.speeds ?? [];
      return pairedRatio(speedsOf(coder), speedsOf('sia_reed_solomon'));
    });
    return geometricMean(ratios);
  }
  return {
    encodeVsSia: versusSia('encode', build),
    rebuildVsSia: versusSia('rebuild', build),
    simdEncodeVsSia: versusSia('encode', 'simd'),
    noXorRowEncodeVsSia: versusSia('encode', 'no-xor-row'),
    encodeWithCopiesVsSia: versusSia('encode', 'with-copies'),
  };
}
