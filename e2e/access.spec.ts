import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expectAccessible } from './support/axe.ts';
import { DrivePage } from './support/drive-page.ts';
import { digest } from './support/files.ts';
import { OTHER_HOST } from './support/hosts.ts';
import { expect, test } from './support/test.ts';

test('a missing or wrong secret, or plain HTTP, gets an explanation', async ({ page, tryOut }) => {
  await page.goto(tryOut.url.replace('127.0.0.1', OTHER_HOST));
  await expect(page.getByRole('heading', { name: 'Strew needs HTTPS' })).toBeVisible();
  await page.goto(tryOut.origin);
  await expect(page.getByRole('heading', { name: 'Open your vault' })).toBeVisible();
  await page.goto(tryOut.url.slice(0, -3));
  await expect(page.getByRole('heading', { name: 'This link’s secret is wrong' })).toBeVisible();
  await page.getByLabel('Open a recovery kit').setInputFiles(fileURLToPath(import.meta.url));
  await expect(page.getByRole('alert')).toContainText('it is not valid JSON');
  await expectAccessible(page);
  await new DrivePage(page).open(tryOut.url);
});

test('the recovery kit restores everything once site data is cleared', async ({
  drive,
  page,
  context,
  tryOut,
  makeFile,
}) => {
  await drive.store(makeFile('will.txt', 'All to the cat.'));
  await page.getByRole('button', { name: 'Save recovery kit' }).click();
  await expect(drive.dialog).toContainText('can read, change and delete every file');
  const kit = await (
    await drive.download(page.getByRole('button', { name: 'Save the file' }))
  ).path();

  const devTools = await context.newCDPSession(page);
  await devTools.send('Storage.clearDataForOrigin', { origin: tryOut.origin, storageTypes: 'all' });
  expect(await page.evaluate(() => indexedDB.databases())).toEqual([]);
  await drive.openKit(tryOut.origin, kit);
  expect(await drive.digestOf('will.txt')).toBe(digest('All to the cat.'));
  await drive.finish();
  await expect(page.getByRole('switch')).toHaveCount(0);

  await test.step('it lasts for the tab, until the vault is closed', async () => {
    await page.reload();
    await expect(drive.downloadButton('will.txt')).toBeVisible();
    expect(await page.evaluate(() => localStorage.length)).toBe(0);
    await page.getByRole('button', { name: 'Close vault' }).click();
    await page.getByRole('button', { name: 'Close and forget' }).click();
    await page.reload();
    await expect(page.getByRole('heading', { name: 'Open your vault' })).toBeVisible();
  });

  await test.step('also after an editor has mangled it', async () => {
    const mangled = `\uFEFF${readFileSync(kit, 'utf8')}`
      .replaceAll('\n', '\r\n')
      .replace(/"(http:[^"]+)"/g, '" $1/ "');
    await page.getByLabel('Remember it on this device').check();
    await page.getByLabel('Open a recovery kit').setInputFiles(makeFile('kit.json', mangled));
    await expect(drive.downloadButton('will.txt')).toBeVisible();
    await new DrivePage(await context.newPage()).open(tryOut.origin);
  });
});
