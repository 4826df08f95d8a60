import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFile, readFile } from 'node:fs/promises';
import { get } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { NODE_PATHS } from '../../../web/engine/providers/node-protocol.ts';
import { TrackedProvider } from '../../../web/engine/providers/tracked.ts';
import { range } from '../../../web/engine/util/lists.ts';
import { randomPack, storedFiles } from '../../testing/objects.ts';
import { scratchFolder } from '../../testing/scratch.ts';
import { clientOf, post, replyTo, sharedNode, startPut, WHOLE } from '../../testing/shared-node.ts';
import { startNode } from '../start-node.ts';
import { NodeLog } from './log.ts';
import type { LogLevel } from './settings.ts';

const ROOTS = { kind: 'roots' };

function keptLog(level: LogLevel) {
  const lines: Record<string, unknown>[] = [];
  return { lines, log: new NodeLog(level, { write: (line) => lines.push(JSON.parse(line)) }) };
}

test.each([
  [undefined, '127.0.0.1'],
  [['10.0.0.0/8'], '127.0.0.1'],
  [['::1,127.0.0.1'], '192.0.2.7'],
])(
  'with the trusted proxies %j, a forwarded request counts as from %s',
  async (trustedProxies, address) => {
    const log = new NodeLog('off');
    const logged = vi.spyOn(log, 'exchange');
    const node = await startNode({ data: await scratchFolder(), port: 0, trustedProxies, log });
    onTestFinished(node.close);
    await fetch(`${node.url}/health`, { headers: { 'x-forwarded-for': '192.0.2.6, 192.0.2.7' } });
    await expect.poll(() => logged.mock.lastCall?.[0].address, { timeout: 9000 }).toBe(address);
  },
);

describe('TLS', () => {
  async function newIdentity() {
    const folder = await scratchFolder();
    const files = { cert: join(folder, 'cert.pem'), key: join(folder, 'key.pem') };
    const request = 'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=node';
    const names = ['-addext', 'subjectAltName=IP:127.0.0.1'];
    const targets = ['-out', files.cert, '-keyout', files.key];
    execFileSync('openssl', [...request.split(' '), ...names, ...targets], { stdio: 'ignore' });
    return { ...files, ca: await readFile(files.cert) };
  }

  const healthTrusting = (url: string, { ca }: { ca: Buffer }) =>
    once(get(`${url}/health`, { ca, agent: false }), 'response').then(
      ([response]) => response.resume().statusCode,
      (error) => error.code,
    );

  test('serves HTTPS, takes up a renewal once it is whole, and stops past a silent caller', async () => {
    const [tls, renewed] = [await newIdentity(), await newIdentity()];
    const { log, lines } = keptLog('problems');
    const { node, user } = await sharedNode({ user: {} }, { tls, log });
    expect(node.url).toMatch(/^https:/);
    await expect(user.provider.list('roots', undefined)).rejects.toThrow('is not trusted');

    await copyFile(renewed.cert, tls.cert);
    await expect.poll(() => lines.at(-1)?.msg, { timeout: 9000 }).toContain('keeping the earlier');
    expect(await healthTrusting(node.url, tls)).toBe(200);
    await copyFile(renewed.key, tls.key);
    await expect.poll(() => healthTrusting(node.url, renewed), { timeout: 9000 }).toBe(200);

    const silent = connect(Number(new URL(node.url).port), '127.0.0.1').on('error', () => {});
    await once(silent, 'connect');
    await healthTrusting(node.url, renewed);
    await node.close();
  });

  test('names the file that is wrong', async () => {
    const [{ cert, key }, other] = [await newIdentity(), await newIdentity()];
    const start = (tls) => sharedNode({}, { tls });
    await expect(start({ cert: key, key: cert })).rejects.toThrow(`${key} holds no certificate`);
    await expect(start({ cert, key: other.key })).rejects.toThrow('is not the private key of');
    await expect(start({ cert, key: `${key}x` })).rejects.toThrow('Check --tls-key');
  });
});

test('serves the listed pages and the command line, and no other page', async () => {
  const { user } = await sharedNode({ user: {} }, { origins: ['HTTPS://Drive.example:443/app/'] });
  const ask = async (method: string, origin: string) => {
    const headers = { origin, 'access-control-request-method': 'PUT' };
    const response = await fetch(`${user.url}/health`, { method, headers });
    return [response.status, response.headers.get('access-control-allow-origin')];
  };
  expect(await ask('OPTIONS', 'https://drive.example')).toEqual([204, 'https://drive.example']);
  expect(await ask('GET', 'https://drive.example')).toEqual([200, 'https://drive.example']);
  for (const origin of ['https://drive.example.org', 'http://drive.example', 'null']) {
    for (const method of ['OPTIONS', 'GET']) expect(await ask(method, origin)).toEqual([403, null]);
  }
  await user.provider.list('roots', undefined);
  for (const origin of ['drive.example', 'https://*.example', '']) {
    await expect(sharedNode({}, { origins: [origin] })).rejects.toThrow('is not an origin');
  }
});

describe('limits', () => {
  test('one token over its rate gets 429, which holds up no other', async () => {
    const { busy, calm } = await sharedNode(
      { busy: {}, calm: {} },
      { limits: { requestsPerSecond: 2 } },
    );
    for (const [client, status] of [
      [busy, 200],
      [{ ...busy, token: 'wrong' }, 401],
    ] as const) {
      const replies = await Promise.all(range(0, 20).map(() => post(client, '/v1/list', ROOTS)));
      expect(new Set(replies.map((reply) => reply.status))).toEqual(new Set([status, 429]));
      expect(Object.fromEntries(replies.find((it) => it.status === 429).headers)).toMatchObject({
        'retry-after': '1',
        'access-control-allow-origin': '*',
      });
    }
    expect((await post(calm, '/v1/list', ROOTS)).status).toBe(200);
  });

  test('the engine waits a rate limit out, for puts and for reads', async () => {
    const { log, lines } = keptLog('problems');
    const { user } = await sharedNode({ user: {} }, { limits: { requestsPerSecond: 4 }, log });
    const tracked = new TrackedProvider(user.provider, 'node', {
      signal: new AbortController().signal,
    });
    const { name, bytes } = await randomPack([100]);
    await tracked.put(name, bytes);
    const reads = range(0, 6).map(() => tracked.getRange(name, WHOLE, {}));
    await Promise.all([tracked.put(name, bytes), tracked.put(name, bytes), ...reads]);
    expect(await reads[5]).toEqual(bytes);
    expect(lines[0]).toMatchObject({ status: 429 });
    expect(tracked.fault).toBeUndefined();
  });

  test('a token has only so many requests at once, and the engine gives up at last', async () => {
    const { data, node } = await sharedNode({}, { limits: { requestsAtOnce: 1 } });
    const user = clientOf(node);
    const { name, bytes } = await randomPack([100]);
    const slow = startPut(user, name, bytes.length);
    await expect.poll(() => storedFiles(data), { timeout: 9000 }).toHaveLength(1);
    const signal = new AbortController().signal;
    const tracked = new TrackedProvider(user.provider, 'node', { signal, stallMs: 900 });
    await expect(tracked.listAll('packs')).rejects.toThrow('the limit is 1 at once');
    await replyTo(slow.end(bytes));
    expect(await tracked.listAll('packs')).toEqual([name]);
  });

  test('an operator can lower the size of an object', async () => {
    const { user } = await sharedNode({ user: {} }, { limits: { objectBytes: 1000 } });
    const { name, bytes } = await randomPack([1000]);
    const refused = [413, { detail: 'packs hold at most 1000 bytes' }];
    expect(await replyTo(startPut(user, name, bytes.length))).toMatchObject(refused);
    expect(await replyTo(startPut(user, name).end(bytes))).toMatchObject(refused);
  });
});

test('metrics count what happened, for their own token only', async () => {
  const { alice, monitor } = await sharedNode({
    alice: { tenant: 'alice', quota: 1e6 },
    monitor: { access: 'metrics' },
  });
  const { name, bytes } = await randomPack([9000]);
  await alice.provider.put(name, bytes);
  await alice.provider.get(name, { offset: 5, length: 70 });
  await post(alice, '/made-up', {});
  expect((await fetch(`${monitor.url}/metrics`)).status).toBe(401);
  const headers = { authorization: `Bearer ${monitor.token}` };
  const text = await (await fetch(`${monitor.url}/metrics`, { headers })).text();
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      'strew_requests_total{route="/v1/object",status="204",tenant="alice"} 1',
      'strew_requests_total{route="other",status="404",tenant="alice"} 1',
      'strew_refusals_total{error="bad-token"} 1',
      `strew_stored_bytes_total{tenant="alice"} ${bytes.length}`,
      'strew_served_bytes_total{tenant="alice"} 70',
      `strew_tenant_used_bytes{tenant="alice"} ${bytes.length}`,
      'strew_tenant_quota_bytes{tenant="alice"} 1000000',
      'strew_requests_in_flight 1',
      expect.stringMatching(/^strew_disk_free_bytes \d+/),
      expect.stringMatching(/^process_resident_memory_bytes \d+/),
    ]),
  );
});

const LINK_PATHS = ['/v1/public/links/{file}', '/v1/public/{shelf}/links/{file}'];

test('OpenAPI describes every route, with its input, replies and need for a token', async () => {
  const { node } = await sharedNode({});
  const { paths } = await (await fetch(`${node.url}/openapi.json`)).json();
  expect(Object.keys(paths).sort()).toEqual(
    [...Object.values(NODE_PATHS), ...LINK_PATHS, '/health', '/metrics'].sort(),
  );
  for (const path of LINK_PATHS) expect(paths[path].get.security).toEqual([]);
  expect(paths['/health'].get.security).toEqual([]);
  expect(paths['/v1/object'].put).toMatchObject({
    security: [{ token: [] }],
    parameters: [{ in: 'header', name: 'strew-name', required: true }],
    requestBody: { content: { 'application/octet-stream': {} } },
    responses: { 204: {}, default: {} },
  });
  const { schema } = paths['/v1/read'].post.requestBody.content['application/json'];
  expect(schema.required).toEqual(['name', 'offset', 'length']);
});

describe('logs', () => {
  test('hold no token, wherever a client puts it', async () => {
    const { log, lines } = keptLog('requests');
    const { user } = await sharedNode({ user: { tenant: 'alice' } }, { log });
    const { token } = user;
    const { name, bytes } = await randomPack([100]);
    await user.provider.put(name, bytes);
    await post(user, `/${token}?token=${token}`, {});
    await post({ ...user, token: `${token}x` }, '/v1/list', ROOTS);
    await post(user, '/v1/delete', { name: token });
    await post(user, '/v1/list', `{"${token}`);
    await replyTo(startPut(user, token).end());
    await expect
      .poll(() => lines.map((line) => line.status), { timeout: 9000 })
      .toEqual([204, 404, 401, 400, 400, 400]);
    expect(lines[0]).toMatchObject({ tenant: 'alice', object: name, bytesIn: bytes.length });
    expect(JSON.stringify(lines)).not.toContain(token.slice(-20));
  });

  test('by default hold only problems, and not each of a flood', async () => {
    const { log, lines } = keptLog('problems');
    const { user } = await sharedNode({ user: {} }, { log });
    await post(user, '/v1/list', ROOTS);
    await post(user, '/v1/read', { name: (await randomPack([1])).name, ...WHOLE });
    await Promise.all(range(0, 30).map(() => post({ ...user, token: 'x' }, '/v1/list', ROOTS)));
    expect(lines[0]).toMatchObject({ level: 'warn', error: 'bad-token', address: '127.0.0.1' });
    expect(lines.length).toBeLessThan(10);
  });
});

test('a stopping node cuts what outlasts its grace, and leaves nothing of it', async () => {
  const { log, lines } = keptLog('problems');
  const { node, data } = await sharedNode({}, { log });
  startPut(node, (await randomPack([100])).name, 999).write('STRP');
  await expect.poll(() => storedFiles(data), { timeout: 9000 }).toHaveLength(1);
  await node.stop(50);
  expect(await storedFiles(data)).toEqual([]);
  expect(lines.at(-1)).toMatchObject({ msg: 'stopped', requestsCut: 1 });
});
