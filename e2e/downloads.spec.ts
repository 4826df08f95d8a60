import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NODE_PATHS } from '../web/engine/providers/node-protocol.ts';
import { DrivePage } from './support/drive-page.ts';
import { digestFile, MIB } from './support/files.ts';
import { expect, test } from './support/test.ts';

test('a download streams through the service worker, also after a hard reload', async ({
  drive,
  page,
  context,
  tryOut,
  makeFile,
}) => {
  const file = makeFile('page.html', `<script>throw 1</script>${' '.repeat(256_000)}`);
  await drive.store(file);
  expect(await drive.digestOf('page.html')).toBe(digestFile(file));
  await drive.finish();

  const devTools = await context.newCDPSession(page);
  await Promise.all([
    page.waitForEvent('load'),
    devTools.send('Page.reload', { ignoreCache: true }),
  ]);
  const download = await drive.download('page.html');
  expect(download.url()).toContain(`${tryOut.origin}/save/`);
  expect(digestFile(await download.path())).toBe(digestFile(file));
});

test('a download that is cut short is never saved as a success', async ({
  slow: { drive, links },
  page,
  tryOut,
  makeFile,
}) => {
  await drive.store(makeFile('big.bin', randomBytes(80 * MIB)));
  const startSlowly = async () => {
    links.bytesPerSecond = 15_000_000;
    const download = await drive.download('big.bin');
    links.bytesPerSecond = 100_000;
    return download;
  };

  await test.step('cancelled in the browser, which also stops the read', async () => {
    await (await startSlowly()).cancel();
    await expect(drive.transfer).toContainText('Cancelled');
    await expect(async () => {
      const before = links.bytesMoved;
      await page.waitForTimeout(1000);
      expect(links.bytesMoved - before).toBeLessThan(50_000);
    }).toPass({ timeout: 10_000 });
  });

  await test.step('cancelled on the page', async () => {
    const download = await startSlowly();
    await page.getByRole('button', { name: 'Cancel' }).click();
    expect(await download.failure()).not.toBeNull();
  });

  await test.step('the page is reloaded', async () => {
    const download = await startSlowly();
    page.once('dialog', (warning) => warning.accept());
    await page.reload();
    expect(await download.failure()).not.toBeNull();
  });

  await test.step('the browser stops the service worker', async () => {
    await startSlowly();
    const devTools = await page.context().newCDPSession(page);
    await devTools.send('ServiceWorker.enable');
    await devTools.send('ServiceWorker.stopAllWorkers');
    await expect(drive.transfer).toContainText(/Failed.*broke the download off/);
  });

  await test.step('the providers vanish', async () => {
    const download = await startSlowly();
    links.close();
    await tryOut.stop();
    expect(await download.failure()).not.toBeNull();
    await expect(drive.transfer).toContainText(/Failed.*needs 4 providers/);
  });
});

test('a damaged pack gives the right bytes, and its provider is named', async ({
  drive,
  page,
  tryOut,
  makeFile,
}) => {
  const file = makeFile('thesis.pdf', randomBytes(2 * MIB));
  await drive.store(file);
  const stored = readdirSync(tryOut.data, { recursive: true, withFileTypes: true });
  const packs = stored.filter((it) => it.isFile() && /node-0*2\b.*packs/.test(it.parentPath));
  expect(packs).toHaveLength(1);
  for (const path of packs.map(({ parentPath, name }) => join(parentPath, name))) {
    const bytes = readFileSync(path);
    bytes.writeUInt8(bytes.readUInt8(100_000) ^ 1, 100_000);
    writeFileSync(path, bytes);
  }
  await drive.setReadMode('plain');
  expect(await drive.digestOf('thesis.pdf')).toBe(digestFile(file));
  await expect(page.getByText('Damaged or missing data at Node 2')).toBeVisible();
});

test('each read mode asks the providers that it should', async ({
  drive,
  page,
  tryOut,
  makeFile,
}) => {
  const file = makeFile('data.bin', randomBytes(2 * MIB));
  await drive.store(file);
  const asked = new Set<number>();
  page.on('request', (request) => {
    // Only reads: the page also lists the packs of every node, whenever it refreshes.
    if (!request.url().endsWith(NODE_PATHS.read) || !request.postData()?.includes('packs/')) return;
    asked.add(tryOut.nodes.findIndex(({ url }) => request.url().startsWith(`${url}/`)) + 1);
  });
  await drive.goTo('Settings');
  await expect(page.getByLabel('Read from')).toHaveValue('hedged');
  const modes = { plain: [1, 2, 3, 4], degraded: [3, 4, 5, 6], greedy: [1, 2, 3, 4, 5, 6] };
  for (const [mode, nodes] of Object.entries(modes)) {
    asked.clear();
    await drive.refresh();
    await drive.setReadMode(mode);
    expect(await drive.digestOf('data.bin')).toBe(digestFile(file));
    expect([...asked].sort(), mode).toEqual(nodes);
  }
  await drive.finish();
  await page.reload();
  await drive.goTo('Settings');
  await expect(page.getByLabel('Read from')).toHaveValue('greedy');
});

test('without service workers or IndexedDB, small files work and large ones say why not', async ({
  page,
  tryOut,
  makeFile,
}) => {
  await page.addInitScript(() => {
    Reflect.deleteProperty(Navigator.prototype, 'serviceWorker');
    IDBFactory.prototype.open = () => {
      throw new DOMException('Refused.', 'SecurityError');
    };
  });
  // Its zeros deduplicate, so next to nothing is sent.
  const large = makeFile('large.bin', '');
  truncateSync(large, 251_000_000);
  await tryOut.run('put', large, '--scheme', 'caont-rs');
  const drive = new DrivePage(page);
  await drive.open(tryOut.url);
  const file = makeFile('small.bin', randomBytes(MIB));
  await drive.store(file);
  const download = await drive.download('small.bin');
  expect(download.url()).toMatch(/^blob:/);
  expect(digestFile(await download.path())).toBe(digestFile(file));
  await drive.downloadButton('large.bin').click();
  await expect(drive.transfer).toContainText(/no service workers.*up to 250 MB/);
});
