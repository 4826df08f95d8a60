import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { DrivePage } from './support/drive-page.ts';
import { digestFile, digestTree, MIB, unzip, writeTree } from './support/files.ts';
import { TryOut } from './support/strew.ts';
import { test as base, expect } from './support/test.ts';

/** `up` is the real command, with its usual six nodes. */
const test = base.extend<{ up: TryOut }>({
  up: async ({ scratch }, use) => {
    const up = await TryOut.start(join(scratch, 'data'), 6);
    await use(up);
    await up.stop();
  },
});

test('a dropped folder comes back identical with two nodes stopped, and not with three', async ({
  page,
  context,
  up,
  scratch,
}) => {
  const drive = new DrivePage(page);
  await drive.open(up.url);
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
  page.on('websocket', (socket) =>
    socket.once('framereceived', () => shareOrigins.add(`http://${new URL(socket.url()).host}`)),
  );
  context.on('request', (request) => {
    const { origin } = new URL(request.url());
    if (origin === up.origin && request.method() !== 'GET') bodiesToApp.push(request.url());
  });
  const workerStarted = page.waitForEvent('worker');
  await drive.drop(folder);
  await drive.finish();

  const kernels = await (await workerStarted).evaluate(() =>
    performance.getEntriesByType('resource').map(({ name }) => name),
  );
  expect(kernels?.[0]).toMatch(/\/(relaxed-)?simd_bg.*\.wasm$/);
  expect([...shareOrigins].sort()).toEqual(up.nodes.map(({ url }) => url).sort());
  expect(bodiesToApp).toEqual([]);
  await expect(drive.row('Holiday').getByTitle('loss of any 2 providers').first()).toHaveText(
    'Safe',
  );

  await drive.switchNodes([1, 3], false);
  await expect(fetch(`${up.nodes[0]?.url}/health`)).rejects.toThrow();
  await expect(drive.row('Holiday')).toContainText('At risk');
  const zip = await drive.download('Holiday');
  expect(zip.suggestedFilename()).toBe('Holiday.zip');
  const restored = unzip(await zip.path(), join(scratch, 'restored'));
  expect(digestTree(join(restored, 'Holiday'))).toEqual(digestTree(folder));

  await drive.finish();

  await test.step('the page says what it needs, and saves no broken file', async () => {
    await page.getByRole('link', { name: 'Holiday' }).click();
    await drive.switchNodes([5], false);
    let downloads = 0;
    page.on('download', () => downloads++);
    const shortfall = /needs 4 providers, but only 3 can be used.*Node 1, Node 3 and Node 5/;

    await drive.downloadButton('film.mp4').click();
    await expect(drive.transfer).toContainText(shortfall);
    await expect(page.getByText('The vault is read-only')).toBeVisible();
    await expect(drive.row('film.mp4')).toContainText('Unreadable');
    expect(downloads).toBe(0);

    await page.reload();
    await expect(page.getByRole('heading', { name: 'Too few providers answer' })).toBeVisible();
    await expect(page.getByRole('alert')).toContainText(shortfall);
    await drive.switchNodes([3], true);
    expect(await drive.digestOf('film.mp4')).toBe(digestFile(join(folder, 'film.mp4')));
  });
});
