import { readFile } from 'node:fs/promises';
import type { Browser } from '@playwright/test';
import { sum } from '../../web/src/engine/util/lists.ts';
import { megabytesPerSecond } from '../../web/src/lab/measure/statistics.ts';
import { launchChromium } from '../harness/chromium.ts';
import type { Measurements, Result } from '../harness/report.ts';
import {
  openDrive,
  timeDownload,
  timeUpload,
  withWorkbench,
  writeSample,
} from '../harness/workbench.ts';

interface Peaks {
  tab: number;
  main: number;
}

/** A round trip of each size in a browser of its own, with the peaks that Linux kept. */
export async function measureMemory(smallBytes: number, largeBytes: number): Promise<Measurements> {
  if (process.platform !== 'linux') {
    console.error('Skipped peak memory, which is read from /proc.');
    return { results: [], ratios: {} };
  }
  const [small, large] = [await roundTrip(smallBytes), await roundTrip(largeBytes)];
  return {
    results: [...small.results, ...large.results],
    ratios: { largeVsSmallPeakMemory: large.tab / small.tab },
  };
}

function roundTrip(bytes: number): Promise<{ results: Result[]; tab: number }> {
  return withWorkbench(async ({ scratch, tryOut }) => {
    const file = await writeSample(scratch, bytes);
    const browser = await launchChromium();
    try {
      const drive = await openDrive(browser, tryOut.url);
      const uploadMs = await timeUpload(drive, () => drive.pick(file.path));
      const afterUpload = await peakMegabytes(browser);
      const downloadMs = await timeDownload(drive, file);
      const { tab, main } = await peakMegabytes(browser);
      const figures: [string, number, string][] = [
        ['round-trip-upload', megabytesPerSecond(bytes, uploadMs), 'MB/s'],
        ['round-trip-download', megabytesPerSecond(bytes, downloadMs), 'MB/s'],
        ['tab-peak-memory-uploading', afterUpload.tab, 'MB'],
        ['tab-peak-memory', tab, 'MB'],
        ['browser-process-peak-memory', main, 'MB'],
      ];
      const results = figures.map(([name, value, unit]) => ({
        name,
        parameters: { bytes },
        value,
        unit,
        spread: 0,
      }));
      return { results, tab };
    } finally {
      await browser.close();
    }
  });
}

/**
 * Peak resident sets. The tab is the largest renderer, and holds the page and all its workers.
 * Chromium's main process is reported too, because files and downloads pass through it.
 */
async function peakMegabytes(browser: Browser): Promise<Peaks> {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send('SystemInfo.getProcessInfo');
  const peaksOf = (wanted: string): Promise<number[]> =>
    Promise.all(processInfo.filter(({ type }) => type === wanted).map(({ id }) => peakOf(id)));
  return { tab: Math.max(...(await peaksOf('renderer'))), main: sum(await peaksOf('browser')) };
}

async function peakOf(pid: number): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8');
  return (Number(/^VmHWM:\s*(\d+) kB/m.exec(status)?.[1]) * 1024) / 1e6;
}
