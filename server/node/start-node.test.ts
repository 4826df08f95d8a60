import { mkdir, readdir, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { NodeProvider } from '../../web/engine/providers/node.ts';
import { randomPack } from '../testing/objects.ts';
import { scratchFolder, scratchServer } from '../testing/scratch.ts';
import { type NodeOptions, startNode } from './start-node.ts';

async function start(options: Partial<NodeOptions> & { data: string }) {
  const node = await startNode({ port: 0, ...options });
  onTestFinished(node.close);
  return node;
}

test('keeps its objects and a private token across a restart', async () => {
  const data = join(await scratchFolder(), 'new', 'data');
  const first = await start({ data });
  expect(first.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const { name, bytes } = await randomPack([100]);
  await new NodeProvider(first).put(name, bytes);
  await first.close();

  const second = await start({ data });
  expect(second.token).toBe(first.token);
  expect((await stat(join(data, 'token'))).mode & 0o777).toBe(0o600);
  expect(await new NodeProvider(second).get(name, { offset: 0, length: 999 })).toEqual(bytes);
});

test('nodes that start together on one folder agree on the token', async () => {
  const data = await scratchFolder();
  const nodes = await Promise.all([1, 2, 3].map(() => start({ data })));
  expect(new Set(nodes.map(({ token }) => token)).size).toBe(1);
  expect((await readdir(data)).sort()).toEqual(['strew-store.json', 'token']);
});

test('uses a given token, and does not write it down', async () => {
  const data = await scratchFolder();
  const { url } = await start({ data, token: 'chosen' });
  await new NodeProvider({ url, token: 'chosen' }).list('roots', undefined);
  expect(await readdir(data)).toEqual(['strew-store.json']);
});

test('names a busy port and the fix', async () => {
  const { port } = await scratchServer();
  await expect(start({ data: await scratchFolder(), port })).rejects.toMatchObject({
    code: 'invalid',
    message: expect.stringMatching(`^Port ${port} is already in use.*--port`),
  });
});

test.each([{ token: '' }, { token: 'two words' }, { port: 65_536 }, { port: Number.NaN }])(
  'refuses %o',
  async (options) => {
    const data = await scratchFolder();
    await expect(start({ data, ...options })).rejects.toMatchObject({ code: 'invalid' });
  },
);

test.each([
  ['strew-store.json', '{"layout":2}', 'newer-format', 'layout version 2'],
  ['strew-store.json', '{"lay', 'invalid', 'strew-store.json is damaged'],
  ['bucket.json', '{"version":2}', 'newer-format', 'format version 2'],
  ['token', '\n', 'invalid', 'token is empty or damaged'],
])('refuses a folder whose %s holds %j', async (file, content, code, message) => {
  const data = await scratchFolder();
  await writeFile(join(data, file), content);
  await expect(start({ data })).rejects.toMatchObject({
    code,
    message: expect.stringContaining(message),
  });
});

test('refuses a file as its folder', async () => {
  const data = join(await scratchFolder(), 'file');
  await writeFile(data, '');
  await expect(start({ data })).rejects.toThrow(`Cannot keep data in ${data}: it is a file.`);
});

test("deletes old drafts, but not one being written, nor anyone else's file", async () => {
  const data = await scratchFolder();
  const drafts = join(data, 'tmp');
  await mkdir(drafts);
  const yesterday = new Date(Date.now() - 24 * 60 * 60 * 1000);
  for (const name of ['old.strew-draft', 'old-notes.txt', 'recent.strew-draft']) {
    await writeFile(join(drafts, name), '');
    if (name.startsWith('old')) await utimes(join(drafts, name), yesterday, yesterday);
  }
  await start({ data });
  expect((await readdir(drafts)).sort()).toEqual(['old-notes.txt', 'recent.strew-draft']);
});
