import { randomBytes } from 'node:crypto';
import { SECRET_SCHEMES } from '../web/engine/schemes/registry.ts';
import { IS_SOAK } from '../web/testing/soak.ts';
import { digest } from './support/files.ts';
import { expect, test } from './support/test.ts';

/** The frozen sets and the vectors have the page read and code all the others. */
const SCHEMES = IS_SOAK ? SECRET_SCHEMES : SECRET_SCHEMES.filter(({ id }) => id === 'secure-raid');

test.use({ nodeCount: 6 });

test('a scheme chosen for one upload stores, and reads with two nodes off', async ({
  drive,
  page,
  makeFile,
}) => {
  const bytes = randomBytes(700_001);
  for (const { id, title } of SCHEMES) {
    await drive.openPicker();
    await page.getByRole('radio', { name: title }).check();
    await expect(drive.dialog).toContainText('Any 2 of the 6 providers');
    await expect(drive.dialog).toContainText('any 4 providers together can open everything');
    await page.getByRole('button', { name: 'Use for the next upload only' }).click();
    await expect(drive.files).toContainText(`Next upload only: ${title}`);
    await drive.store(makeFile(`${id}.bin`, bytes));
    await expect(
      drive.row(`${id}.bin`).getByRole('gridcell', { name: id, exact: true }),
    ).toBeVisible();
  }
  await expect(drive.files).not.toContainText('Next upload only');
  await drive.store(makeFile('after.bin', bytes));
  await expect(drive.row('after.bin')).toContainText('aes-rs');

  await drive.switchNodes([1, 4], false);
  for (const { id } of SCHEMES) {
    expect(await drive.digestOf(`${id}.bin`), id).toBe(digest(bytes));
  }
});

test('an impossible layout is refused, and the nearest becomes the vault’s', async ({
  drive,
  page,
  makeFile,
}) => {
  await drive.openPicker();
  await page.getByRole('radio', { name: 'Shamir' }).check();
  await page.getByText('Set the layout yourself').click();
  const forAll = page.getByRole('button', { name: 'Use for all new files' });
  const refusals = {
    '': 'Enter a number',
    '0': 'at least 1',
    '253': '257 pieces',
    '3': '7 pieces',
  };
  for (const [k, reason] of Object.entries(refusals)) {
    await page.getByLabel('(k)').fill(k);
    await expect(drive.dialog.getByRole('alert')).toContainText(reason);
    await expect(forAll).toBeDisabled();
    await expect(page.getByRole('button', { name: 'Use for the next upload' })).toBeDisabled();
  }
  await page.getByLabel('(k)').fill('5');
  await page.getByLabel('(r)').fill('1');
  await page.getByRole('button', { name: 'Use the nearest: k = 3, r = 1, z = 2' }).click();
  await expect(drive.dialog).toContainText('2× the size');
  await forAll.click();
  await expect(drive.dialog).toBeHidden();

  await page.reload();
  await drive.store(makeFile('plan.txt', 'plan'));
  await expect(drive.row('plan.txt')).toContainText(/shamir.*Safe/);
  await expect(drive.providers).toContainText('Your files survive the loss of any one provider');
});
