import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expectAccessible } from './support/axe.ts';
import { digest, MIB, writeTree } from './support/files.ts';
import { expectToFitPhone } from './support/phone.ts';
import { expect, test } from './support/test.ts';

test('a folder that is dropped again is already there, and text is compressed', async ({
  drive,
  page,
  scratch,
}) => {
  const folder = join(scratch, 'Notes');
  const text = 'A line that comes again and again.\n'.repeat(30_000);
  writeTree(folder, { 'a.txt': text, 'sub/b.bin': randomBytes(300_000) });
  await drive.drop(folder);
  await drive.finish();
  await drive.drop(folder);
  await expect(drive.transfer).toContainText(/Already there.*2 files.*nothing new/);
  await drive.finish();

  await test.step('only a file that differs is asked about', async () => {
    writeTree(folder, { 'a.txt': text.replace('A', 'B') });
    await drive.drop(folder);
    await expect(drive.dialog).toContainText('a.txt');
    await expect(drive.dialog).not.toContainText('b.bin');
    await drive.answerClash('Keep both');
    await drive.finish();
  });

  await drive.goTo('Storage');
  await expect(page.getByRole('region', { name: 'Sizes', exact: true })).toContainText(
    /compression have saved sending 3\.\d+ MB/,
  );
  await drive.goTo('Settings');
  const setting = page.getByRole('checkbox', { name: 'Compress new files' });
  await setting.uncheck();
  await expectAccessible(page);
  await expect(async () => {
    await page.reload();
    await expect(setting).toBeEnabled();
    expect(await setting.isChecked()).toBe(false);
  }).toPass();
});

test('a small change costs little, and the storage page shows it', async ({
  drive,
  page,
  makeFile,
}) => {
  const original = randomBytes(2 * MIB);
  const changed = Buffer.concat([original.subarray(0, MIB), Buffer.of(1), original.subarray(MIB)]);
  const sizes = page.getByRole('region', { name: 'Sizes', exact: true });
  const zone = page.getByRole('region', { name: 'Zone' });
  const megabytesOf = async (size: string): Promise<number> => {
    const row = await sizes.getByRole('listitem').filter({ hasText: size }).innerText();
    return Number(/([\d.]+) MB/.exec(row)?.[1]);
  };

  await test.step('caont-rs sends only the chunks around an inserted byte', async () => {
    await drive.openPicker();
    await page.getByRole('radio', { name: 'CDStore' }).check();
    await expect(drive.dialog).toContainText('zone fixes the layout at k = 2, r = 1');
    await expect(drive.dialog).toContainText('can test guesses');
    await page.getByLabel('Chunk size').selectOption('About 8 KiB');
    await page.getByRole('button', { name: 'Use for all new files' }).click();
    await drive.goTo('Files');
    await drive.pick(makeFile('draft.bin', original));
    await expect(drive.transfer).toContainText('Stored');
    await expect(drive.transfer).not.toContainText('new');
    await drive.finish();
    await drive.pick(makeFile('final.bin', changed));
    await expect(drive.transfer).toContainText(/Stored.* \d\d?(\.\d+)? kB new/);
    await drive.finish();
    expect(await drive.digestOf('final.bin')).toBe(digest(changed));
    await drive.finish();
  });

  await test.step('lamassu sends a copy in full, and reads it back', async () => {
    await drive.openPicker();
    await page.getByRole('radio', { name: 'Lamassu' }).check();
    await page.getByRole('button', { name: 'Use for all new files' }).click();
    await drive.goTo('Files');
    await drive.store([makeFile('disk.img', original), makeFile('copy.img', original)]);
    expect(await drive.digestOf('copy.img')).toBe(digest(original));
    await drive.finish();
  });

  await test.step('the client saved one copy, and the nodes another', async () => {
    await drive.goTo('Storage');
    const shares = (1.5 * original.length) / 1e6;
    await expect.poll(() => megabytesOf('Physical')).toBeGreaterThan(2 * shares);
    expect(await megabytesOf('Physical')).toBeLessThan(2.2 * shares);
    expect(await megabytesOf('Logical data')).toBeCloseTo((4 * original.length) / 1e6, 1);
    expect(await megabytesOf('Logical shares')).toBeCloseTo(4 * shares, 1);
    expect(await megabytesOf('Transferred')).toBeCloseTo(3 * shares, 0);
  });

  await test.step('a zone is exported, left and imported again', async () => {
    await expect(zone).toContainText('about 8 KiB');
    const id = await zone.locator('code').innerText();
    await page.getByRole('button', { name: 'Export the zone' }).click();
    await expect(drive.dialog).toContainText('can test guesses');
    const saved = await drive.download(page.getByRole('button', { name: 'Save the zone file' }));
    const exported = readFileSync(await saved.path(), 'utf8');
    await page.getByRole('button', { name: 'Start a new zone' }).click();
    await page.getByRole('button', { name: 'Start the zone' }).click();
    await expect(zone).toContainText('started in this vault');
    const input = page.getByLabel('Import a zone');
    await input.setInputFiles(makeFile('kit.json', '{"providers": []}'));
    await expect(zone.getByRole('alert')).toContainText('not a zone that Strew exported');
    const elsewhere = exported.replace(/"http:[^"]+"/, '"https://node.example"');
    await input.setInputFiles(makeFile('zone.json', elsewhere));
    const join = page.getByRole('button', { name: 'Join the zone' });
    await expect(join).toBeDisabled();
    await page.getByLabel('https://node.example').selectOption({ index: 1 });
    await join.click();
    await expect(zone.locator('code')).toHaveText(id);
  });

  await test.step('the estimator follows its inputs', async () => {
    const estimator = page.getByRole('region', { name: 'Cost estimator' });
    const single = estimator.getByRole('listitem').filter({ hasText: 'A single cloud' });
    await page.getByRole('button', { name: 'The CDStore paper' }).click();
    await expect(estimator).toContainText(/CDStore saves (6[7-9]|7[0-3])% here/);
    await expect(single).toContainText('$12,5');
    await page.getByLabel('How much do you keep?').fill('208 TB');
    await expect(single).toContainText('$6,2');
    await page.getByLabel('Deduplication ratio').fill('ten');
    await expect(estimator).toContainText('Enter a number from 1 to');
    await expect(single).toBeHidden();
    await page.getByLabel('Deduplication ratio').fill('2,5');
    await expect(single).toBeVisible();
    for (const summary of await page.locator('.storage summary').all()) await summary.click();
    await expectToFitPhone(page);
    await expectAccessible(page);
  });
});
