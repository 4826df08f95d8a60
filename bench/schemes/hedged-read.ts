import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Browser } from '@playwright/test';
import { DrivePage } from '../../e2e/support/drive-page.ts';
import type { TryOut } from '../../e2e/support/strew.ts';
import { megabytesPerSecond, pairedRatio, summarize } from '../../web/lab/measure/statistics.ts';
import type { Measurements } from '../harness/report.ts';
import { shapeLink } from '../harness/shape-link.ts';
import { newUserPage } from '../harness/user-page.ts';
import { timeDownload, withWorkbench, writeSample } from '../harness/workbench.ts';

/** Slow enough that the providers set the pace, not the machine. */
const PROVIDER_MBIT = 100;
const ROUND_TRIP_MS = 20;
const SLOWDOWN = 10;

/** Downloads through the page, from six shaped providers, with and without one slow data provider. */
export function measureHedgedRead(
  browser: Browser,
  bytes: number,
  rounds: number,
): Promise<Measurements> {
  return withWorkbench(async ({ scratch, tryOut }) => {
    const file = await writeSample(scratch, bytes);
    await tryOut.run('put', file.path);
    const speedWith = async (slowIndex: number | undefined): Promise<number> => {
      const kit = join(scratch, 'shaped.json');
      await writeFile(kit, await shapeProviders(tryOut, slowIndex));
      // A new page knows nothing of the providers, so finding the slow one is part of the time.
      const drive = new DrivePage(await newUserPage(browser));
      await drive.openKit(tryOut.origin, kit);
      const milliseconds = await timeDownload(drive, file);
      await drive.page.close();
      return megabytesPerSecond(bytes, milliseconds);
    };
    const speeds: Record<'healthy' | 'one-slow', number[]> = { healthy: [], 'one-slow': [] };
    for (let round = 0; round < rounds; round++) {
      speeds.healthy.push(await speedWith(undefined));
      speeds['one-slow'].push(await speedWith(round % 4));
    }
    return {
      results: Object.entries(speeds).map(([providers, samples]) => ({
        name: 'hedged-read',
        parameters: { providers, bytes, mbitEach: PROVIDER_MBIT, roundTripMs: ROUND_TRIP_MS },
        ...summarize(samples),
        unit: 'MB/s',
      })),
      ratios: { hedgedVsHealthy: pairedRatio(speeds['one-slow'], speeds.healthy) },
    };
  });
}

/** Returns a providers file with the shaped addresses. */
function shapeProviders(tryOut: TryOut, slowIndex: number | undefined): Promise<string> {
  const providers = tryOut.nodes.map((_, index) => ({
    upMbit: null,
    downMbit: PROVIDER_MBIT / (index === slowIndex ? SLOWDOWN : 1),
    roundTripMs: ROUND_TRIP_MS,
  }));
  return shapeLink(tryOut, { upMbit: null, downMbit: null, providers });
}
