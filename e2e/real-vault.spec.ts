import { expectAccessible } from './support/axe.ts';
import { digest } from './support/files.ts';
import { expectToFitPhone } from './support/phone.ts';
import { SetupPage } from './support/setup-page.ts';
import { runStrew } from './support/strew.ts';
import { expect, test } from './support/test.ts';

const PASSPHRASE = 'seven quiet herons fishing';

test.use({ nodeCount: 4 });

test('the try-out becomes a real vault on fewer providers, with its files', async ({
  drive,
  page,
  spareNode,
  makeFile,
  scratch,
}) => {
  const setup = new SetupPage(page);
  const guide = page.getByRole('region', { name: 'Make it a real vault' });
  const dialog = page.getByRole('dialog');
  page.on('dialog', (it) => it.accept());
  await drive.store(makeFile('note.txt', 'a note'));
  await setup.press('Keep these files');
  await expect(guide).toContainText('4 nodes of the try-out are left');
  await expectAccessible(page);

  await setup.press('Choose a passphrase');
  await dialog.getByLabel('New passphrase').fill(PASSPHRASE);
  await page.getByLabel('The same again').fill(PASSPHRASE);
  await setup.press('Set the passphrase');
  await expect(dialog).toBeHidden();
  for (const left of ['3 nodes', '2 nodes', '1 node']) {
    await guide.getByRole('button', { name: /^Replace/ }).click();
    await setup.submit((await spareNode()).config, 'Test and replace');
    await expect(guide).toContainText(`${left} of the try-out`);
  }

  await page.reload();
  await drive.unlock(PASSPHRASE);
  await setup.press('I have only these 3');
  await page.getByLabel('Data shares').fill('4');
  await setup.press('Show what would move');
  await expect(dialog).toContainText('only 4 providers');
  await page.getByLabel('Data shares').fill('2');
  await setup.press('Show what would move');
  await expect(dialog).toContainText('6 B will move');
  await expectAccessible(page);
  await expectToFitPhone(page);
  await page.setViewportSize({ width: 1280, height: 900 });
  await setup.press('Recode');
  await guide.getByRole('button', { name: /^Do without/ }).click();
  await dialog.getByRole('button', { name: 'Retire', exact: true }).click();
  await expect(guide).toContainText('This is a real vault now');

  const saving = page.waitForEvent('download');
  await setup.press('Save the final kit');
  const options = ['--providers', await (await saving).path(), '--cache', scratch];
  const verified = await runStrew(['verify', '--json', ...options], {
    STREW_PASSPHRASE: PASSPHRASE,
  });
  expect(JSON.parse(verified)).toMatchObject({
    verdict: 'sound',
    survives: 1,
    providers: { length: 3 },
  });
  await drive.goTo('Files');
  expect(await drive.digestOf('note.txt')).toBe(digest('a note'));
});
