import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { acceptPairing } from '../../web/engine/index.ts';
import { MemoryCache } from '../platform/memory-cache.ts';
import { createNodePlatform } from '../platform/node-platform.ts';
import { eventually } from '../testing/cli/strew.ts';
import { vaultOnFolders } from '../testing/cli/vaults.ts';
import { scratchServer } from '../testing/scratch.ts';

test('a lost disk shows in the webhook, the command, the metrics and the status', async () => {
  const strew = await vaultOnFolders();
  await writeFile(strew.path('note'), 'a note');
  await strew.ok('put', 'note');
  expect((await strew.ok('status')).stdout).toBe(
    'Your files survive the loss of any 2 providers. No verify is on record.\n',
  );
  const posts = [];
  let attempts = 0;
  const hook = await scratchServer(async (request, response) => {
    const body = await json(request);
    // An alert must outlast a receiver that is down.
    response.statusCode = ++attempts === 1 ? 503 : 200;
    if (attempts > 1) posts.push(body);
    response.end();
  });
  const command = 'echo "$STREW_EVENT $(cat)" >> alerts';
  const alerting = ['--webhook', `${hook.url}/secret-path`, '--alert-command', command];
  const host = strew.start('serve', '--port', '0', '--interval', '1', '--no-links', ...alerting);
  const address = await host.firstLine();
  const read = async (...path) => (await readFile(strew.path(...path), 'utf8')).trim();
  const headers = { authorization: `Bearer ${await read('strew-host', 'metrics-token')}` };
  const scrape = async () => (await fetch(`${address}/metrics`, { headers })).text();
  await eventually(async () => expect(await scrape()).toContain('strew_last_full_check'));
  expect(await scrape()).toContain('\nstrew_survives 2\n');

  await rename(strew.path('disk-2'), strew.path('unplugged'));
  await eventually(() => expect(posts.map(({ survives }) => survives)).toContain(1));
  const alert = posts.find(({ survives }) => survives === 1);
  expect(alert).toMatchObject({ event: 'alert', text: expect.stringContaining('disk-2') });
  expect(await scrape()).toContain('strew_alert{kind="protection"} 1');
  const status = await strew.run('status');
  expect(status).toMatchObject({ code: 1, stderr: '' });
  expect(status.stdout).toMatch(/^Protection has dropped\. .*any one provider.*disk-2.*\n$/);
  await eventually(async () => expect(await read('alerts')).toContain(`alert ${alert.text}`));

  await rename(strew.path('unplugged'), strew.path('disk-2'));
  await eventually(() => expect(posts.at(-1).event).toBe('resolved'));
  expect(await strew.json('status')).toMatchObject({ ok: true, survives: 2, alerts: [] });
  const { code, stdout, stderr } = await host.stop('SIGTERM');
  expect(code).toBe(0);
  expect(stderr).toContain('The alert’s webhook failed: it answered HTTP 503.');
  for (const secret of [await read('strew-host', 'token'), 'secret-path']) {
    expect(stdout + stderr).not.toContain(secret);
  }
});

test('an empty mount point gets advice, and a new provider no warning', async () => {
  const strew = await vaultOnFolders();
  await mkdir(strew.path('new'));
  expect((await strew.ok('add-provider', 'new', '--kit', 'providers.json')).stderr).toBe('');
  await rename(strew.path('disk-2'), strew.path('unplugged'));
  await mkdir(strew.path('disk-2'));
  expect((await strew.run('status')).stdout).toMatch(/disk-2: root missing.*mount it.*--refill/);
  expect((await strew.ok('ls')).stderr).toMatch(/disk-2: its root is missing.*not mounted/);
});

test('pair takes the address and the token of the host of its own vault only', async () => {
  const [strew, other] = [await vaultOnFolders(), await vaultOnFolders()];
  const app = 'https://drive.example.org/';
  const host = strew.start('serve', '--port', '0', '--no-maintenance', '--proxy', app);
  await host.firstLine();
  const token = (await readFile(strew.path('strew-host', 'token'), 'utf8')).trim();
  const platform = await createNodePlatform(async () => new MemoryCache());
  const pair = async (at, ...args) => {
    const { stdout, stderr } = await at.ok('pair', '--data', strew.path('strew-host'), ...args);
    const [url, code] = stdout.split('\n');
    const { hostToken } = await acceptPairing(platform, url, code);
    return [url.split('#')[0], hostToken, stderr.includes('will not open')];
  };
  expect(await pair(strew)).toEqual([app, token, false]);
  const elsewhere = 'https://other.example.org/';
  expect(await pair(strew, '--app', elsewhere)).toEqual([elsewhere, undefined, true]);
  expect(await pair(other, '--app', app)).toEqual([app, undefined, true]);
  await host.stop('SIGTERM');
});

test('an alert can be tested, and bad settings are named before it serves', async () => {
  const strew = await vaultOnFolders();
  await strew.ok('serve', '--test-alert', '--alert-command', 'cat > got');
  expect(await readFile(strew.path('got'), 'utf8')).toContain('a test');
  for (const [args, cause] of [
    [['--test-alert', '--alert-command', 'exit 3'], 'exit code 3'],
    [['--webhook', 'hooks.example.org'], 'http:// or https://'],
    [['--passphrase-file', 'absent'], 'Cannot read the passphrase file'],
    [['--tls-cert', 'cert.pem'], 'both --tls-cert and --tls-key'],
  ]) {
    expect(await strew.fails('serve', ...args)).toContain(cause);
  }
});
