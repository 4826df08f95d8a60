import { randomBytes } from 'node:crypto';
import type { Locator } from '@playwright/test';
import { expectAccessible } from './support/axe.ts';
import { DrivePage } from './support/drive-page.ts';
import { digest, KIB } from './support/files.ts';
import { expectToFitPhone } from './support/phone.ts';
import { expect, test } from './support/test.ts';

const pastOf = ({ page }: DrivePage): Locator => page.getByRole('region', { name: 'The past' });

async function goBack(drive: DrivePage, side: 'before' | 'after', change: string): Promise<void> {
  await drive.goTo('History');
  const item = drive.page.getByRole('listitem').filter({ hasText: change });
  await item.getByRole('link', { name: `Just ${side}` }).press('Enter');
  await expect(pastOf(drive)).toContainText(`Just ${side}: ${change}`);
}

test('a folder comes back from history after the trash is emptied, until history is erased', async ({
  page,
  tryOut,
}) => {
  const bytes = randomBytes(100 * KIB);
  await tryOut.put('Trip/a.bin', bytes);
  await tryOut.put('Trip/b.txt', 'then');
  const drive = new DrivePage(page);
  const toast = page.locator('.toast');
  const freeSpace = page.getByRole('region', { name: 'Free space' });
  await drive.open(tryOut.url);

  await test.step('emptying the trash frees nothing yet', async () => {
    await drive.choose('Trip', 'Move to trash');
    await drive.goTo('Trash');
    await drive.press('Empty the trash');
    await expect(drive.dialog).toContainText('History can undo this for 30 days');
    await drive.press('Delete');
    await expect(toast).toContainText('from the trash');
    await drive.goTo('Health');
    await drive.press('Free space now');
    await expect(freeSpace).toContainText(/Nothing was freed.*History keeps 154 kB .* until/);
  });

  await test.step('a restore from the trash of the past is undone', async () => {
    await goBack(drive, 'before', 'Deleted 2 files from the trash');
    await expect(pastOf(drive).getByRole('heading', { name: 'read-only' })).toBeFocused();
    await drive.press('Restore Trip');
    await drive.press('Undo');
    await expect(toast).toContainText('Undid the restore');
    await drive.goTo('Files');
    await expect(drive.files).toContainText('0 items');
  });

  await test.step('the folder is restored over a newer file', async () => {
    await tryOut.put('Trip/b.txt', 'now');
    await drive.refresh();
    await goBack(drive, 'after', 'Stored "Trip/a.bin"');
    await expect(drive.selected).toHaveText(['a.bin']);
    const download = page.getByRole('button', { name: 'Download', exact: true });
    expect(await drive.digestOf(download)).toBe(digest(bytes));
    await drive.finish();
    await expectAccessible(page);
    await page.goBack();
    const trashings = page.getByRole('listitem').filter({ hasText: 'Moved 2 files in "Trip"' });
    await expect(trashings).toHaveCount(2);
    await trashings.last().getByRole('link', { name: 'Just before' }).click();
    await drive.press('Restore folder…');
    await drive.press('Restore');
    await drive.answerClash('New version');
    await expect(toast).toContainText('Restored');
    expect(digest(await tryOut.get('Trip/a.bin'))).toBe(digest(bytes));
    expect(String(await tryOut.get('Trip/b.txt'))).toBe('then');
  });

  await test.step('a shorter window has to wait, and erasing does not', async () => {
    await drive.goTo('Settings');
    await page.getByLabel('Keep history').selectOption('for 7 days');
    await expect(page.getByRole('main')).toContainText('History is still kept for 30 days');
    await tryOut.withVault(async (vault) => {
      await vault.remove('Trip');
      await vault.trash.empty();
    });
    await drive.goTo('Health');
    await drive.press('Erase history…');
    await drive.press('Erase for good');
    await expect(freeSpace).toContainText(/Done.*Freed [\d.]+ kB/);
    await expect(freeSpace).not.toContainText('History keeps');
    await drive.goTo('History');
    await expect(page.getByText('History reaches back')).toBeVisible();
    await expect(page.getByRole('link', { name: 'Just before' })).toHaveCount(0);
  });
});

test('a chosen time shows the vault as it was, and one file is restored from there', async ({
  page,
  tryOut,
}) => {
  await tryOut.put('plan.txt', 'first');
  const drive = new DrivePage(page);
  await drive.open(tryOut.url);
  await drive.choose('plan.txt', 'History');
  await expect(page.getByRole('list', { name: 'Changes' })).toContainText('Stored "plan.txt"');
  await expectToFitPhone(page);
  await expectAccessible(page);
  await drive.press('Show');
  await expect(pastOf(drive)).toContainText('As it was on');

  await tryOut.withVault((vault) => vault.remove('plan.txt'));
  await tryOut.put('later.txt', 'later');
  await page.reload();
  await expect(drive.names).toHaveText(['plan.txt']);
  await drive.choose('plan.txt', 'Open');
  await expect(drive.dialog.locator('pre')).toHaveText('first');
  await page.keyboard.press('Escape');
  await drive.choose('plan.txt', 'Restore');
  await expect(page.locator('.toast')).toContainText('Restored');
  expect(String(await tryOut.get('plan.txt'))).toBe('first');
});
