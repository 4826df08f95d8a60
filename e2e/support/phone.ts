import { expect, type Page } from '@playwright/test';

const PHONE = { width: 360, height: 740 };

/** Leaves the page at a phone's size. Lists and charts follow a resize a frame later. */
export async function expectToFitPhone(page: Page): Promise<void> {
  await page.setViewportSize(PHONE);
  await expect
    .poll(() => page.evaluate(() => document.documentElement.scrollWidth))
    .toBeLessThanOrEqual(PHONE.width);
}
