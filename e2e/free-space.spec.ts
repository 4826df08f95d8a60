import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { SCATTERING, scatteredFile } from '../server/testing/scattered-file.ts';
import { DrivePage } from './support/drive-page.ts';
import { expect, test } from './support/test.ts';

test('freeing space says what is lost, and gives it up only when that is confirmed', async ({
  page,
  tryOut,
  makeFile,
}) => {
  const objects = (kind: string): string[] =>
    readdirSync(tryOut.data, { recursive: true, withFileTypes: true })
      .filter((it) => it.isFile() && it.parentPath.includes(kind))
      .map((it) => join(it.parentPath, it.name));
  await tryOut.run('put', makeFile('<b>disk.img', scatteredFile()), ...SCATTERING);
  for (const path of objects('packs')) rmSync(path);
  const older = objects('records');
  await tryOut.withVault((vault) => vault.makeFolder('forgotten'));
  const lostRecords = objects('records').filter((path) => !older.includes(path));
  await tryOut.withVault((vault) => vault.makeFolder('kept'));
  for (const path of lostRecords) rmSync(path);

  const drive = new DrivePage(page);
  await drive.open(tryOut.url);
  await drive.goTo('Health');
  const card = page.getByRole('region', { name: 'Free space' });
  await drive.press('Free space now');
  await expect(card).toContainText('the catalog lacks 1 record');
  await drive.press('Give up what is lost…');
  await expect(drive.dialog).toContainText('that the missing records stored');
  await drive.press('Give up for good');

  // The first confirmation did not name this file, so it is still there.
  await expect(card).toContainText('The list of the parts of "<b>disk.img" is lost');
  await drive.press('Give up what is lost…');
  await page.keyboard.press('Escape');
  await drive.press('Give up what is lost…');
  await expect(drive.dialog).toContainText('This deletes "<b>disk.img"');
  await drive.press('Give up for good');
  await expect(card).toContainText(/Done.*Gave up "<b>disk.img"/);
  await drive.goTo('Files');
  await expect(drive.names).toHaveText(['kept']);
});
