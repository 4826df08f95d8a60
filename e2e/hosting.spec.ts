import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expectAccessible } from './support/axe.ts';
import { DrivePage } from './support/drive-page.ts';
import { OTHER_HOST } from './support/hosts.ts';
import { runStrew } from './support/strew.ts';
import { test as base, expect } from './support/test.ts';

const APP = fileURLToPath(new URL('../dist/app', import.meta.url));
const SUB_PATH = '/apps/strew/';
/** As on the plainest hosts, WebAssembly is not among them. */
const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

/** `site` is the built app on an HTTPS host that sends no header but a type. */
const test = base.extend<{ site: string }>({
  site: async ({ scratch }, use) => {
    const pem = join(scratch, 'host.pem');
    const request = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256'.split(' ');
    const files = ['-keyout', `${pem}.key`, '-out', pem];
    execFileSync('openssl', [...request, '-subj', `/CN=${OTHER_HOST}`, ...files], {
      stdio: 'pipe',
    });
    const tls = { cert: readFileSync(pem), key: readFileSync(`${pem}.key`) };
    const server = createServer(tls, async ({ url = '' }, response) => {
      if (url === '/') return response.end(`<!doctype html><iframe src="${SUB_PATH}"></iframe>`);
      const path = join(APP, url.slice(SUB_PATH.length) || 'index.html');
      const body = url.startsWith(SUB_PATH) && (await readFile(path).catch(() => undefined));
      const type = TYPES[extname(path)] ?? 'application/octet-stream';
      return response.writeHead(body ? 200 : 404, { 'content-type': type }).end(body || '');
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    await use(`https://${OTHER_HOST}:${(server.address() as AddressInfo).port}${SUB_PATH}`);
    server.close().closeAllConnections();
  },
});

test('a passphrase vault works from static files below a sub-path', async ({
  page,
  site,
  scratch,
  spareNode,
  makeFile,
}) => {
  const nodes = [await spareNode(), await spareNode(), await spareNode()];
  const kit = makeFile('kit.json', JSON.stringify({ providers: nodes.map((it) => it.config) }));
  const where = ['--providers', kit, '--cache', join(scratch, 'cache')];
  await runStrew(['init', '--k', '2', '--r', '1', ...where], { STREW_PASSPHRASE: 'gr\u00fcn tea' });
  const missing: string[] = [];
  page.on('response', (response) => {
    if (response.url().startsWith('https:') && !response.ok()) missing.push(response.url());
  });
  const drive = new DrivePage(page);
  await drive.openKit(site, kit);
  await drive.unlock('black tea');
  await expect(page.getByRole('alert')).toHaveText('The passphrase is wrong.');
  await expectAccessible(page);
  await drive.unlock('gru\u0308n tea');
  await drive.store(makeFile('diary.txt', 'Dear diary'));
  const download = await drive.download('diary.txt');
  expect(download.url()).toContain(`${SUB_PATH}save/`);
  expect(readFileSync(await download.path(), 'utf8')).toBe('Dear diary');
  await drive.openPicker();
  expect(missing).toEqual([]);

  await test.step('the sealed kit follows a passphrase that was changed elsewhere', async () => {
    const passphrases = { STREW_PASSPHRASE: 'gr\u00fcn tea', STREW_NEW_PASSPHRASE: 'oolong' };
    await runStrew(['passphrase', ...where], passphrases);
    await page.reload();
    await drive.unlock(passphrases.STREW_PASSPHRASE);
    await expect(page.getByRole('main')).toContainText('That was the earlier one');
    await drive.unlock('oolong');
    await page.getByRole('button', { name: 'Lock vault' }).click();
    await drive.unlock('oolong');
    await expect(drive.downloadButton('diary.txt')).toBeVisible();
  });
});

test('the policy travels with the files, and a frame is declined', async ({ browser, site }) => {
  // Not the usual page, which fails a test on a breach of the policy.
  const page = await browser.newPage();
  await page.goto(site);
  await expect(page.getByRole('heading', { name: 'Open your vault' })).toBeVisible();
  const outcome = await page.evaluate(() => {
    const script = document.createElement('script');
    script.textContent = 'document.title = "ran"';
    document.head.append(script);
    return document.title;
  });
  expect(outcome).toBe('Strew');
  await page.goto(new URL('/', site).href);
  await expect(page.frameLocator('iframe').getByRole('heading')).toHaveText(
    'Strew does not run inside another page',
  );
  await page.close();
});
