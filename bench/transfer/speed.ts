import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Browser, expect } from '@playwright/test';
import type { DrivePage } from '../../e2e/support/drive-page.ts';
import { StripeShape } from '../../web/engine/schemes/index.ts';
import { megabytesPerSecond, pairedRatio, summarize } from '../../web/lab/measure/statistics.ts';
import { bundleScript } from '../harness/bundle-script.ts';
import type { Measurements } from '../harness/report.ts';
import {
  openDrive,
  type SampleFile,
  timeDownload,
  timeUpload,
  type Workbench,
  withWorkbench,
  writeSample,
} from '../harness/workbench.ts';
import { TahoeGrid } from '../peers/tahoe/grid.ts';
import { startBareNodes } from './bare-nodes.ts';
import type { NodeAddress } from './ceiling.ts';
import { timeSmallFiles, writeSmallFiles } from './small-files.ts';
import { timeUnattendedCeiling } from './unattended.ts';

const CODING = { scheme: 'aes-rs', k: 4, r: 2, z: 0 } as const;
const SMALL_FILE_BYTES = 50_000;
/** Both hold data packs, so every chunk must be rebuilt. */
const LOST_NODES = [1, 2];

const RATIOS = {
  uploadVsCeiling: ['upload', 'upload-ceiling'],
  downloadVsCeiling: ['download', 'download-ceiling'],
  downloadVsFetchAndSave: ['download', 'fetch-and-save'],
  uploadCeilingVsBare: ['upload-ceiling', 'upload-bare'],
  downloadCeilingVsBare: ['download-ceiling', 'download-bare'],
  ceilingVsNoDebugger: ['upload-ceiling', 'upload-ceiling-without-debugger'],
  uploadVsTahoe: ['upload', 'upload-tahoe'],
  downloadVsTahoe: ['download', 'download-tahoe'],
  degradedVsHealthy: ['download-two-nodes-gone', 'download-again'],
  smallFilesVsLarge: ['upload-small-files', 'upload'],
} as const;

type Note = (name: string, milliseconds: number, bytes?: number) => void;

export interface SpeedPlan {
  bytes: number;
  rounds: number;
  files: number;
}

/** Real transfers through the page, in turns with their ceilings and with Tahoe-LAFS. */
export async function measureSpeed(
  browser: Browser,
  { bytes, rounds, files }: SpeedPlan,
): Promise<Measurements> {
  const script = await bundleScript(new URL('ceiling.ts', import.meta.url));
  const samples: Record<string, number[]> = {};
  const note: Note = (name, milliseconds, moved = bytes) => {
    samples[name] = [...(samples[name] ?? []), megabytesPerSecond(moved, milliseconds)];
  };
  const tahoe = await TahoeGrid.start();
  const inputs = await mkdtemp(join(tmpdir(), 'strew-bench-'));
  try {
    const small = await writeSmallFiles(inputs, files, SMALL_FILE_BYTES);
    for (let round = 0; round < rounds; round++) {
      // New bytes each round, as Tahoe-LAFS would find the last round's already stored.
      const file = await writeSample(inputs, bytes);
      await withWorkbench((bench) => timeLargeFile(browser, bench, { file, script, note }));
      const { upload, download } = await tahoe.timeRoundTrip(file);
      note('upload-tahoe', upload);
      note('download-tahoe', download);
      const smallMs = await withWorkbench(async ({ tryOut }) =>
        timeSmallFiles(await openDrive(browser, tryOut.url), tryOut, small),
      );
      note('upload-small-files', smallMs, files * SMALL_FILE_BYTES);
    }
  } finally {
    await Promise.all([tahoe.stop(), rm(inputs, { recursive: true })]);
  }
  return {
    results: Object.entries(samples).map(([name, speeds]) => ({
      name,
      parameters: { bytes, ...CODING },
      ...summarize(speeds),
      unit: 'MB/s',
    })),
    ratios: Object.fromEntries(
      Object.entries(RATIOS).map(([name, [above, below]]) => [
        name,
        pairedRatio(samples[above] ?? [], samples[below] ?? []),
      ]),
    ),
  };
}

/** In a new vault and page: the ceiling moves every pack, and workers start cold. */
async function timeLargeFile(
  browser: Browser,
  bench: Workbench,
  { file, script, note }: { file: SampleFile; script: string; note: Note },
): Promise<void> {
  const { nodes, url } = bench.tryOut;
  const drive = await openDrive(browser, url);
  await drive.page.evaluate(script);
  note('upload', await timeUpload(drive, () => drive.pick(file.path)));
  note('download', await timeDownload(drive, file));
  // The degraded download is not the page's first, so the one that it is set against is not either.
  note('download-again', await timeDownload(drive, file));
  await switchLostNodes(drive, nodes, false);
  note('download-two-nodes-gone', await timeDownload(drive, file));
  await switchLostNodes(drive, nodes, true);
  await timeCeilings(drive, nodes, 'ceiling', note);
  note('fetch-and-save', await timeFetchAndSave(drive, nodes.slice(0, CODING.k), file.bytes));
  const stripe = StripeShape.full(CODING);
  const bare = await startBareNodes(nodes.length, file.bytes / stripe.length, stripe.packBytes);
  await timeCeilings(drive, bare.nodes, 'bare', note).finally(bare.close);
  await drive.page.close();
  note('upload-ceiling-without-debugger', await timeUnattendedCeiling(script, bench));
}

/** It asks the nodes themselves, because the page's requests are not logged here. */
async function switchLostNodes(
  { page }: DrivePage,
  nodes: NodeAddress[],
  isOn: boolean,
): Promise<void> {
  for (const number of LOST_NODES) {
    await page.getByRole('switch', { name: `Node ${number}`, exact: true }).setChecked(isOn);
    const answers = (): Promise<boolean> =>
      fetch(`${nodes[number - 1]?.url}/health`).then(
        ({ ok }) => ok,
        () => false,
      );
    await expect.poll(answers).toBe(isOn);
  }
}

/** The download's ceiling and the browser's saver side by side: all but checking and decoding. */
async function timeFetchAndSave(
  { page }: DrivePage,
  nodes: NodeAddress[],
  bytes: number,
): Promise<number> {
  const startedAt = performance.now();
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.evaluate((size) => strewCeiling.save(size), bytes),
    page.evaluate((some) => strewCeiling.download(some), nodes),
  ]);
  const path = await download.path();
  const milliseconds = performance.now() - startedAt;
  if ((await stat(path)).size !== bytes) throw new Error('The browser saved too few bytes.');
  await download.delete();
  return milliseconds;
}

async function timeCeilings(
  { page }: DrivePage,
  nodes: NodeAddress[],
  kind: string,
  note: Note,
): Promise<void> {
  const dataNodes = nodes.slice(0, CODING.k);
  note(`upload-${kind}`, await page.evaluate((all) => strewCeiling.upload(all), nodes));
  note(`download-${kind}`, await page.evaluate((some) => strewCeiling.download(some), dataNodes));
}
