import { megabytesPerSecond } from '../../web/lab/measure/statistics.ts';
import { launchChromium } from '../harness/chromium.ts';
import type { Measurements, Result } from '../harness/report.ts';
import {
  openDrive,
  timeDownload,
  timeUpload,
  withWorkbench,
  writeSample,
} from '../harness/workbench.ts';
import { measureCommands } from './command-memory.ts';
import { PeakMemory } from './peak-memory.ts';

/** A round trip of each size in a browser of its own and by the command line, with peak memory. */
export async function measureMemory(smallBytes: number, largeBytes: number): Promise<Measurements> {
  if (process.platform !== 'linux') {
    console.error('Skipped peak memory, which is read from /proc.');
    return { results: [], ratios: {} };
  }
  const [small, large] = [await roundTrip(smallBytes), await roundTrip(largeBytes)];
  return {
    results: [...small.results, ...large.results],
    ratios: {
      tabPeakVs400Mb: Math.max(small.tab, large.tab) / 400,
      commandPeakVs500Mb: Math.max(small.command, large.command) / 500,
      largeVsSmallPeakMemory: large.tab / small.tab,
      largeVsSmallTimePerByte: large.milliseconds / largeBytes / (small.milliseconds / smallBytes),
    },
  };
}

interface RoundTrip {
  results: Result[];
  tab: number;
  command: number;
  milliseconds: number;
}

function roundTrip(bytes: number): Promise<RoundTrip> {
  return withWorkbench(async (bench) => {
    const { scratch, tryOut } = bench;
    const file = await writeSample(scratch, bytes);
    const browser = await launchChromium();
    const peaks = await PeakMemory.watch(browser);
    try {
      const drive = await openDrive(browser, tryOut.url);
      const uploadMs = await timeUpload(drive, () => drive.pick(file.path));
      const afterUpload = await peaks.read();
      const downloadMs = await timeDownload(drive, file);
      const { tab, main } = await peaks.read();
      await drive.page.close();
      const commands = await measureCommands(bench, file);
      const command = Math.max(
        ...commands.flatMap(([, value, unit]) => (unit === 'MB' ? value : [])),
      );
      const figures: [string, number, string][] = [
        ['round-trip-upload', megabytesPerSecond(bytes, uploadMs), 'MB/s'],
        ['round-trip-download', megabytesPerSecond(bytes, downloadMs), 'MB/s'],
        ['tab-peak-memory-uploading', afterUpload.tab, 'MB'],
        ['tab-peak-memory', tab, 'MB'],
        ['browser-process-peak-memory', main, 'MB'],
        ...commands,
      ];
      const results = figures.map(([name, value, unit]) => ({
        name,
        parameters: { bytes },
        value,
        unit,
        spread: 0,
      }));
      return { results, tab, command, milliseconds: uploadMs + downloadMs };
    } finally {
      await peaks.stop();
      await browser.close();
    }
  });
}
