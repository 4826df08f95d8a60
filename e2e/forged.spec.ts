import { readFile } from 'node:fs/promises';
import { MemoryCache } from '../server/platform/memory-cache.ts';
import { createNodePlatform } from '../server/platform/node-platform.ts';
import { openVault, parseProvidersFile } from '../web/engine/index.ts';
import { catalogOf, FORGERIES } from '../web/testing/forger.ts';
import { expectAccessible } from './support/axe.ts';
import { DrivePage } from './support/drive-page.ts';
import { digest } from './support/files.ts';
import type { TryOut } from './support/strew.ts';
import { expect, test } from './support/test.ts';

/** As a device that has the key, and may delete nothing. */
async function forge(tryOut: TryOut, forgery: keyof typeof FORGERIES): Promise<void> {
  const cache = new MemoryCache();
  const platform = await createNodePlatform(async () => cache);
  const vault = await openVault(platform, parseProvidersFile(await readFile(tryOut.kit)));
  const catalog = catalogOf(cache);
  for (const provider of catalog.providerSet.providers) provider.delete = async () => {};
  await FORGERIES[forgery](catalog);
  await vault.settled();
  await vault.close();
}

test('a record in a newer format is refused, and the steps that the page gives lead out', async ({
  page,
  tryOut,
}) => {
  await tryOut.put('note.txt', 'kept');
  const drive = new DrivePage(page);
  await drive.open(tryOut.url);
  await forge(tryOut, 'claims a later format');
  await drive.refresh();
  await expect(page.getByRole('main')).toContainText('The vault needs a newer Strew');

  await page.reload();
  await expect(page.getByRole('heading', { name: 'The vault needs a newer Strew' })).toBeVisible();
  await page.getByText('No device of mine has a newer Strew').click();
  await expect(page.getByText('strew discard --after ID')).toBeVisible();
  await expectAccessible(page);
  const lastGood = /^(\w+) .*Stored "note.txt"/m.exec(await tryOut.run('history'))?.[1];
  await tryOut.run('discard', '--after', String(lastGood), '--for-good');
  await drive.press('Try again');
  expect(await drive.digestOf('note.txt')).toBe(digest('kept'));
});

test('history shows what a false snapshot hides, and gives the command that undoes it', async ({
  page,
  tryOut,
}) => {
  await tryOut.put('note.txt', 'kept');
  await forge(tryOut, 'makes a snapshot without the files');
  const drive = new DrivePage(page);
  await drive.open(tryOut.url);
  await expect(drive.files).toContainText('0 items');
  await drive.goTo('History');
  await expect(page.getByRole('main')).toContainText('may be hiding some');
  await expectAccessible(page);
  const lastGood = page.getByRole('listitem').filter({ hasText: 'Stored "note.txt"' });
  await lastGood.getByRole('link', { name: 'Just after' }).click();
  await expect(drive.names).toHaveText(['note.txt']);
  const command = /strew (.+) --providers/.exec(await page.locator('.past code').innerText());
  await tryOut.run(...String(command?.[1]).split(' '), '--for-good');
  await drive.refresh();
  await drive.goTo('Files');
  expect(await drive.digestOf('note.txt')).toBe(digest('kept'));
});
