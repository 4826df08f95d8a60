import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expectAccessible } from './support/axe.ts';
import { DrivePage } from './support/drive-page.ts';
import { expect, test } from './support/test.ts';

test('the page says that providers went back, and carries on from what they hold', async ({
  page,
  tryOut,
  scratch,
}) => {
  const backup = join(scratch, 'backup');
  const restore = async (nodes: number[]): Promise<void> => {
    // An open page would now and then refresh, and see a node that is half restored.
    await page.goto('about:blank');
    for (const path of nodes.flatMap((i) => [`node-${i}/records`, `node-${i}/packs`])) {
      await rm(join(tryOut.data, path), { recursive: true });
      await cp(join(backup, path), join(tryOut.data, path), { recursive: true });
    }
    await page.goto(tryOut.url);
  };
  const notice = page.getByRole('status').filter({ hasText: 'no longer at your providers' });
  await tryOut.put('old.txt', 'old');
  await cp(tryOut.data, backup, { recursive: true });
  await tryOut.put('later.txt', 'later');
  const drive = new DrivePage(page);
  await drive.open(tryOut.url);
  await expect(drive.row('later.txt')).toBeVisible();

  await restore([1, 2]);
  await expect(notice).toContainText(/too few hold the latest changes.*"later.txt"/);
  await expect(drive.row('old.txt')).toBeVisible();
  await expect(drive.row('later.txt')).toHaveCount(0);
  await expectAccessible(page);

  await restore([3]);
  await expect(notice).toContainText(/The vault is as they have it now.*"later.txt"/);
  await notice.getByRole('button', { name: /Dismiss/ }).click();
  await expect(notice).toHaveCount(0);
  await expect(drive.row('old.txt')).toBeVisible();
});
