import { readdirSync } from 'node:fs';
import type { Page } from '@playwright/test';
import { LOOPBACK_NOTE } from '../web/lab/notes.ts';
import { DEVICE_TEST, type LabSettings } from '../web/lab/settings.ts';
import { expectAccessible } from './support/axe.ts';
import { LabPage } from './support/lab-page.ts';
import { expectToFitPhone } from './support/phone.ts';
import type { TryOut } from './support/strew.ts';
import { expect, test } from './support/test.ts';

const CODING_ONLY: LabSettings = {
  ...DEVICE_TEST,
  survey: false,
  schemes: ['aes-rs'],
  workers: 1,
  links: [],
};

function packsOn({ data }: TryOut): string[] {
  const paths = readdirSync(data, { recursive: true, encoding: 'utf8' });
  return paths.filter((path) => /packs.[0-9a-f]{2}.[0-9a-f]{64}$/.test(path));
}

function goTo(page: Page, view: 'Files' | 'Lab'): Promise<void> {
  return page.getByRole('navigation').getByRole('link', { name: view }).click();
}

test.describe('on six nodes', () => {
  test.use({ nodeCount: 6 });

  test('"Test this device" ends with plain answers, and the details behind them', {
    tag: '@soak',
  }, async ({ drive, page, tryOut }) => {
    // On a busy machine the minute of measuring takes twice as long.
    test.slow();
    const lab = new LabPage(page);
    await goTo(page, 'Lab');
    await lab.testButton.click();
    await goTo(page, 'Files');
    await expect(drive.files).toBeVisible();
    await goTo(page, 'Lab');
    await expect(lab.test).toContainText(/Measuring · .+ · about \d+ (s|min) left/);
    await lab.finish();
    expect(packsOn(tryOut)).toEqual([]);

    await expect(lab.advice).toContainText(/\d+ (s|min) to upload, and .+ to download/);
    await lab.setBandwidth('1.2', '4');
    await expect(lab.advice).toContainText('Nothing in your settings is worth changing.');
    await lab.openDetails();
    await expect(page.locator('.chart').getByRole('img')).toHaveCount(14);
    await expect(
      page.getByRole('region', { name: 'All measured transfers' }).getByRole('row'),
    ).toHaveCount(1 + DEVICE_TEST.schemes.length * 3);
    await expect(page.getByRole('region', { name: 'Details' })).not.toContainText(/emulated|NaN/);
    await expectToFitPhone(page);
    await expectAccessible(page);
  });
});

test('runs that end early leave no packs, and their results give advice that one click applies', async ({
  drive,
  page,
  tryOut,
}) => {
  await drive.openPicker();
  await page.getByText('Set the layout yourself').click();
  await page.getByLabel('(k)').fill('1');
  await page.getByRole('button', { name: 'Use for all new files' }).click();
  await expect(drive.dialog).toBeHidden();
  const lab = new LabPage(page);
  await goTo(page, 'Lab');
  const reads: LabSettings = {
    ...CODING_ONLY,
    links: ['unshaped'],
    operations: ['read'],
    repeats: 20,
  };
  await lab.start(reads);
  await expect.poll(() => packsOn(tryOut)).not.toEqual([]);
  const warning = page.waitForEvent('dialog').then((dialog) => dialog.accept());
  await Promise.all([warning, page.reload()]);
  await page.getByRole('button', { name: 'Remove the test data' }).click();
  await expect(lab.test).toContainText('The test data is removed');
  expect(packsOn(tryOut)).toEqual([]);

  await lab.start(reads);
  // It measures the device and the links first.
  await expect(lab.test).toContainText(/aes-rs read/, { timeout: 180_000 });
  await expect.poll(() => packsOn(tryOut)).not.toEqual([]);
  await page.getByRole('button', { name: 'Cancel' }).click();
  await lab.finish();
  expect(packsOn(tryOut)).toEqual([]);
  await expect(page.getByText('Partial results')).toBeVisible();
  const exports = [
    (await lab.exportJson()).notes.join(),
    await lab.exportCsv(),
    await lab.exportHtml(),
  ];
  for (const text of exports) {
    expect(text).toContain('partial');
    expect(text).toContain(LOOPBACK_NOTE);
  }

  await lab.openDetails();
  await expect(lab.map).toBeVisible();
  await expect(page.getByRole('region', { name: 'Details' })).not.toContainText(/emulated|NaN/);
  await expect(lab.test).not.toContainText('left test data');
  await lab.setBandwidth('1.2', '4');
  await expect(lab.advice).toContainText('at k = 2, r = 1 protects at least as well');
  await lab.advice.getByRole('button', { name: 'Use for all new files' }).click();
  await expect(lab.advice).toContainText('Nothing that this run measured is worth changing to.');
  await goTo(page, 'Files');
  await drive.openPicker();
  await expect(drive.dialog).toContainText('1.5× the size');
});

test('without a vault, coding is measured, exported and compared', async ({
  page,
  context,
  tryOut,
}) => {
  const lab = new LabPage(page);
  await lab.open(tryOut.origin);
  await expect(lab.test).toContainText('No vault is open');
  await expect(lab.run(DEVICE_TEST)).rejects.toThrow('Open a vault');
  await expect(lab.run({ ...CODING_ONLY, k: 2.5 })).rejects.toThrow('k must be a whole number');
  await lab.run({ ...CODING_ONLY, k: 2, r: 1, devices: ['this-device', 'laptop'] });
  await lab.openDetails();
  await expect(lab.map).toContainText('Old laptop (emulated)');
  await expect(lab.advice).toContainText('an assumed 20 Mbit/s up');
  await lab.setBandwidth('1,000', '4');
  await expect(lab.advice.getByRole('alert')).toContainText('Do you mean 1000 or 1?');
  await lab.setBandwidth('1,2', '4');
  await expect(lab.advice).toContainText('About 27 h 47 min to upload, and 5 h 33 min to download');
  await lab.advice.getByRole('slider', { name: 'Upload bandwidth' }).press('End');
  await lab.advice.getByRole('slider', { name: 'Device' }).press('Home');
  await expect(lab.advice).toContainText(
    'For Low-end phone (emulated), with your 10,000 Mbit/s up',
  );
  await expect(lab.advice.getByRole('img', { name: 'the device is the limit' })).toBeVisible();
  await expectToFitPhone(page);
  await lab.advice.getByRole('button', { name: 'Back to what was measured' }).click();

  const name = '=<b>Attic</b>, 2';
  await page.getByLabel('Name of the device').fill(name);
  const report = await lab.exportJson();
  expect(report.environment.name).toBe(name);
  expect(await lab.exportCsv()).toContain(`\r\n"'${name}",`);
  const html = await lab.exportHtml();
  expect(html).not.toMatch(/<script|<b>|\b(src|href)=|@import/);
  const reader = await context.newPage();
  await reader.setContent(html);
  await expect(reader.getByRole('img', { name: 'Bottleneck map: download' })).toContainText(name);
  await reader.close();

  const renamed = (name: string) =>
    JSON.stringify({ ...report, environment: { ...report.environment, name } });
  await lab.load({
    'tablet.json': `\uFEFF${renamed('Tablet')}`,
    'notes.txt': 'hello',
    'next.json': JSON.stringify({ ...report, version: 2 }),
    'again.json': renamed(name),
    'tower.json': renamed('Tower'),
  });
  await expect(lab.compare.getByRole('alert').locator('p')).toHaveText([
    /"notes.txt" is not JSON/,
    /"next.json" comes from a newer Strew/,
    /"again.json" holds a run that is here already/,
  ]);
  await lab.openDetails();
  await expect(lab.map).toContainText('Tablet');
  await expect(lab.compare.getByRole('row', { name: /^Tower/ })).toBeVisible();
  await lab.test.getByText('Custom run').click();
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Remove Tablet' }).click();
  await lab.openDetails();
  await expect(lab.map).not.toContainText('Tablet');
  await page.getByRole('button', { name: 'View Tower' }).click();
  await expect(page.getByRole('heading', { name: 'Results for Tower' })).toBeVisible();
});
