import type { Browser } from '@playwright/test';
import { watchAppFiles } from '../../e2e/support/app-files.ts';
import { sum } from '../../web/engine/util/index.ts';
import type { Measurements } from '../harness/report.ts';
import type { Workbench } from '../harness/workbench.ts';

/** What a browser that has never been there takes from the host, until a row of the list shows. */
export async function measureFirstScreen(
  browser: Browser,
  { tryOut }: Workbench,
): Promise<Measurements> {
  const page = await browser.newPage();
  const fetched = watchAppFiles(page, tryOut.origin);
  await page.goto(tryOut.url);
  await page.getByRole('row').nth(1).waitFor();
  const sizes = await fetched();
  await page.close();
  const value = sum([...sizes.values()]) / 1000;
  return {
    results: [
      { name: 'first-screen', parameters: { files: sizes.size }, value, unit: 'kB', spread: 0 },
    ],
    ratios: { firstScreenVs300Kb: value / 300 },
  };
}
