import { randomBytes } from 'node:crypto';
import { DrivePage } from './support/drive-page.ts';
import { digestFile, MIB } from './support/files.ts';
import { expect, test } from './support/test.ts';

test('an upload shows its progress, and works again after a cancel', async ({
  slow: { drive, links },
  page,
  makeFile,
}) => {
  const file = makeFile('big.bin', randomBytes(24 * MIB));
  links.bytesPerSecond = 200_000;
  await drive.pick(file);
  await expect(drive.transfer).toContainText(/of 25\.2 MB · [\d.]+ [kM]B\/s · \d+ (s|min) left/);
  const parts = drive.transfer.getByRole('listitem');
  await expect(parts).toHaveText(Array(6).fill(/^Node \d[\d.]+ [kM]B$/));

  const warning = page.waitForEvent('dialog');
  await page.getByRole('heading', { name: 'Transfers' }).click();
  await page.close({ runBeforeUnload: true });
  expect((await warning).type()).toBe('beforeunload');
  await (await warning).dismiss();

  await page.getByRole('button', { name: 'Cancel' }).click();
  await expect(drive.transfer).toContainText('Cancelled');
  await expect(drive.downloadButton('big.bin')).toHaveCount(0);
  await expect(page.getByLabel('Upload files')).toHaveValue('');
  links.bytesPerSecond = Infinity;
  await drive.pick(file);
  expect(await drive.digestOf('big.bin')).toBe(digestFile(file));
});

test('an upload waits for a slow provider, until the user skips it', async ({
  slow: { drive, links },
  page,
  makeFile,
}) => {
  links.slowNode = 3;
  links.bytesPerSecond = 20_000;
  await drive.pick(makeFile('big.bin', randomBytes(8 * MIB)));
  await expect(drive.transfer).toContainText(
    /Finishing.*Waiting for Node 3.*survive only the loss of any one provider/,
  );
  await page.getByRole('button', { name: 'Skip Node 3' }).click();
  await expect(drive.transfer).toContainText(
    /Stored.*survives the loss of any one provider.*Node 3: it was skipped/,
  );
});

test('an upload pauses when the network drops, and goes on when it returns', async ({
  slow: { drive, links },
  context,
  makeFile,
}) => {
  const file = makeFile('big.bin', randomBytes(70 * MIB));
  links.bytesPerSecond = 2_000_000;
  await drive.pick(file);
  await expect.poll(() => links.bytesMoved).toBeGreaterThan(MIB);
  await context.setOffline(true);
  links.bytesPerSecond = Infinity;
  await expect(drive.transfer).toContainText(/Paused.*when the network is back/);
  await context.setOffline(false);
  await drive.finish();
  expect(await drive.digestOf('big.bin')).toBe(digestFile(file));
});

test('uploads wait in turn for providers, and the threshold can be lowered', async ({
  drive,
  page,
  makeFile,
}) => {
  const first = makeFile('first.bin', randomBytes(MIB));
  await drive.switchNodes([5, 6], false);
  await drive.pick(first);
  await expect(drive.transfer).toContainText(/needs 5 providers, but only 4.*Node 5 and Node 6/);
  await expect(drive.transfer).toContainText('survive no further loss');
  await drive.pick(makeFile('second.bin', randomBytes(MIB)));
  await expect(drive.transfer).toContainText(/second\.bin.*Waiting for its turn/);

  await page.getByRole('button', { name: 'Store on 4 providers' }).click();
  expect(await drive.digestOf('first.bin')).toBe(digestFile(first));
  await expect(page.locator('.transfer', { hasText: 'second.bin' })).toContainText('Paused');
  await drive.switchNodes([5], true);
  await expect(drive.row('second.bin')).toContainText('1 loss');
  await expect(drive.row('first.bin')).toContainText('No more losses');
});

test('files from two tabs and from the command line all stay, and show everywhere', async ({
  drive,
  context,
  tryOut,
  makeFile,
}) => {
  const other = new DrivePage(await context.newPage());
  await other.open(tryOut.url);
  await Promise.all([
    drive.store(makeFile('left.txt', 'left')),
    other.store(makeFile('right.txt', 'right')),
    tryOut.run('put', makeFile('typed.txt', 'typed'), 'typed.txt'),
  ]);
  for (const tab of [other, drive]) {
    // Under automation every tab has the focus all the time.
    await tab.page.evaluate(() => dispatchEvent(new Event('focus')));
    await expect(tab.page.locator('td bdi')).toHaveText(['left.txt', 'right.txt', 'typed.txt']);
  }
});
