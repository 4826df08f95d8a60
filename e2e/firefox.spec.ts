import { randomBytes } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { chromium, type Page } from '@playwright/test';
import { chromiumLaunchOptions } from '../bench/harness/chromium.ts';
import { createVault } from '../server/platform/api.ts';
import { setCors } from '../server/testing/bucket.ts';
import { DrivePage } from './support/drive-page.ts';
import { digestFile, MIB } from './support/files.ts';
import { FIREFOX_DOWNLOADS } from './support/firefox.ts';
import { SetupPage } from './support/setup-page.ts';
import { SlowLinks } from './support/slow-links.ts';
import { runStrew } from './support/strew.ts';
import { expect, test } from './support/test.ts';

/** Firefox ends a service worker that has had no event for 30 s. */
const LONGER_THAN_IDLE_LIMIT_MS = 32_000;
const DRAIN_MS = 4000;

test('files of 256 KB and of 0 bytes make the round trip', async ({ drive, makeFile }) => {
  const files = [makeFile('small.bin', randomBytes(256_000)), makeFile('empty.bin', '')];
  await drive.store(files);
  await drive.switchNodes([1], false);
  const digests = [await drive.digestOf('small.bin'), await drive.digestOf('empty.bin')];
  expect(digests).toEqual(files.map(digestFile));
});

test('a vault on buckets works, with the CORS rule that the page gives', async ({
  page,
  tryOut,
  garage,
  makeFile,
}) => {
  const providers = [await garage.createBucket(), await garage.createBucket()] as const;
  const setup = new SetupPage(page);
  await page.goto(`${tryOut.origin}/#setup=new`);
  await setup.submit(providers[0]);
  const rules = JSON.parse(await setup.alert.locator('pre').innerText());
  for (const bucket of providers) await setCors(bucket, rules);
  const kit = makeFile('kit.json', JSON.stringify({ providers }));
  await (await createVault({ providers: [...providers] }, { keyless: true })).close();

  const drive = new DrivePage(page);
  await drive.openKit(tryOut.origin, kit);
  const file = makeFile('photo.bin', randomBytes(MIB));
  await drive.store(file);
  expect(await drive.digestOf('photo.bin')).toBe(digestFile(file));
});

test('a download of over a minute, slow and then paused, arrives in Firefox and Chromium', {
  tag: '@soak',
}, async ({ page, tryOut, scratch, makeFile }) => {
  test.slow();
  const file = makeFile('long.bin', randomBytes(66 * MIB));
  await tryOut.run('put', file, 'long.bin');
  const downloadSlowly = async (tab: Page, name: string): Promise<void> => {
    const links = new SlowLinks();
    try {
      const drive = await links.openDrive(tab, tryOut, join(scratch, `${name}.json`));
      links.bytesPerSecond = 3_000_000;
      const download = await drive.download('long.bin');
      links.bytesPerSecond = 20_000;
      await tab.waitForTimeout(LONGER_THAN_IDLE_LIMIT_MS);
      await expect(drive.transfer, name).toContainText('Downloading');
      await drive.transfer.getByRole('button', { name: 'Pause' }).click();
      links.bytesPerSecond = Infinity;
      // The links still let out the slices that they were holding back.
      await tab.waitForTimeout(DRAIN_MS);
      const movedBefore = links.bytesMoved;
      await tab.waitForTimeout(LONGER_THAN_IDLE_LIMIT_MS - DRAIN_MS);
      expect(links.bytesMoved - movedBefore, name).toBeLessThan(MIB / 4);
      await drive.transfer.getByRole('button', { name: 'Resume' }).click();
      expect(digestFile(await download.path()), name).toBe(digestFile(file));
    } finally {
      links.close();
    }
  };
  // Side by side, so that the minute is waited once.
  const other = await chromium.launch({ ...chromiumLaunchOptions(), channel: undefined });
  await Promise.all([
    downloadSlowly(page, 'Firefox'),
    downloadSlowly(await other.newPage(), 'Chromium'),
  ]).finally(() => other.close());
});

test('a new vault’s kit is saved, and opens the vault', async ({
  page,
  tryOut,
  spareNode,
  scratch,
}) => {
  const passphrase = 'seven quiet herons fishing';
  const setup = new SetupPage(page);
  await page.goto(`${tryOut.origin}/#setup=new`);
  for (const node of [await spareNode(), await spareNode()]) await setup.add(node.config);
  await setup.press('Continue');
  await expect(page.getByLabel('may be lost')).toBeVisible();
  await setup.press('Continue');
  // React does not notice what Playwright’s `fill` does in Firefox.
  for (const label of ['New passphrase', 'The same again'])
    await page.getByLabel(label).pressSequentially(passphrase);
  await setup.press('Create the vault');
  const kit = join(FIREFOX_DOWNLOADS, 'strew-recovery-kit.json');
  await rm(kit, { force: true });
  await setup.press('Save the recovery kit');
  await expect(async () => JSON.parse(await readFile(kit, 'utf8'))).toPass({ timeout: 60_000 });
  const options = ['--providers', kit, '--cache', join(scratch, 'cache')];
  const verified = await runStrew(['verify', '--json', ...options], {
    STREW_PASSPHRASE: passphrase,
  });
  expect(JSON.parse(verified)).toMatchObject({ verdict: 'sound', providers: { length: 2 } });
});
