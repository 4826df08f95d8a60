import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { type ProviderConfig, parseProvidersFile } from '../../web/engine/providers/config.ts';
import { NodeProvider } from '../../web/engine/providers/node.ts';
import type { NodeConfig } from '../node/local-node.ts';
import { scratchAppFolder } from '../testing/app-folder.ts';
import { randomObject } from '../testing/objects.ts';
import { scratchFolder, scratchServer } from '../testing/scratch.ts';
import { putSpans, randomSpans } from '../testing/shared-packs.ts';
import { startTryOut, type TryOutOptions } from './try-out.ts';

async function start(options: Partial<TryOutOptions> = {}) {
  const data = options.data ?? join(await scratchFolder(), 'data');
  const appFolder = await scratchAppFolder();
  const tryOut = await startTryOut({
    data,
    port: 0,
    appFolder,
    prepareVault: async () => {},
    ...options,
  });
  onTestFinished(tryOut.close);
  const { origin, hash } = new URL(tryOut.url);
  const secret = hash.replace('#secret=', '');
  const file = parseProvidersFile(await readFile(join(data, 'providers.json')));
  return { ...tryOut, data, origin, secret, providers: file.providers as NodeConfig[] };
}

type Access = { origin: string; secret: string };

function getState({ origin, secret }: Access): Promise<Response> {
  return fetch(`${origin}/api/try-out`, { headers: { authorization: `Bearer ${secret}` } });
}

function switchNode({ origin, secret }: Access, index: number, running: unknown) {
  return fetch(`${origin}/api/try-out/nodes/${index}`, {
    method: 'PUT',
    headers: { authorization: `Bearer ${secret}`, 'content-type': 'application/json' },
    body: JSON.stringify({ running }),
  });
}

function listRoots(config: ProviderConfig | undefined) {
  return new NodeProvider(config as NodeConfig).list('roots', undefined);
}

async function storeRoots(providers: ProviderConfig[]): Promise<void> {
  const { name, bytes } = await randomObject('roots', 10);
  for (const config of providers) await new NodeProvider(config as NodeConfig).put(name, bytes);
}

async function arePortsFree(first: number, count: number): Promise<boolean> {
  const servers = await Promise.allSettled(
    Array.from({ length: count }, async (_, i) =>
      (await scratchServer(undefined, first + i)).close(),
    ),
  );
  return servers.every(({ status }) => status === 'fulfilled');
}

/** Below the ports that the system hands out, so that no other test is given one meanwhile. */
async function findFreePorts(count: number): Promise<number> {
  const first = randomInt(20_000, 30_000);
  return (await arePortsFree(first, count)) ? first : findFreePorts(count);
}

test('starts six nodes, prepares the vault on them, and serves the app', async () => {
  const prepareVault = vi.fn(storeRoots);
  const tryOut = await start({ prepareVault });
  expect(tryOut.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#secret=[0-9a-f]{48}$/);
  expect(tryOut.providers.map(({ name }) => name)).toEqual(
    [1, 2, 3, 4, 5, 6].map((n) => `Node ${n}`),
  );
  expect(prepareVault).toHaveBeenCalledExactlyOnceWith(tryOut.providers);
  expect(await (await fetch(tryOut.url)).text()).toContain('Strew');
  expect(await (await getState(tryOut)).json()).toEqual({
    providers: tryOut.providers,
    running: Array(6).fill(true),
  });
  for (const file of ['providers.json', 'secret']) {
    expect((await stat(join(tryOut.data, file))).mode & 0o777).toBe(0o600);
  }
});

test('keeps its link, its ports, its tokens and its data across a restart', async () => {
  const port = await findFreePorts(3);
  const first = await start({ port, count: 2, prepareVault: storeRoots });
  expect(first.providers.map(({ url }) => url)).toEqual([
    `http://127.0.0.1:${port + 1}`,
    `http://127.0.0.1:${port + 2}`,
  ]);
  await first.close();
  const second = await start({ port, data: first.data });
  expect(second.url).toBe(first.url);
  expect(second.providers).toEqual(first.providers);
  expect((await listRoots(second.providers[1])).names).toHaveLength(1);
});

test('tells the holder of its secret, and no tenant, what each node holds', async () => {
  const { origin, secret, providers } = await start({ count: 2 });
  const config = providers[1] as NodeConfig;
  const spans = randomSpans(1, 100_000);
  const { bytes } = await putSpans({ provider: new NodeProvider(config) }, [...spans, ...spans]);
  const ask = (token: string) =>
    fetch(`${origin}/api/try-out/space`, { headers: { authorization: `Bearer ${token}` } });
  expect((await ask(config.token)).status).toBe(401);
  expect((await (await ask(secret)).json()).nodes).toMatchObject([
    { name: 'Node 1', receivedBytes: 0, physicalBytes: 0 },
    { name: 'Node 2', receivedBytes: bytes.length, physicalBytes: expect.closeTo(100_000, -3) },
  ]);
});

test('really stops a node, and starts it once however often it is asked', async () => {
  const tryOut = await start({ count: 2 });
  const { providers } = tryOut;
  const stopped = await switchNode(tryOut, 1, false);
  expect(await stopped.json()).toEqual({ providers, running: [true, false] });
  await expect(listRoots(providers[1])).rejects.toThrow('not reachable');
  await listRoots(providers[0]);

  const replies = await Promise.all([1, 2, 3].map(() => switchNode(tryOut, 1, true)));
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 200]);
  await listRoots(providers[1]);
});

test("says so when a stopped node's port has been taken", async () => {
  const port = await findFreePorts(2);
  const tryOut = await start({ port, count: 1 });
  await switchNode(tryOut, 0, false);
  await scratchServer(undefined, port + 1);
  const refused = await switchNode(tryOut, 0, true);
  expect(refused.status).toBe(409);
  expect((await refused.json()).message).toContain(`Port ${port + 1} is already in use`);
  expect((await (await getState(tryOut)).json()).running).toEqual([false]);
});

test('lets in only the secret, from no other origin, and refuses bad input', async () => {
  const tryOut = await start({ count: 1 });
  const stranger = { ...tryOut, secret: 'guess' };
  expect((await getState(stranger)).status).toBe(401);
  expect((await switchNode(stranger, 0, false)).status).toBe(401);
  expect((await switchNode(tryOut, 1, false)).status).toBe(404);
  expect((await switchNode(tryOut, -1, false)).status).toBe(400);
  expect((await switchNode(tryOut, 0, 'no')).status).toBe(400);
  const preflight = await fetch(`${tryOut.origin}/api/try-out`, {
    method: 'OPTIONS',
    headers: { origin: 'https://other.example', 'access-control-request-method': 'GET' },
  });
  expect(preflight.headers.has('access-control-allow-origin')).toBe(false);
  expect((await (await getState(tryOut)).json()).running).toEqual([true]);
});

test('keeps a page that was left open waiting until the vault is ready', async () => {
  const port = await findFreePorts(2);
  const earlier = await start({ port, count: 1 });
  await earlier.close();
  let state: Promise<Response> | undefined;
  const prepareVault = async () => {
    state = getState(earlier);
    expect(await Promise.race([state, setTimeout(200, 'waiting')])).toBe('waiting');
  };
  await start({ port, data: earlier.data, prepareVault });
  expect((await state)?.status).toBe(200);
});

test.each([0, 2])('names a busy port at +%i, and leaves nothing running', async (offset) => {
  const port = await findFreePorts(4);
  const data = await scratchFolder();
  const prepareVault = vi.fn();
  const squatter = await scratchServer(undefined, port + offset);
  await expect(start({ data, port, count: 3, prepareVault })).rejects.toMatchObject({
    code: 'invalid',
    message: expect.stringContaining(`Port ${port + offset} is already in use`),
  });
  await squatter.close();
  expect(prepareVault).not.toHaveBeenCalled();
  expect(await arePortsFree(port, 4)).toBe(true);
  expect((await start({ data, port, count: 2 })).providers).toHaveLength(2);
});

test('lets the count change after a vault could not be made with it', async () => {
  const port = await findFreePorts(3);
  const data = await scratchFolder();
  const failure = new Error('too few');
  const prepareVault = () => Promise.reject(failure);
  await expect(start({ data, port, count: 1, prepareVault })).rejects.toBe(failure);
  expect((await start({ data, port, count: 2 })).providers).toHaveLength(2);
});

test.each(['node-3', 'node-count'])('holds to its count, even without %s', async (lost) => {
  const { data, close } = await start({ count: 3, prepareVault: storeRoots });
  await close();
  await rm(join(data, lost), { recursive: true });
  for (const count of [2, 4]) {
    await expect(start({ data, count })).rejects.toThrow('was set up with 3 nodes');
  }
  expect((await start({ data })).providers).toHaveLength(3);
});

test.each([{ count: 0 }, { count: 256 }, { count: 1.5 }, { port: -1 }, { port: 65_533 }])(
  'refuses %o',
  async (options) => {
    await expect(start(options)).rejects.toMatchObject({ code: 'invalid' });
  },
);

test('refuses a second try-out on the same folder, which changes nothing', async () => {
  const first = await start({ count: 1 });
  const prepareVault = vi.fn();
  await expect(start({ data: first.data, prepareVault })).rejects.toThrow('already running');
  expect(prepareVault).not.toHaveBeenCalled();
  const file = parseProvidersFile(await readFile(join(first.data, 'providers.json')));
  expect(file.providers).toEqual(first.providers);
  await listRoots(first.providers[0]);
});

test("yields to another process's claim, but not to what a crash left", async () => {
  const data = await scratchFolder();
  const claims = join(data, 'running');
  await mkdir(claims);
  const claimOf = (pid: number) => join(claims, `pid-${pid}-port-7400-x`);
  const ended = spawnSync(process.execPath, ['--version']).pid;
  for (const pid of [ended, process.pid, process.ppid]) await writeFile(claimOf(pid), '');
  await expect(start({ data, count: 1 })).rejects.toThrow(
    `port 7400 in use (process ${process.ppid})`,
  );

  const beforeBoot = new Date(0);
  await utimes(claimOf(process.ppid), beforeBoot, beforeBoot);
  await (await start({ data, count: 1 })).close();
  expect(await readdir(claims)).toEqual([]);
});
