import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Download } from '@playwright/test';
import { NODE_PATHS } from '../web/engine/providers/node-protocol.ts';
import { DrivePage } from './support/drive-page.ts';
import { digest, digestFile, isShortPack, MIB, TWO_STRIPES } from './support/files.ts';
import { expect, test } from './support/test.ts';

/** Well below the time after which the engine gives up on a silent provider by itself. */
const SOON = { timeout: 15_000 };

test('a download gives the right bytes in each read mode, and past a damaged pack', async ({
  drive,
  page,
  context,
  tryOut,
  makeFile,
}) => {
  const file = makeFile(
    'page.html',
    `<script>throw 1</script>${randomBytes(MIB).toString('base64')}`,
  );
  await drive.store(file);

  await test.step('each read mode asks the providers that it should', async () => {
    const asked = new Set<number>();
    page.on('request', (request) => {
      // Only reads: the page also lists the packs of every node, whenever it refreshes.
      if (!request.url().endsWith(NODE_PATHS.read) || !request.postData()?.includes('packs/'))
        return;
      asked.add(tryOut.nodes.findIndex(({ url }) => request.url().startsWith(`${url}/`)) + 1);
    });
    await drive.goTo('Settings');
    await expect(page.getByLabel('Read from')).toHaveValue('hedged');
    // Greedy is last, since the request that it does not wait for may be reported late.
    const modes = { degraded: [2, 3], plain: [1, 2], greedy: [1, 2, 3] };
    for (const [mode, nodes] of Object.entries(modes)) {
      asked.clear();
      await drive.refresh();
      await drive.setReadMode(mode);
      expect(await drive.digestOf('page.html')).toBe(digestFile(file));
      await expect.poll(() => [...asked].sort(), mode).toEqual(nodes);
    }
    await drive.finish();
  });

  await test.step('a hard reload keeps the mode, and the service worker', async () => {
    const devTools = await context.newCDPSession(page);
    await Promise.all([
      page.waitForEvent('load'),
      devTools.send('Page.reload', { ignoreCache: true }),
    ]);
    const download = await drive.download('page.html');
    expect(download.url()).toContain(`${tryOut.origin}/save/`);
    expect(digestFile(await download.path())).toBe(digestFile(file));
    await drive.goTo('Settings');
    await expect(page.getByLabel('Read from')).toHaveValue('greedy');
  });

  await test.step('the provider of a damaged pack is named', async () => {
    const stored = readdirSync(tryOut.data, { recursive: true, withFileTypes: true });
    const packs = stored.filter((it) => it.isFile() && /node-0*2\b.*packs/.test(it.parentPath));
    expect(packs).toHaveLength(1);
    for (const path of packs.map(({ parentPath, name }) => join(parentPath, name))) {
      const bytes = readFileSync(path);
      bytes.writeUInt8(bytes.readUInt8(100_000) ^ 1, 100_000);
      writeFileSync(path, bytes);
    }
    await drive.setReadMode('plain');
    expect(await drive.digestOf('page.html')).toBe(digestFile(file));
    await expect(page.getByText('Damaged or missing data at Node 2')).toBeVisible();
  });
});

test('a download that is cut short is never saved as a success', async ({
  slow: { drive, links },
  page,
  tryOut,
}) => {
  const content = randomBytes(TWO_STRIPES);
  await tryOut.put('big.bin', content);
  await drive.refresh();
  const startAndStall = async (): Promise<Download> => {
    links.swallows = isShortPack;
    const download = await drive.download('big.bin');
    await expect.poll(() => links.stalled).toBeGreaterThan(0);
    return download;
  };

  await test.step('cancelled in the browser, which also stops the read', async () => {
    await (await startAndStall()).cancel();
    await expect(drive.transfer).toContainText('Cancelled');
    await expect.poll(() => links.stalled, SOON).toBe(0);
  });

  await test.step('a pause stops the read too, but that download arrives', async () => {
    const download = await startAndStall();
    await drive.press('Pause');
    await expect.poll(() => links.stalled, SOON).toBe(0);
    links.swallows = () => false;
    await drive.press('Resume');
    expect(digestFile(await download.path())).toBe(digest(content));
  });

  await test.step('cancelled on the page', async () => {
    const download = await startAndStall();
    await page.getByRole('button', { name: 'Cancel' }).click();
    expect(await download.failure()).not.toBeNull();
  });

  await test.step('the page is reloaded', async () => {
    const download = await startAndStall();
    page.once('dialog', (warning) => warning.accept());
    await page.reload();
    expect(await download.failure()).not.toBeNull();
  });

  await test.step('the browser stops the service worker', async () => {
    await startAndStall();
    const devTools = await page.context().newCDPSession(page);
    await devTools.send('ServiceWorker.enable');
    await devTools.send('ServiceWorker.stopAllWorkers');
    await expect(drive.transfer).toContainText(/Failed.*broke the download off/);
  });

  await test.step('the providers vanish', async () => {
    const download = await startAndStall();
    links.close();
    await tryOut.stop();
    expect(await download.failure()).not.toBeNull();
    await expect(drive.transfer).toContainText(/Failed.*needs 2 providers/);
  });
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
  await tryOut.put('large.bin', new Uint8Array(251_000_000), { scheme: 'caont-rs' });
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
