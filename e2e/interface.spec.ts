import { join } from 'node:path';
import { sum } from '../web/engine/util/lists.ts';
import { watchAppFiles } from './support/app-files.ts';
import { expectAccessible } from './support/axe.ts';
import { DrivePage } from './support/drive-page.ts';
import { digest, writeTree } from './support/files.ts';
import { expectToFitPhone } from './support/phone.ts';
import { expect, test } from './support/test.ts';

test('no state of the drive has a serious axe finding', async ({
  drive,
  page,
  scratch,
  makeFile,
}) => {
  await expectAccessible(page);
  const longName = `${'a long name '.repeat(15)}.txt`;
  await drive.drop(writeTree(join(scratch, 'Folder'), { 'a.txt': 'a' }), makeFile(longName, 'b'));
  await expect(drive.row(longName)).toBeVisible();
  await drive.openPicker();
  await page.getByText('Set the layout yourself').click();
  await expectAccessible(page);
  await page.keyboard.press('Escape');

  await drive.switchNodes([1, 2], false);
  await drive.downloadButton(longName).click();
  await drive.pick(makeFile('waiting.txt', 'c'));
  await expect(drive.transfer).toContainText('Paused');
  await expectToFitPhone(page);
  await expectAccessible(page);
});

test('the first screen is served in under 300 KB', async ({ page, tryOut, makeFile }) => {
  const fetched = watchAppFiles(page, tryOut.origin);
  const drive = new DrivePage(page);
  await drive.open(tryOut.url);
  // A vault with a snapshot needs a coding worker for its list, and an upload loads the same one.
  await drive.store(makeFile('note.txt', 'a'));
  const sizes = await fetched();
  const paths = [...sizes.keys()].join(' ');
  expect(paths).toMatch(/\.wasm/);
  expect(paths).toMatch(/coding-worker/);
  expect(paths).not.toMatch(/lab-|pdf|health-view|setup-view/);
  expect(sum([...sizes.values()])).toBeLessThan(300_000);
});

test.describe('on 37 providers', () => {
  test.use({ nodeCount: 37 });

  test('each has a switch, and a file spreads over all', { tag: '@soak' }, async ({
    drive,
    page,
    makeFile,
  }) => {
    await expect(page.getByRole('switch')).toHaveCount(37);
    await drive.openPicker();
    await page.getByRole('radio', { name: 'Secure RAID' }).check();
    await page.getByText('Set the layout yourself').click();
    await page.getByLabel('(k)').fill('33');
    await page.getByRole('button', { name: 'Use for all new files' }).click();
    await expect(drive.dialog).toBeHidden();
    const text = 'wide '.repeat(100_000);
    await drive.store(makeFile('wide.txt', text));
    await drive.switchNodes([3, 37], false);
    await expect(drive.row('wide.txt')).toContainText('At risk');
    expect(await drive.digestOf('wide.txt')).toBe(digest(text));
    await expectToFitPhone(page);
  });
});
