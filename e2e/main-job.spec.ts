import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { digestFile, digestTree, MIB, unzip, writeTree } from './support/files.ts';
import { expect, test } from './support/test.ts';

test('a dropped folder comes back identical with two nodes stopped', async ({
  drive,
  page,
  context,
  tryOut,
  scratch,
}) => {
  const folder = writeTree(join(scratch, 'Holiday'), {
    'film.mp4': randomBytes(20 * MIB + 17),
    'notes.txt': 'Pack the tent.\n',
    'photos/day 1/beach.jpg': randomBytes(700_000),
    'photos/day 2/hill.jpg': randomBytes(300_000),
  });
  await expect(page.getByRole('heading', { name: 'Drop files or folders here' })).toBeVisible();
  await expect(drive.providers).toContainText('these 6 providers all live on this computer');
  await expect(drive.providers).toContainText('Your files survive the loss of any 2 providers');

  const shareOrigins = new Set<string>();
  const bodiesToApp: string[] = [];
  context.on('request', (request) => {
    const { origin } = new URL(request.url());
    if (request.headers()['strew-name']?.startsWith('packs/')) shareOrigins.add(origin);
    if (origin === tryOut.origin && request.method() !== 'GET') bodiesToApp.push(request.url());
  });
  const workerStarted = page.waitForEvent('worker');
  await drive.drop(folder);
  await drive.finish();

  const kernels = await (await workerStarted).evaluate(() =>
    performance.getEntriesByType('resource').map(({ name }) => name),
  );
  expect(kernels).toEqual([expect.stringMatching(/\/(relaxed-)?simd_bg.*\.wasm$/)]);
  expect([...shareOrigins].sort()).toEqual(tryOut.nodes.map(({ url }) => url).sort());
  expect(bodiesToApp).toEqual([]);
  await expect(drive.row('Holiday')).toContainText('2 losses');

  await drive.switchNodes([1, 3], false);
  await expect(fetch(`${tryOut.nodes[0]?.url}/health`)).rejects.toThrow();
  await expect(drive.row('Holiday')).toContainText('No more losses');
  const zip = await drive.download('Holiday');
  expect(zip.suggestedFilename()).toBe('Holiday.zip');
  const restored = unzip(await zip.path(), join(scratch, 'restored'));
  expect(digestTree(join(restored, 'Holiday'))).toEqual(digestTree(folder));

  await page.getByRole('link', { name: 'Holiday' }).click();
  expect(await drive.digestOf('film.mp4')).toBe(digestFile(join(folder, 'film.mp4')));
});

test('with three nodes off, the page says what it needs and saves no broken file', async ({
  drive,
  page,
  makeFile,
}) => {
  const file = makeFile('report.pdf', randomBytes(MIB));
  await drive.store(file);
  await drive.switchNodes([2, 4, 5], false);
  let downloads = 0;
  page.on('download', () => downloads++);
  const shortfall = /needs 4 providers, but only 3 can be used.*Node 2, Node 4 and Node 5/;

  await drive.downloadButton('report.pdf').click();
  await expect(drive.transfer).toContainText(shortfall);
  await expect(page.getByText('The vault is read-only')).toBeVisible();
  await expect(drive.row('report.pdf')).toContainText('Too few shares');
  expect(downloads).toBe(0);

  await page.reload();
  await expect(page.getByRole('heading', { name: 'Too few providers answer' })).toBeVisible();
  await expect(page.getByRole('alert')).toContainText(shortfall);
  await drive.switchNodes([4], true);
  expect(await drive.digestOf('report.pdf')).toBe(digestFile(file));
});
