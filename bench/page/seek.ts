import { rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Browser } from '@playwright/test';
import { FILM_COLOURS, webmFilm } from '../../e2e/support/media.ts';
import { colourOf, PreviewPage } from '../../e2e/support/preview-page.ts';
import { SlowLinks } from '../../e2e/support/slow-links.ts';
import { MIB } from '../../web/engine/util/index.ts';
import type { Measurements } from '../harness/report.ts';
import type { Workbench } from '../harness/workbench.ts';

/** 8.4 Mbit/s, which is usual for 1080p. */
const BYTES_A_SECOND = MIB;
const QUIET_MS = 3000;

/** All that passes to and from the providers, from opening a film until it is quiet after a jump. */
export async function measureSeek(
  browser: Browser,
  { scratch, tryOut }: Workbench,
  filmBytes: number,
): Promise<Measurements> {
  const page = await browser.newPage();
  const links = new SlowLinks();
  try {
    const seconds = filmBytes / BYTES_A_SECOND;
    const film = join(scratch, 'film.webm');
    await writeFile(film, await webmFilm(page, seconds, BYTES_A_SECOND));
    const { size } = await stat(film);
    await tryOut.run('put', film, 'film.webm');
    await rm(film);
    await links.openDrive(page, tryOut, join(scratch, 'counted.json'));
    const preview = new PreviewPage(page);
    links.bytesMoved = 0;
    await preview.open('film.webm');
    await preview.player.waitFor();
    const startedAt = performance.now();
    await preview.seek(0.7 * seconds);
    const milliseconds = performance.now() - startedAt;
    // The page's own look at the catalog, every ten seconds, is far less than this.
    for (let before = 0; links.bytesMoved > before + 100_000; await page.waitForTimeout(QUIET_MS)) {
      before = links.bytesMoved;
    }
    if ((await colourOf(preview.player)) !== FILM_COLOURS.secondHalf) {
      throw new Error('The player shows the wrong part of the film.');
    }
    const common = { parameters: { bytes: size }, spread: 0 };
    return {
      results: [
        { name: 'seek-fetched', value: links.bytesMoved / 1e6, unit: 'MB', ...common },
        { name: 'seek-time', value: milliseconds, unit: 'ms', ...common },
      ],
      ratios: { seekPercentOfGib: (100 * links.bytesMoved) / (1024 * MIB) },
    };
  } finally {
    await page.close();
    links.close();
  }
}
