import type { OutgoingHttpHeaders } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { scratchNode, scratchServer } from '../../../server/testing/scratch.ts';
import type { ObjectName } from '../format/names.ts';
import { MIB } from '../util/bytes.ts';
import { NodeProvider } from './node.ts';

// What both providers must do is in server/platform/provider-conformance.test.ts.

const AS_NODE = { 'strew-node': '1' };
const RANGE = { offset: 0, length: 10 };
const nameOf = (digit: string): ObjectName => `packs/${digit.repeat(64)}`;
const NAME = nameOf('a');

async function providerOn(handler: Parameters<typeof scratchServer>[0]): Promise<NodeProvider> {
  const { url } = await scratchServer(handler);
  return new NodeProvider({ url, token: 'secret' });
}

function providerReplying(status: number, headers: OutgoingHttpHeaders, body = '') {
  return providerOn((_request, response) => response.writeHead(status, headers).end(body));
}

function everyRequest(provider: NodeProvider): (() => Promise<unknown>)[] {
  return [
    () => provider.put(NAME, new Uint8Array(4 * MIB)),
    () => provider.get(NAME, RANGE),
    () => provider.list('packs', undefined),
    () => provider.delete(NAME),
  ];
}

async function expectAllToFail(provider: NodeProvider, fault: string, message: string) {
  for (const request of everyRequest(provider)) {
    await expect(request()).rejects.toMatchObject({ fault, message });
  }
}

test('a stopped node is not reachable, until it is started again', async () => {
  const node = await scratchNode();
  const provider = new NodeProvider(node.config);
  await provider.list('packs', undefined);
  await node.stop();
  await expectAllToFail(provider, 'transient', 'not reachable');
  await node.start();
  await provider.list('packs', undefined);
});

test('a wrong token is a permanent fault', async () => {
  const { url } = (await scratchNode()).config;
  await expectAllToFail(
    new NodeProvider({ url, token: 'x' }),
    'permanent',
    'the token was refused',
  );
});

test.each([
  [200, 'permanent', 'not a Strew node (HTTP 200)'],
  [204, 'permanent', 'not a Strew node (HTTP 204)'],
  [404, 'permanent', 'not a Strew node (HTTP 404)'],
  [429, 'transient', 'it is busy (HTTP 429)'],
  [507, 'permanent', 'it is full (HTTP 507)'],
  [502, 'transient', 'not available (HTTP 502)'],
])("another server's %i is neither success nor absence", async (status, fault, message) => {
  const provider = await providerReplying(status, {}, '{"error":"no-such-object"}');
  await expectAllToFail(provider, fault, message);
});

test.each([
  [404, '<html>', 'permanent'],
  [404, '{"error":"constructor"}', 'permanent'],
  [500, '{"error":"no-such-object"}', 'transient'],
  [500, ' '.repeat(MIB), 'transient'],
])('an odd %i from a node is not absence (%#)', async (status, body, fault) => {
  const provider = await providerReplying(status, AS_NODE, body);
  await expectAllToFail(provider, fault, `it gave an unexpected reply (HTTP ${status})`);
});

test("a node's own words are cut short and cannot control a terminal", async () => {
  const detail = `\u001b[2Jone\r\ntwo\u202e${'x'.repeat(5000)}`;
  const provider = await providerReplying(
    500,
    AS_NODE,
    JSON.stringify({ error: 'failed', detail }),
  );
  await expect(provider.delete(NAME)).rejects.toThrow(
    /^its storage failed \(\[2Jone two x{109}…\)$/,
  );
});

test('the token never follows a redirect', async () => {
  const visit = vi.fn();
  const elsewhere = await scratchServer(visit);
  const provider = await providerReplying(307, { location: elsewhere.url });
  await expectAllToFail(provider, 'permanent', 'it redirects to another address');
  expect(visit).not.toHaveBeenCalled();
});

test.each([
  ['declared', { 'content-length': 11 }],
  ['undeclared', {}],
])('takes no more than it asked for, when the excess is %s', async (_, headers) => {
  const provider = await providerOn((_request, response) => {
    response.writeHead(200, { ...AS_NODE, ...headers }).write('x'.repeat(11));
  });
  const into = new Uint8Array(100);
  await expect(provider.get(NAME, RANGE, { into })).rejects.toMatchObject({ fault: 'corrupt' });
  expect(into[10]).toBe(0);
});

test('allocates for the reply, not for the whole range', async () => {
  const provider = await providerReplying(200, { ...AS_NODE, 'content-length': 3 }, 'abc');
  const bytes = await provider.get(NAME, { offset: 0, length: 40 * MIB });
  expect(bytes.buffer.byteLength).toBe(3);
});

test('a reply that is cut off is not a short object', async () => {
  const provider = await providerOn((_request, response) => {
    response.writeHead(200, { ...AS_NODE, 'content-length': 10 });
    response.write('abc', () => response.socket?.end());
  });
  await expect(provider.get(NAME, RANGE)).rejects.toMatchObject({ fault: 'transient' });
});

test('upload progress stops when the node stops reading', async () => {
  const provider = await providerOn(() => {});
  const controller = new AbortController();
  let sent = 0;
  const put = provider.put(NAME, new Uint8Array(48 * MIB), {
    signal: controller.signal,
    onProgress: (bytes) => {
      sent = bytes;
    },
  });
  await expect.poll(() => sent).toBeGreaterThan(0);
  await setTimeout(300);
  expect(sent).toBeLessThan(24 * MIB);
  controller.abort();
  await expect(put).rejects.toBe(controller.signal.reason);
});

test('sorts a list, and drops repeats', async () => {
  const page = { names: ['c', 'b', 'c'].map(nameOf), more: true };
  const provider = await providerReplying(200, AS_NODE, JSON.stringify(page));
  expect(await provider.list('packs', NAME)).toEqual({ names: ['b', 'c'].map(nameOf), more: true });
});

test.each([
  ['a path for a name', { names: ['packs/b/../../x'], more: false }],
  ['another kind', { names: [`roots/${'b'.repeat(64)}`], more: false }],
  ['a name it has given before', { names: [NAME], more: true }],
  ['no names, but more to come', { names: [], more: true }],
  ['too many names', { names: Array(1001).fill(nameOf('b')), more: false }],
  ['too many bytes', { names: [], more: false, padding: ' '.repeat(MIB) }],
  ['another shape', []],
])('refuses a list with %s', async (_, page) => {
  const provider = await providerReplying(200, AS_NODE, JSON.stringify(page));
  await expect(provider.list('packs', NAME)).rejects.toMatchObject({ fault: 'corrupt' });
});
