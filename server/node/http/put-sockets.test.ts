import { once } from 'node:events';
import { request } from 'node:http';
import { WebSocket as PageSocket } from 'undici';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { NodeProvider } from '../../../web/engine/providers/node.ts';
import { KIB } from '../../../web/engine/util/bytes.ts';
import { FUZZ_CONFIG, fuzz, orRefuse } from '../../../web/testing/fuzz.ts';
import { randomPack, storedFiles, withFlippedBit } from '../../testing/objects.ts';
import { scratchProxy } from '../../testing/scratch.ts';
import { sharedNode, WHOLE } from '../../testing/shared-node.ts';
import { NodeLog } from './log.ts';

const largePack = () => randomPack(Array(48).fill(64 * KIB));
const bySocket = (address) => new NodeProvider(address, PageSocket);

function watchedLog() {
  const log = new NodeLog('off');
  const spy = vi.spyOn(log, 'exchange');
  return { log, seen: () => spy.mock.calls.map(([{ route, status }]) => `${route} ${status}`) };
}

async function openSocket(url, options = {}) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/v1/socket`, options);
  onTestFinished(() => socket.terminate());
  await once(socket, 'open');
  return socket;
}

test('one socket carries put after put, and refuses what HTTP refuses', async () => {
  const { log, seen } = watchedLog();
  const { user, small, reader } = await sharedNode(
    { user: {}, small: { tenant: 'small', quota: 100 * KIB }, reader: { access: 'read' } },
    { log },
  );
  const viaHttp = vi.spyOn(globalThis, 'fetch');
  onTestFinished(() => viaHttp.mockRestore());
  const { name, bytes } = await largePack();
  const provider = bySocket(user);
  const refusalOf = (to, body = bytes) => to.put(name, body).catch(({ refusal }) => refusal);

  expect(await refusalOf(provider, withFlippedBit(bytes, 70 * KIB))).toBe('wrong-bytes');
  await provider.put(name, bytes);
  await expect.poll(seen).toEqual(['/v1/socket 426', '/v1/object 422', '/v1/object 204']);
  expect(await refusalOf(bySocket({ ...user, token: 'wrong' }))).toBe('bad-token');
  expect(await refusalOf(bySocket(reader))).toBe('not-allowed');
  expect(await refusalOf(bySocket(small))).toBe('over-quota');
  expect(viaHttp).not.toHaveBeenCalled();
  expect(Buffer.compare(await provider.get(name, WHOLE), bytes)).toBe(0);
});

test('behind a proxy that passes no socket, puts go by HTTP and do not ask again', async () => {
  const { user } = await sharedNode({ user: {} });
  const { url, requests } = await scratchProxy(user.url, {
    onRequest: ({ headers }) => delete headers.upgrade,
  });
  const provider = bySocket({ ...user, url });
  for (const { name, bytes } of [await largePack(), await largePack()])
    await provider.put(name, bytes);
  expect(requests).toEqual(['/v1/socket', '/v1/object', '/v1/object']);
});

test('only a listed page may open one', async () => {
  const { node } = await sharedNode({}, { origins: ['https://drive.example'] });
  await openSocket(node.url, { origin: 'https://drive.example' });
  await expect(openSocket(node.url, { origin: 'https://other.example' })).rejects.toThrow('403');
});

test('a put that is cut off leaves nothing, and is no fault of the node', async () => {
  const { log, seen } = watchedLog();
  const { user, data } = await sharedNode({ user: {} }, { log });
  const before = await storedFiles(data);
  const { name, bytes } = await largePack();
  const socket = await openSocket(user.url);
  socket.send(JSON.stringify({ authorization: `Bearer ${user.token}`, name, length: 2 ** 22 }));
  socket.send(bytes.subarray(0, 200 * KIB));
  socket.send(bytes.subarray(200 * KIB, 400 * KIB));
  await once(socket, 'message');
  socket.terminate();
  await expect.poll(seen).toContain('/v1/object 499');
  await expect.poll(() => storedFiles(data)).toEqual(before);
});

const head = (length) => JSON.stringify({ authorization: '', name: '', length });

test.each([
  ['no JSON', ['{']],
  ['bytes with no head', [new Uint8Array(1)]],
  ['a second head', [head(9), head(9)]],
  ['more bytes than were announced', [head(9), new Uint8Array(10)]],
  ['too large a message', [head(2 ** 20), new Uint8Array(257 * KIB)]],
])('%s ends the socket, and the node goes on', async (_, messages) => {
  const { user } = await sharedNode({ user: {} });
  const socket = await openSocket(user.url);
  for (const message of messages) socket.send(message);
  await once(socket, 'close');
  expect((await user.provider.list('packs', undefined)).names).toEqual([]);
});

test('a request that offers HTTP/2, as Java’s do, is served as it is', async () => {
  const { user } = await sharedNode({ user: {} });
  const { name, bytes } = await largePack();
  const headers = { authorization: `Bearer ${user.token}`, 'strew-name': name };
  const put = request(`${user.url}/v1/object`, {
    method: 'PUT',
    headers: { ...headers, connection: 'upgrade', upgrade: 'h2c' },
  });
  const [response] = await once(put.end(bytes), 'response');
  expect(response.resume().statusCode).toBe(204);
});

test('a socket’s head, altered, gets a reply that is no server error, or is cut off', {
  timeout: FUZZ_CONFIG.testTimeout,
}, async () => {
  const { user } = await sharedNode({ user: {} });
  const { name, bytes } = await randomPack([100]);
  const sound = { authorization: `Bearer ${user.token}`, name, length: bytes.length };
  await fuzz('head', 30, async (mutator) => {
    const socket = await openSocket(user.url);
    const ending = new Promise((resolve) => {
      socket.on('close', () => resolve(undefined));
      socket.on('message', (data) => JSON.parse(data).status && resolve(JSON.parse(data)));
    });
    const head = mutator.below(2)
      ? JSON.stringify(mutator.json(sound))
      : mutator.text(JSON.stringify(sound), ['', '\\n', '\\u20ac', '../']);
    socket.send(head);
    socket.send(bytes);
    // A longer put would wait for the rest. A text in the middle of one ends it.
    if (Number(/"length":(\d+)/.exec(head)?.[1]) > bytes.length) socket.send('');
    const reply = await ending;
    socket.terminate();
    expect(orRefuse(reply).status).toBeLessThan(500);
  });
  await user.provider.put(name, bytes);
});
