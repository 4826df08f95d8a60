import { randomFillSync } from 'node:crypto';
import { appendFile, readFile } from 'node:fs/promises';
import { digest } from '../../e2e/support/files.ts';
import type { TryOut } from '../../e2e/support/strew.ts';
import type { FileSource } from '../../web/engine/transfer/index.ts';
import { KIB, range } from '../../web/engine/util/index.ts';
import { openCold } from '../catalog/fill.ts';
import { launchChromium } from '../harness/chromium.ts';
import { exactly, type Measurements } from '../harness/report.ts';
import {
  openDrive,
  timeDownload,
  timeUpload,
  withWorkbench,
  writeSample,
} from '../harness/workbench.ts';
import { PeakMemory } from '../transfer/peak-memory.ts';
import { sourceOf } from './content.ts';

/** The smallest chunks there are, to get many of them quickly. */
const CHUNKING = { averageBytes: 4 * KIB, fixed: true };
const GROWTH = 10;

/** The same round trip in a new browser, of a half-known file, with `chunks` and ten times as many. */
export async function measureMemory(chunks: number): Promise<Measurements> {
  if (process.platform !== 'linux') {
    console.error('Skipped peak memory, which is read from /proc.');
    return { results: [], ratios: {} };
  }
  const bytes = chunks * CHUNKING.averageBytes;
  const [small, large] = [await roundTrip(chunks, bytes), await roundTrip(GROWTH * chunks, bytes)];
  return {
    results: [...small.results, ...large.results],
    ratios: {
      tenfoldChunksPeakMemory: large.peak / small.peak,
    },
  };
}

function roundTrip(chunks: number, bytes: number) {
  return withWorkbench(async ({ scratch, tryOut }) => {
    const half = await writeSample(scratch, bytes / 2);
    const known = await readFile(half.path);
    await fill(tryOut, known, chunks);
    await appendFile(half.path, randomFillSync(new Uint8Array(bytes / 2)));
    const file = { ...half, bytes, sha256: digest(await readFile(half.path)) };
    const browser = await launchChromium();
    const peaks = await PeakMemory.watch(browser);
    try {
      const drive = await openDrive(browser, tryOut.url);
      const uploadMs = await timeUpload(drive, () => drive.pick(file.path));
      await timeDownload(drive, file);
      const { tab } = await peaks.read();
      // The peak is mostly buffers, beside which an index in memory might go unseen.
      const devTools = await drive.page.context().newCDPSession(drive.page);
      await devTools.send('HeapProfiler.collectGarbage');
      const { usedSize } = await devTools.send('Runtime.getHeapUsage');
      const results = [
        exactly('tab-peak-memory', { chunks }, tab, 'MB'),
        exactly('page-heap-afterwards', { chunks }, usedSize / 1e6, 'MB'),
        exactly('half-known-upload', { chunks, bytes }, uploadMs, 'ms'),
      ];
      return { results, peak: tab };
    } finally {
      await peaks.stop();
      await browser.close();
    }
  });
}

async function fill(tryOut: TryOut, known: Uint8Array, chunks: number): Promise<void> {
  const vault = await openCold(tryOut);
  try {
    await vault.zones.setChunking(CHUNKING);
    await vault.setCoding({ scheme: 'caont-rs' });
    const size = (chunks * CHUNKING.averageBytes - known.length) / 4;
    const others = range(0, 4).map(
      (i): FileSource => ({
        type: 'file',
        path: `old/${i}.bin`,
        size,
        modified: 0,
        read: async (_offset, target) => void randomFillSync(target),
      }),
    );
    const upload = vault.upload([sourceOf('old/known.bin', known), ...others]);
    await upload.done;
    await upload.settled;
  } finally {
    await vault.close();
  }
}
