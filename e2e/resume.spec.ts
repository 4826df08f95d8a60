import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { DrivePage } from './support/drive-page.ts';
import { digestFile, MIB } from './support/files.ts';
import { expect, test } from './support/test.ts';

/** Three nodes make stripes of 8 MiB. */
test.use({ nodeCount: 3 });

function packsIn(data: string): number {
  const paths = readdirSync(data, { recursive: true, encoding: 'utf8' });
  return paths.filter((path) => /packs.*[0-9a-f]{60}$/.test(path)).length;
}

test('an upload is paused, outlasts a reload, and resumes with only the rest', async ({
  slow: { drive, links },
  page,
  tryOut,
  makeFile,
}) => {
  const file = makeFile('big.bin', randomBytes(80 * MIB));
  // The nodes never get all ten stripes. Eight may go in any order, but a ninth follows the first.
  links.largeBytesLeft = 8.5 * 1.5 * 8 * MIB;
  const files = [makeFile('a-note.txt', 'It is stored before the reload.'), file];
  await drive.pick(files);
  const doneBytes = async (): Promise<number> =>
    JSON.parse(await tryOut.run('pending', '--json')).uploads[0]?.doneBytes ?? 0;
  await expect.poll(doneBytes).toBeGreaterThan(0);
  await page.getByRole('button', { name: 'Pause' }).click();
  await expect(drive.transfer).toHaveAttribute('data-phase', 'paused');
  const kept = await doneBytes();

  page.once('dialog', (dialog) => dialog.accept());
  await page.reload();
  const unfinished = page.getByRole('region', { name: 'Unfinished uploads' });
  await expect(unfinished).toContainText(/big\.bin[\d.]+ MB of 83\.9 MB/);
  await unfinished.getByLabel('Choose files').setInputFiles(makeFile('other.bin', 'x'));
  await expect(unfinished).toContainText('Choose “a-note.txt”');
  links.largeBytesLeft = Infinity;
  links.bytesMoved = 0;
  // As any other upload: it must not ask about the file that it has stored itself.
  await expect(drive.row('a-note.txt')).toBeVisible();
  await drive.store(files);
  await expect(drive.row('a-note.txt')).not.toContainText('versions');
  expect(links.bytesMoved).toBeLessThan(1.55 * (80 * MIB - kept));
  await expect(unfinished).toHaveCount(0);
  expect(await drive.digestOf('big.bin')).toBe(digestFile(file));
});

test('two tabs add a file each while a third frees space, and both files stay', {
  tag: '@soak',
}, async ({ drive, page, context, tryOut, makeFile }) => {
  await drive.store(makeFile('old.bin', randomBytes(MIB)));
  await tryOut.run('rm', 'old.bin');
  const [other, third] = [
    new DrivePage(await context.newPage()),
    new DrivePage(await context.newPage()),
  ];
  await Promise.all([other.open(tryOut.url), third.open(tryOut.url)]);
  await third.page.getByRole('link', { name: /Health/ }).click();
  const card = third.page.getByRole('region', { name: 'Free space' });
  const [left, right] = [
    makeFile('left.bin', randomBytes(MIB)),
    makeFile('right.bin', randomBytes(MIB)),
  ];
  await Promise.all([drive.store(left), other.store(right), card.getByRole('button').click()]);
  await expect(card).toContainText(/Freed [\d.]+ MB at the providers/);
  await card.getByRole('button', { name: 'Free space now' }).click();
  await expect.poll(() => packsIn(tryOut.data)).toBe(6);
  await page.reload();
  expect(await drive.digestOf('left.bin')).toBe(digestFile(left));
  expect(await drive.digestOf('right.bin')).toBe(digestFile(right));
});
