import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { AxeBuilder } from '@axe-core/playwright';
import { expect, type Page } from '@playwright/test';

const AXE = createRequire(import.meta.url).resolve('axe-core/axe.min.js');
/** The rules whose outcome the colours can change. */
const COLOUR_RULES = ['color-contrast', 'link-in-text-block'];

/** No serious finding in what the page shows now, in light or in dark. */
export async function expectAccessible(page: Page): Promise<void> {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(readFileSync(AXE, 'utf8'));
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    // The builder would load its source twice for every run. The legacy mode needs no second tab.
    const axe = new AxeBuilder({ page, axeSource: ';' })
      .setLegacyMode()
      // The only frames are those of downloads.
      .options({ preload: false, iframes: false, resultTypes: ['violations'] });
    if (colorScheme === 'dark') axe.withRules(COLOUR_RULES);
    const findings = (await axe.analyze()).violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    expect(findings, colorScheme).toEqual([]);
  }
}
