import { readdirSync } from 'node:fs';
import type { Page } from '@playwright/test';
import { schemeById } from '../web/engine/schemes/registry.ts';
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

  test('"Test this device" ends with advice that one click applies', { tag: '@soak' }, async ({
    drive,
    page,
    tryOut,
  }) => {
    // On a busy machine the half minute of measuring takes twice as long.
    test.slow();
    const lab = new LabPage(page);
    await goTo(page, 'Lab');
    await lab.testButton.click();
    await goTo(page, 'Files');
    await expect(drive.files).toBeVisible();
    await goTo(page, 'Lab');
    await expect(lab.test).toContainText(/Measuring · .+ · about \d+ s left/);
    await lab.finish();
    expect(packsOn(tryOut)).toEqual([]);

    await expect(lab.advice).toContainText(
      /Use .+ at k = 4, r = 2, and expect about [\d.]+ MB\/s up/,
    );
    await lab.advice.getByRole('radio', { name: 'Secret sharing' }).check();
    const title = /Use (.+) at k = 2, r = 2, z = 2/.exec(await lab.advice.innerText())?.[1];
    await lab.advice.getByRole('button', { name: 'Use for all new files' }).click();
    await expect(lab.advice).toContainText('In use for new files');
    await goTo(page, 'Files');
    await expect(page.getByRole('region', { name: 'Protection' })).toContainText(String(title));

    await goTo(page, 'Lab');
    await lab.openDetails();
    await expect(page.locator('.chart').getByRole('img')).toHaveCount(13);
    await expect(
      page.getByRole('region', { name: 'All measured transfers' }).getByRole('row'),
    ).toHaveCount(1 + DEVICE_TEST.schemes.length * 3);
    await expect(page.getByRole('region', { name: 'Details' })).not.toContainText(/emulated|NaN/);
    await expectToFitPhone(page);
    await expectAccessible(page);
  });
});

test('a cancelled run leaves no packs, and its partial results give advice that one click applies', async ({
  page,
  tryOut,
}) => {
  const lab = new LabPage(page);
  await lab.open(tryOut.url);
  const reads: Partial<LabSettings> = { links: ['unshaped'], operations: ['read'], repeats: 20 };
  await lab.start({ ...CODING_ONLY, ...reads, schemes: ['chacha-rs'] });
  const warning = page.waitForEvent('dialog');
  await page.close({ runBeforeUnload: true });
  await (await warning).dismiss();
  // It measures the device and the links first.
  await expect(lab.test).toContainText(/chacha-rs read/, { timeout: 180_000 });
  await expect.poll(() => packsOn(tryOut)).not.toEqual([]);

  await page.getByRole('button', { name: 'Cancel' }).click();
  await lab.finish();
  expect(packsOn(tryOut)).toEqual([]);
  await expect(page.getByText('Partial results')).toBeVisible();
  await expect(lab.map).toBeVisible();
  expect((await lab.exportJson()).notes.join()).toContain('partial');

  await lab.openDetails();
  await expect(page.getByRole('region', { name: 'Details' })).not.toContainText(/emulated|NaN/);
  await lab.advice.getByRole('button', { name: 'Use for all new files' }).click();
  await expect(lab.advice).toContainText('In use for new files');
  await goTo(page, 'Files');
  await expect(page.getByRole('region', { name: 'Protection' })).toContainText(
    schemeById('chacha-rs').title,
  );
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
  await expect(lab.map).toContainText('Old laptop (emulated)');
  await lab.advice.getByLabel('Upload (Mbit/s)').fill('12');
  await lab.advice.getByLabel('Download (Mbit/s)').fill('40');
  await expect(lab.advice).toContainText('1 MB/s up and 5 MB/s down, both limited by the link.');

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
  await expect(lab.map).toContainText('Tablet');
  await expect(lab.compare.getByRole('row', { name: /^Tower/ })).toBeVisible();
  await lab.test.getByText('Custom run').click();
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Remove Tablet' }).click();
  await expect(lab.map).not.toContainText('Tablet');
  await page.getByRole('button', { name: 'View Tower' }).click();
  await expect(page.getByRole('heading', { name: 'Results for Tower' })).toBeVisible();
});
