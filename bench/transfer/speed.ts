import type { Browser } from '@playwright/test';
import {
  megabytesPerSecond,
  pairedRatio,
  summarize,
} from '../../web/src/lab/measure/statistics.ts';
import { bundleScript } from '../harness/bundle-script.ts';
import type { Measurements } from '../harness/report.ts';
import {
  openDrive,
  timeDownload,
  timeUpload,
  withWorkbench,
  writeSample,
} from '../harness/workbench.ts';
import { timeUnattendedCeiling } from './unattended.ts';

const DATA_PACKS = 4;

/** Real transfers through the page, in turns with the same page moving ready-made packs. */
export async function measureSpeed(
  browser: Browser,
  bytes: number,
  rounds: number,
): Promise<Measurements> {
  const script = await bundleScript(new URL('ceiling.ts', import.meta.url));
  const samples: Record<string, number[]> = {};
  const note = (name: string, milliseconds: number): void => {
    samples[name] = [...(samples[name] ?? []), megabytesPerSecond(bytes, milliseconds)];
  };
  for (let round = 0; round < rounds; round++) {
    await withWorkbench(async (bench) => {
      const { nodes, url } = bench.tryOut;
      const file = await writeSample(bench.scratch, bytes);
      // A new vault and page each round: the ceiling moves every pack, and workers start cold.
      const drive = await openDrive(browser, url);
      const { page } = drive;
      await page.evaluate(script);
      note('upload', await timeUpload(drive, () => drive.pick(file.path)));
      note('upload-ceiling', await page.evaluate((all) => strewCeiling.upload(all), nodes));
      note('download', await timeDownload(drive, file));
      const dataNodes = nodes.slice(0, DATA_PACKS);
      note(
        'download-ceiling',
        await page.evaluate((some) => strewCeiling.download(some), dataNodes),
      );
      note(
        'upload-of-ready-bytes',
        await page.evaluate((all) => strewCeiling.uploadBytes(all), nodes),
      );
      note('upload-ceiling-without-debugger', await timeUnattendedCeiling(script, bench));
      await page.close();
    });
  }
  const ratio = (above: string, below: string): number =>
    pairedRatio(samples[above] ?? [], samples[below] ?? []);
  return {
    results: Object.entries(samples).map(([name, speeds]) => ({
      name,
      parameters: { bytes, scheme: 'aes-rs', k: 4, r: 2 },
      ...summarize(speeds),
      unit: 'MB/s',
    })),
    ratios: {
      uploadVsCeiling: ratio('upload', 'upload-ceiling'),
      uploadVsReadyBytes: ratio('upload', 'upload-of-ready-bytes'),
      downloadVsCeiling: ratio('download', 'download-ceiling'),
      ceilingVsNoDebugger: ratio('upload-ceiling', 'upload-ceiling-without-debugger'),
    },
  };
}
