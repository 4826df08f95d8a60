import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readdir, readFile, rename, stat, writeFile } from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ProviderError } from '../../web/engine/errors.ts';
import { formatProvidersFile, parseProvidersFile } from '../../web/engine/providers/config.ts';
import { NodeProvider } from '../../web/engine/providers/node.ts';
import { connect } from '../platform/local-providers.ts';
import { scratchAppFolder } from '../testing/app-folder.ts';
import { randomObject, randomPack, storedFiles, withFlippedBit } from '../testing/objects.ts';
import { scratchFolder } from '../testing/scratch.ts';
import { startHost } from './serve.ts';

const VAULT = 'a'.repeat(32);
const WHOLE = { offset: 0, length: 2 ** 24 };

async function start({ hasKit = true, ca = undefined, ...options } = {}) {
  const top = await scratchFolder();
  const [data, path] = [join(top, 'host'), join(top, 'kit.json')];
  const folders = ['one', 'two'].map((name) => ({ type: 'folder', path: join(top, name) }));
  for (const folder of folders) await mkdir(folder.path);
  if (hasKit) await writeFile(path, formatProvidersFile({ vault: VAULT, providers: folders }));
  const host = await startHost({
    data,
    kit: { path, load: async (it) => parseProvidersFile(await readFile(it)) },
    host: '127.0.0.1',
    port: 0,
    appFolder: await scratchAppFolder(),
    connector: { connect },
    channels: {},
    ...options,
  });
  onTestFinished(host.close);
  const link = new URLSearchParams(new URL(host.setUpLink).hash.slice(1));
  const [token, setUp] = [link.get('host'), link.get('set-up')];
  // Not `fetch`, which lets nobody set Host.
  const ask = async (method, route, { as = token, body = undefined, ...headers } = {}) => {
    const type = body && { 'content-type': 'application/json' };
    const request = (ca ? https : http).request(`${host.address}/${route}`, {
      method,
      ca,
      servername: ca && 'drive.example.org',
      agent: false,
      headers: { authorization: `Bearer ${as}`, ...type, ...headers },
    });
    const [response] = await once(request.end(body && JSON.stringify(body)), 'response');
    const reply = await text(response);
    const isJson = response.headers['content-type']?.includes('json');
    return { status: response.statusCode, ...(isJson && JSON.parse(reply)) };
  };
  const lent = async (index = 0, as = token) => {
    const { loans } = await ask('GET', 'api/host/kit');
    return new NodeProvider({ url: `${host.address}/api/bridge/${loans[index].id}`, token: as });
  };
  return { ...host, top, data, path, folders, token, setUp, ask, lent };
}

test('lends a folder through the node protocol, and checks what is put', async () => {
  const { lent, folders } = await start();
  const provider = await lent(1);
  const { name, bytes } = await randomPack([1_500_000, 70]);
  await expect(provider.put(name, withFlippedBit(bytes, 9000))).rejects.toMatchObject({
    fault: 'corrupt',
  });
  await provider.put(name, bytes);
  expect(Buffer.from(await connect(folders[1]).get(name, WHOLE)).equals(bytes)).toBe(true);
  expect(await provider.get(name, { offset: 5, length: 9 })).toEqual(bytes.subarray(5, 14));
  expect(await provider.get(name, { offset: 2e6, length: 9 })).toHaveLength(0);
  expect(await provider.list('packs', undefined)).toEqual({ names: [name], more: false });
  expect(await provider.check(name)).toBe(true);
  expect(await storedFiles(folders[0].path)).toEqual([]);
  await provider.delete(name);
  await expect(provider.get(name, WHOLE)).rejects.toMatchObject({ fault: 'absent' });
  await rename(folders[1].path, `${folders[1].path}-unmounted`);
  await expect(provider.get(name, WHOLE)).rejects.toMatchObject({ refusal: 'folder-missing' });
});

test.each(['absent', 'corrupt', 'transient', 'permanent'])('a fault stays %s', async (fault) => {
  const get = () => Promise.reject(new ProviderError(fault, 'its own cause'));
  const { lent } = await start({ connector: { connect: () => ({ get }) } });
  const { name } = await randomObject('roots', 9);
  await expect((await lent()).get(name, WHOLE)).rejects.toMatchObject({ fault });
});

test('passes a slow read on as it comes, and never ends a broken one in good order', async () => {
  const { name, bytes } = await randomObject('records', 3000);
  let goOn: (isSound: boolean) => void;
  const get = async (_name, _range, { into, onProgress }) => {
    const late = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 10_000);
    into.set(bytes);
    onProgress(1000);
    late.mockRestore();
    if (await new Promise((resolve) => (goOn = resolve))) return into.subarray(0, bytes.length);
    throw new ProviderError('absent', 'gone halfway');
  };
  const provider = await (await start({ connector: { connect: () => ({ get }) } })).lent();
  const read = (isSound) => provider.get(name, WHOLE, { onProgress: () => goOn(isSound) });
  expect(await read(true)).toEqual(bytes);
  await expect(read(false)).rejects.toMatchObject({ fault: 'transient' });
});

test('each token opens its own part, and the bridge only the kit’s providers', async () => {
  const { ask, lent, address, data, top, token, setUp } = await start();
  const metrics = (await readFile(join(data, 'metrics-token'), 'utf8')).trim();
  const provider = { type: 'folder', path: join(top, 'outside') };
  const statuses = (method, route, body?) =>
    Promise.all(
      ['', token, setUp, metrics].map(
        async (as) => (await ask(method, route, { as, body })).status,
      ),
    );
  expect(await statuses('GET', 'api/host/kit')).toEqual([401, 200, 401, 401]);
  expect(await statuses('GET', 'api/host/status')).toEqual([401, 200, 401, 401]);
  expect(await statuses('GET', 'metrics')).toEqual([401, 401, 401, 200]);
  expect(await statuses('POST', 'api/set-up/probe', { provider, others: [] })).toEqual([
    403, 403, 200, 403,
  ]);
  await expect((await lent(0, metrics)).list('roots')).rejects.toMatchObject({ status: 401 });

  const { id } = await ask('POST', 'api/set-up/loans', { as: setUp, body: { provider } });
  const list = (path, as) =>
    new NodeProvider({ url: `${address}/api/${path}/${id}`, token: as }).list('roots');
  expect(await list('set-up/bridge', setUp)).toEqual({ names: [], more: false });
  await expect(list('set-up/bridge', token)).rejects.toMatchObject({ status: 401 });
  await expect(list('bridge', token)).rejects.toMatchObject({ refusal: 'no-such-route' });
  for (const file of ['token', 'set-up-token', 'metrics-token', 'links']) {
    expect((await stat(join(data, file))).mode & 0o777).toBe(0o600);
  }
});

test('answers only under its own names, and only its own pages', async () => {
  const { ask, address } = await start();
  const status = async (headers, route = 'api/host/kit') =>
    (await ask('GET', route, headers)).status;
  expect(await status({ origin: address })).toBe(200);
  expect(await status({ host: 'localhost:9', origin: 'http://localhost:9' })).toBe(200);
  for (const host of ['drive.example.org', '127.0.0.1.example.org', '127.example.org', '[']) {
    expect([await status({ host }), await status({ host }, '')], host).toEqual([403, 403]);
  }
  for (const origin of ['https://drive.example.org', 'http://127.0.0.1:9', 'null']) {
    expect(await status({ origin }), origin).toBe(403);
  }
});

test('behind a declared proxy it serves the vault, but lets nobody there change the kit', async () => {
  const { ask, publicLink, token, setUp } = await start({
    proxy: 'https://drive.example.org/strew',
  });
  expect(publicLink).toBe(`https://drive.example.org/strew/#host=${token}`);
  const origin = 'https://drive.example.org';
  const proxied = [{ host: 'drive.example.org' }, { origin }, { 'x-forwarded-for': '127.0.0.1' }];
  for (const headers of proxied) {
    expect((await ask('GET', 'api/host/kit', headers)).status).toBe(200);
    expect((await ask('DELETE', 'api/set-up/passphrase', { as: setUp, ...headers })).status).toBe(
      403,
    );
  }
  expect((await ask('DELETE', 'api/set-up/passphrase', { as: setUp })).status).toBe(200);
});

test('with TLS it answers under the names of its certificate', async () => {
  const folder = await scratchFolder();
  const tls = { cert: join(folder, 'cert.pem'), key: join(folder, 'key.pem') };
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=a';
  const rest = ['-addext', 'subjectAltName=DNS:drive.example.org', '-out', tls.cert, '-keyout'];
  execFileSync('openssl', [...request.split(' '), ...rest, tls.key], { stdio: 'ignore' });
  const { ask } = await start({ tls, ca: await readFile(tls.cert) });
  const status = async (host, origin) =>
    (await ask('GET', 'api/host/kit', { host, origin })).status;
  expect(await status('drive.example.org', 'https://drive.example.org')).toBe(200);
  expect(await status('drive.example.org', 'http://drive.example.org')).toBe(403);
  expect(await status('other.example.org', 'https://other.example.org')).toBe(403);
});

test('refuses to start in the clear beyond loopback, or twice on one folder', async () => {
  await expect(start({ host: '0.0.0.0' })).rejects.toThrow('in the clear');
  await expect(start({ proxy: 'http://drive.example.org' })).rejects.toThrow('https:// address');
  await expect(start({ data: (await start()).data })).rejects.toThrow('already running');
});

test('takes a first kit and newer ones, and never loses one', async () => {
  const { ask, setUp, folders, path, data } = await start({ hasKit: false });
  const put = (file, seen?) =>
    ask('PUT', 'api/set-up/kit', { as: setUp, body: { kit: formatProvidersFile(file), seen } });
  expect(await ask('GET', 'api/host/kit')).toEqual({ status: 200, loans: [] });
  const first = await put({ vault: VAULT, providers: folders });
  expect((await stat(path)).mode & 0o777).toBe(0o600);
  const other = await put({ vault: 'b'.repeat(32), providers: folders }, first.kit);
  expect(other).toEqual({ status: 409, message: 'This host serves another vault already.' });
  const second = await put({ vault: VAULT, providers: folders.slice(1) }, first.kit);
  expect(second.loans).toEqual(first.loans.slice(1));
  const stale = await put({ vault: VAULT, providers: folders.slice(0, 1) }, first.kit);
  expect(stale).toMatchObject({ status: 409, message: expect.stringContaining('has changed') });
  expect(await readFile(path, 'utf8')).toBe(second.kit);
  const [earlier] = await readdir(join(data, 'earlier-kits'));
  expect(await readFile(join(data, 'earlier-kits', earlier), 'utf8')).toBe(first.kit);
});
