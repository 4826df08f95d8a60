import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Browser } from '@playwright/test';
import { DrivePage } from '../../e2e/support/drive-page.ts';
import { wavSound } from '../../e2e/support/media.ts';
import { PreviewPage } from '../../e2e/support/preview-page.ts';
import { MIB } from '../../web/engine/util/index.ts';
import { summarize } from '../../web/lab/measure/statistics.ts';
import type { Measurements } from '../harness/report.ts';
import { shapeLink } from '../harness/shape-link.ts';
import { newUserPage } from '../harness/user-page.ts';
import { withWorkbench } from '../harness/workbench.ts';

const ROUND_TRIP_MS = 200;
const SOUND_SECONDS = 8000;
/** Each in a stripe that the page has not touched, so that no pack's head is known. */
const OFFSETS = [23, 39, 55].map((it) => it * MIB + 1001);
const RANGE_BYTES = 4096;
const SETTLING_MS = 3000;

/** Range requests to a preview's address, as a player makes them, over a link with a long delay. */
export function measureFirstByte(browser: Browser): Promise<Measurements> {
  return withWorkbench(async ({ scratch, tryOut }) => {
    const sound = wavSound(SOUND_SECONDS);
    const [path, kit] = [join(scratch, 'sound.wav'), join(scratch, 'distant.json')];
    await writeFile(path, sound);
    await tryOut.run('put', path);
    const unlimited = { upMbit: null, downMbit: null };
    const providers = tryOut.nodes.map(() => ({ ...unlimited, roundTripMs: ROUND_TRIP_MS }));
    await writeFile(kit, await shapeLink(tryOut, { ...unlimited, providers }));
    const page = await newUserPage(browser);
    await new DrivePage(page).openKit(tryOut.origin, kit);
    const preview = new PreviewPage(page);
    await preview.open('sound.wav');
    const times: number[] = [];
    for (const first of OFFSETS) {
      await page.waitForTimeout(SETTLING_MS);
      const { milliseconds, bytes } = await preview.player.evaluate(
        async ({ src }: HTMLMediaElement, range) => {
          const startedAt = performance.now();
          const body = await (await fetch(src, { headers: { range } })).arrayBuffer();
          return { milliseconds: performance.now() - startedAt, bytes: [...new Uint8Array(body)] };
        },
        `bytes=${first}-${first + RANGE_BYTES - 1}`,
      );
      if (!sound.subarray(first, first + RANGE_BYTES).equals(Buffer.from(bytes))) {
        throw new Error('A range has wrong bytes.');
      }
      times.push(milliseconds);
    }
    await page.close();
    const parameters = { bytes: RANGE_BYTES, roundTripMs: ROUND_TRIP_MS };
    return {
      results: [{ name: 'first-byte', parameters, ...summarize(times), unit: 'ms' }],
      ratios: { firstByteRoundTrips: Math.max(...times) / ROUND_TRIP_MS },
    };
  });
}
