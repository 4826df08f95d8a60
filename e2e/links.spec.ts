import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expectAccessible } from './support/axe.ts';
import { DrivePage } from './support/drive-page.ts';
import { digestTree, unzip, writeTree } from './support/files.ts';
import { expect, test, watchForFaults } from './support/test.ts';

test('a folder shared with a password opens for a stranger with a node off, until it is revoked', async ({
  drive,
  page,
  browser,
  tryOut,
  scratch,
}) => {
  const folder = writeTree(join(scratch, 'in', 'Trip'), {
    'film.bin': randomBytes(700_000),
    'day 1/<b>notes#1.txt': 'Pack the tent.\n',
    nothing: null,
    ...Object.fromEntries(Array.from({ length: 120 }, (_, i) => [`many/${i}`, ''])),
  });
  await drive.drop(folder);
  await drive.finish();
  await drive.choose('Trip', 'Share');
  await expect(drive.dialog).toContainText('works only on this computer');
  await drive.dialog.getByLabel('Password').fill('grün');
  await drive.press('Create link');
  const url = await drive.dialog.getByRole('textbox', { name: 'Link' }).inputValue();
  expect(url).toMatch(new RegExp(`^${tryOut.origin}/#link=[\\w-]+$`));
  await expectAccessible(page);
  await drive.press('Done');
  await drive.switchNodes([1], false);

  const context = await browser.newContext();
  const faults = await watchForFaults(context);
  const credentials: string[] = [];
  context.on('request', (request) => {
    if (request.headers().authorization) credentials.push(request.url());
  });
  const guest = new DrivePage(await context.newPage());
  await guest.page.goto(url);
  const enter = async (password: string): Promise<void> => {
    await guest.page.getByLabel('Password').fill(password);
    await guest.press('Open');
  };
  await enter('grun');
  await expect(guest.page.getByRole('alert')).toHaveText('The password is wrong.');
  await enter('grün');
  await expect(guest.page.getByRole('main')).toContainText('2 of its 3 providers answer');
  await expectAccessible(guest.page);
  await guest.press('day 1');
  await guest.press('<b>notes#1.txt');
  await expect(guest.dialog).toContainText('Pack the tent.');
  await guest.page.keyboard.press('Escape');
  await expect(guest.page.locator('dialog.preview')).toHaveCount(0);
  await guest.page.goBack();
  await expect(guest.downloadButton('film.bin')).toBeVisible();
  await guest.press('many');
  await expect(guest.downloadButton('0')).toBeInViewport();
  await expect(guest.downloadButton('119')).toHaveCount(0);
  await guest.page.evaluate(() => scrollTo(0, document.body.scrollHeight));
  await expect(guest.downloadButton('119')).toBeInViewport();
  const zip = await guest.download(guest.page.getByRole('button', { name: 'Download all' }));
  expect(digestTree(unzip(await zip.path(), join(scratch, 'out')))).toEqual(
    digestTree(join(scratch, 'in')),
  );

  await drive.goTo('Shared links');
  await drive.press('Revoke: Trip');
  await drive.press('Revoke');
  await expect(page.getByRole('list', { name: 'Links' })).toContainText(
    'not yet deleted at Node 1.',
  );
  await expectAccessible(page);
  await guest.page.reload();
  await expect(guest.page.getByRole('heading', { name: 'This link was revoked' })).toBeVisible();
  await context.close();
  expect([...faults, ...credentials]).toEqual([]);
});
