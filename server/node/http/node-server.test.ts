import { type FileHandle, open, readFile, rm, stat } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MAX_OBJECT_BYTES } from '../../../web/engine/format/names.ts';
import { NodeProvider } from '../../../web/engine/providers/node.ts';
import { MIB } from '../../../web/engine/util/bytes.ts';
import {
  objectPath,
  plantObject,
  randomObject,
  randomPack,
  storedFiles,
} from '../../testing/objects.ts';
import { scratchNode } from '../../testing/scratch.ts';
import { post, replyTo, startPut } from '../../testing/shared-node.ts';

const SOME_NAME = `records/${'a'.repeat(64)}`;

/** The methods of every open file, for tests that need the disk to misbehave. */
async function fileMethods(): Promise<FileHandle> {
  const file = await open(import.meta.filename);
  await file.close();
  onTestFinished(() => void vi.restoreAllMocks());
  return Object.getPrototypeOf(file);
}

function systemError(code: string): Error {
  return Object.assign(new Error(code), { code, syscall: 'write' });
}

describe('access', () => {
  test.each([
    ['PUT', '/v1/object'],
    ['POST', '/v1/read'],
    ['POST', '/v1/list'],
    ['POST', '/v1/delete'],
    ['GET', '/token'],
  ])('%s %s needs the token, and a page can read the refusal', async (method, path) => {
    const { url, token } = (await scratchNode()).config;
    for (const authorization of ['', token, `Bearer ${token}x`, `Bearer ${token.slice(0, -1)}`]) {
      const response = await fetch(url + path, { method, headers: { authorization } });
      expect([response.status, await response.json()]).toEqual([401, { error: 'bad-token' }]);
      expect(response.headers.get('access-control-allow-origin')).toBe('*');
      expect(response.headers.get('access-control-expose-headers')).toBe(
        'strew-node, content-range, date, retry-after',
      );
    }
  });

  test('health is open, and fails when the folder has gone', async () => {
    const node = await scratchNode();
    expect(await (await fetch(`${node.config.url}/health`)).json()).toEqual({ status: 'ok' });
    await rm(node.data, { recursive: true });
    expect((await fetch(`${node.config.url}/health`)).status).toBe(503);
  });

  test('answers a preflight from a public page, for a day', async () => {
    const response = await fetch(`${(await scratchNode()).config.url}/v1/object`, {
      method: 'OPTIONS',
      headers: {
        origin: 'https://app.example',
        'access-control-request-method': 'PUT',
        'access-control-request-private-network': 'true',
      },
    });
    expect(response.status).toBe(204);
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'access-control-allow-origin': '*',
      'access-control-allow-methods': expect.stringContaining('PUT'),
      'access-control-allow-headers': 'authorization, content-type, range, strew-name',
      'access-control-allow-private-network': 'true',
      'access-control-max-age': '86400',
    });
  });
});

describe('requests', () => {
  test.each([
    ['/v1/read', { name: '../token', offset: 0, length: 1 }],
    ['/v1/read', { name: `${SOME_NAME}\n`, offset: 0, length: 1 }],
    ['/v1/read', { name: SOME_NAME, offset: -1, length: 1 }],
    ['/v1/read', { name: SOME_NAME, offset: 0, length: 0.5 }],
    ['/v1/read', { name: SOME_NAME, offset: 2 ** 53, length: 1 }],
    ['/v1/read', '{"name":'],
    ['/v1/list', { kind: 'tmp' }],
    ['/v1/list', { kind: 'packs', after: SOME_NAME }],
    ['/v1/list', { kind: 'packs', limit: 0 }],
    ['/v1/list', { kind: 'packs', limit: 1001 }],
    ['/v1/delete', null],
  ])('%s refuses %j', async (path, body) => {
    const response = await post((await scratchNode()).config, path, body);
    expect([response.status, (await response.json()).error]).toEqual([400, 'bad-request']);
  });

  test('refuses an overlong JSON body', async () => {
    const response = await post(
      (await scratchNode()).config,
      '/v1/list',
      `${' '.repeat(MIB)}{"kind":"packs"}`,
    );
    expect((await response.json()).detail).toContain('too large');
  });

  test('tells an unknown address from an absent object', async () => {
    const node = await scratchNode();
    const query = { name: SOME_NAME, offset: 0, length: 1 };
    expect(await (await post(node.config, '/v1/read', query)).json()).toEqual({
      error: 'no-such-object',
    });
    expect(await (await post(node.config, '/v2/read', query)).json()).toEqual({
      error: 'no-such-route',
    });
  });

  test('gives pages of the size asked for', async () => {
    const node = await scratchNode();
    const roots = await Promise.all([1, 2, 3].map(() => randomObject('roots', 8)));
    for (const root of roots) await plantObject(node.data, root);
    const names = roots.map(({ name }) => name).sort();
    const page = async (after?: string) =>
      (await post(node.config, '/v1/list', { kind: 'roots', after, limit: 2 })).json();
    expect(await page()).toEqual({ names: names.slice(0, 2), more: true });
    expect(await page(names[1])).toEqual({ names: names.slice(2), more: false });
  });
});

describe('puts', () => {
  test('refuses from Content-Length, before any of the body is sent', async () => {
    const put = startPut((await scratchNode()).config, SOME_NAME, MAX_OBJECT_BYTES.records + 1);
    expect(await replyTo(put)).toMatchObject([413, { error: 'too-large' }]);
  });

  test('refuses a chunked body once it passes the limit', async () => {
    const node = await scratchNode();
    const put = startPut(node.config, SOME_NAME);
    put.write(new Uint8Array(MAX_OBJECT_BYTES.records + 1));
    expect(await replyTo(put)).toMatchObject([413, { error: 'too-large' }]);
    expect(await storedFiles(node.data)).toEqual([]);
  });

  test.each([
    ['a wrong token', 401, 'roots', 'wrong'],
    ['too many bytes', 413, 'roots', undefined],
    ['wrong bytes', 422, 'packs', undefined],
  ])(
    'a client that sends everything before it reads still learns of %s',
    async (_, status, kind, token) => {
      const { config } = await scratchNode();
      const socket = connect(Number(new URL(config.url).port), '127.0.0.1').pause();
      const body = new Uint8Array(32 * MIB);
      socket.write(
        `PUT /v1/object HTTP/1.1\r\nHost: node\r\nConnection: close\r\n` +
          `Authorization: Bearer ${token ?? config.token}\r\n` +
          `Strew-Name: ${kind}/${'a'.repeat(64)}\r\nContent-Length: ${body.length}\r\n\r\n`,
      );
      expect(await new Promise((resolve) => socket.write(body, resolve))).toBeFalsy();
      expect(await text(socket)).toContain(`HTTP/1.1 ${status}`);
    },
  );

  test.each(['the client', 'the node'])('leaves nothing when %s stops midway', async (who) => {
    const node = await scratchNode();
    const { name, bytes } = await randomPack([3 * MIB]);
    const put = startPut(node.config, name, bytes.length);
    put.write(bytes.subarray(0, 2 * MIB));
    await expect.poll(() => storedFiles(node.data), { timeout: 9000 }).toHaveLength(1);
    expect((await new NodeProvider(node.config).list('packs', undefined)).names).toEqual([]);
    if (who === 'the node') {
      await node.stop();
      expect(await storedFiles(node.data)).toEqual([]);
    } else {
      put.destroy();
      await expect.poll(() => storedFiles(node.data), { timeout: 9000 }).toEqual([]);
    }
  });

  test('syncs the file before it has its name, and every new folder before the reply', async () => {
    const node = await scratchNode();
    const { name, bytes } = await randomPack([100]);
    const path = objectPath(node.data, name);
    const inodeOf = async (relative: string) => (await stat(join(path, relative))).ino;
    const synced: [inode: number, isInPlace: boolean][] = [];
    vi.spyOn(await fileMethods(), 'sync').mockImplementation(async function (this: FileHandle) {
      const isInPlace = (await storedFiles(node.data)).includes(name.slice('packs/'.length));
      synced.push([(await this.stat()).ino, isInPlace]);
    });
    await new NodeProvider(node.config).put(name, bytes);
    expect(synced).toContainEqual([await inodeOf('.'), false]);
    expect(synced).toContainEqual([await inodeOf('../../..'), false]);
    expect(synced).toContainEqual([await inodeOf('../..'), false]);
    expect(synced.at(-1)).toEqual([await inodeOf('..'), true]);
  });

  test.each([
    ['write', 'ENOSPC', 507, 'its disk is full'],
    ['sync', 'EDQUOT', 507, 'its disk is full'],
    ['write', 'EROFS', 403, 'its folder cannot be written (EROFS)'],
    ['sync', 'EIO', 500, 'its storage failed (EIO)'],
  ] as const)(
    'reports %s failing with %s, and harms nothing',
    async (call, code, status, message) => {
      const node = await scratchNode();
      const provider = new NodeProvider(node.config);
      const { name, bytes } = await randomPack([4 * MIB]);
      await provider.put(name, bytes);
      vi.spyOn(await fileMethods(), call).mockRejectedValue(systemError(code));
      await expect(provider.put(name, bytes)).rejects.toMatchObject({ status, message });
      expect(await storedFiles(node.data)).toHaveLength(1);
      expect((await readFile(objectPath(node.data, name))).equals(bytes)).toBe(true);
    },
  );

  test('finishes a write that the disk took only part of', async () => {
    const node = await scratchNode();
    const { name, bytes } = await randomPack([2 * MIB]);
    const methods = await fileMethods();
    const { write } = methods;
    // Whole blocks and crooked lengths, since a write past the cache takes only the first kind.
    const most = [64 * 1024, 300_001, 300_001];
    let calls = 0;
    vi.spyOn(methods, 'write').mockImplementation(function (this: FileHandle, ...args) {
      const [buffer, offset, length, position] = args;
      return write.call(this, buffer, offset, Math.min(length, most[calls++ % 3]), position);
    });
    await new NodeProvider(node.config).put(name, bytes);
    expect((await readFile(objectPath(node.data, name))).equals(bytes)).toBe(true);
  });
});

describe('reads', () => {
  const onLinux = test.runIf(process.platform === 'linux');
  onLinux('a file system may refuse access past the cache with any error', async () => {
    const provider = new NodeProvider((await scratchNode()).config);
    const { name, bytes } = await randomPack([2 * MIB]);
    const methods = await fileMethods();
    vi.spyOn(methods, 'write').mockRejectedValueOnce(systemError('ENOTSUP'));
    await provider.put(name, bytes);
    vi.spyOn(methods, 'read').mockRejectedValueOnce(systemError('ENOTSUP'));
    const copy = await provider.get(name, { offset: 0, length: bytes.length });
    expect(Buffer.from(copy).equals(bytes)).toBe(true);
  });

  test('a disk that fails is not an absent object', async () => {
    const node = await scratchNode();
    const record = await randomObject('records', 10);
    await plantObject(node.data, record);
    vi.spyOn(await fileMethods(), 'read').mockRejectedValue(systemError('EIO'));
    await expect(
      new NodeProvider(node.config).get(record.name, { offset: 0, length: 10 }),
    ).rejects.toMatchObject({ fault: 'transient', message: 'its storage failed (EIO)' });
  });

  test('go no faster than the client, and close the file when it leaves', async () => {
    const node = await scratchNode();
    const pack = await randomPack([47 * MIB]);
    await plantObject(node.data, pack);
    const read = vi.spyOn(await fileMethods(), 'read');
    const response = await post(node.config, '/v1/read', {
      name: pack.name,
      offset: 0,
      length: 48 * MIB,
    });
    await response.body?.cancel();
    const file = read.mock.contexts[0] as FileHandle;
    await expect.poll(() => file.fd, { timeout: 9000 }).toBe(-1);
    expect(read.mock.calls.length).toBeLessThan(40);
  });
});
