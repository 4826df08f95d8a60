import { rm, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  collect,
  digest,
  flipBit,
  seededBytes,
  startNodeRig,
  startRig,
  store,
} from '../../testing/rig.ts';
import { openLink } from '../index.ts';
import { MIB } from '../util/bytes.ts';
import { range } from '../util/lists.ts';
import { parseLinkUrl } from './ticket.ts';

const app = 'https://drive.example.org/strew/';
const FILES = {
  'trip/film.mp4': seededBytes(300_000),
  'trip/empty': '',
  'trip/días/a#b <i>.txt': 'text',
};

async function sharing(files = FILES, { nodes = 6, start = startRig, ...vaultOptions } = {}) {
  const rig = await start(nodes);
  const vault = await rig.create(vaultOptions);
  await store(vault, files);
  const visit = async (url, options) => {
    const shared = await openLink(rig.platform, url, options);
    onTestFinished(shared.close);
    return shared;
  };
  return {
    rig,
    vault,
    visit,
    share: async (options) => vault.links.create(await vault.get('trip'), { app, ...options }),
    held: async () =>
      (await Promise.all(range(0, nodes).map((i) => rig.objects(i, 'links')))).flat(),
    async expectWhole(url, options) {
      const shared = await visit(url, options);
      for (const [path, content] of Object.entries(files)) {
        const file = shared.find(path.slice('trip/'.length));
        expect(digest(await collect(shared.read([file])))).toBe(digest(content));
      }
      return shared;
    },
  };
}

test('a link outlives its files, a collection and r providers, and ends when it is revoked', async () => {
  const big = seededBytes(9 * MIB + 5);
  const { rig, vault, share, visit, held, expectWhole } = await sharing(
    { ...FILES, 'trip/big': big },
    { nodes: 4, k: 2, r: 2, start: startNodeRig },
  );
  await store(vault, { 'private.txt': 'not shared' });
  await vault.makeFolder('trip/nothing');
  const onProgress = vi.fn();
  const { id, url } = await share({ onProgress });
  expect(onProgress).toHaveBeenLastCalledWith({
    doneBytes: 9 * MIB + 300_009,
    totalBytes: 9 * MIB + 300_009,
  });
  expect(url).toMatch(/^https:\/\/drive\.example\.org\/strew\/#link=[\w-]{90,135}$/);
  expect((await parseLinkUrl(url)).addresses).toEqual(
    rig.file.providers.map((it) => `${it.url}/v1/public`),
  );

  await vault.remove(await vault.get('trip'));
  await vault.gc({ now: true });
  await rig.stop(0, 2);
  const shared = await expectWhole(url);
  expect(shared.missing).toHaveLength(2);
  expect(
    shared
      .list()
      .map(({ name }) => name)
      .sort(),
  ).toEqual(['big', 'días', 'empty', 'film.mp4', 'nothing']);
  const across = { offset: 7 * MIB, length: 1.5 * MIB };
  const part = await collect(shared.read([shared.find('big')], { range: across }));
  expect(digest(part)).toBe(digest(big.subarray(7 * MIB, 8.5 * MIB)));

  await rig.stop(1);
  await expect(visit(url)).rejects.toMatchObject({
    code: 'too-few-providers',
    needed: 2,
    available: 1,
  });
  await rig.start(0, 1, 2);
  const other = await rig.open();
  expect(await other.links.list()).toMatchObject([
    { id, url, path: 'trip', files: 4, state: 'live', survives: 2 },
  ]);
  expect(await other.links.revoke(id)).toEqual({ waitingFor: [], former: 0, mayStillOpen: false });
  expect(await held()).toEqual([]);
  expect(await other.links.list()).toEqual([]);
  await expect(visit(url)).rejects.toMatchObject({ code: 'revoked' });
  await expect(collect(shared.read([shared.find('big')]))).rejects.toMatchObject({
    code: 'revoked',
  });
});

test('a selection holds each entry once, under names that differ, and names no folder above', async () => {
  const files = {
    'x/a/n.txt': '1',
    'x/b/n.txt': '2',
    'x/b/n (2).txt': '3',
    'x/c/d/e': '4',
    'x/f': '5',
  };
  const { vault, visit } = await sharing(files, { nodes: 3 });
  const paths = ['x/a/n.txt', 'x/b/n.txt', 'x/b/n (2).txt', 'x/c', 'x/c/d/e', 'x/a/n.txt'];
  const link = await vault.links.create(await Promise.all(paths.map((it) => vault.get(it))), {
    app,
  });
  expect(link).toMatchObject({ path: 'x', type: 'folder', files: 4, selection: { items: 4 } });
  const shared = await visit(link.url);
  const contents = {};
  for (const file of shared.entries.filter(({ type }) => type === 'file'))
    contents[file.path] = Buffer.from(await collect(shared.read([file]))).toString();
  expect(contents).toEqual({ 'n.txt': '1', 'n (3).txt': '2', 'n (2).txt': '3', 'c/d/e': '4' });
  expect(shared.name).toBe('Shared files');
  await expect(vault.links.create([], { app })).rejects.toMatchObject({ code: 'invalid' });
});

test('the password is needed, in either spelling', async () => {
  const { share, visit, expectWhole } = await sharing(FILES, { nodes: 3 });
  const { url } = await share({ password: 'gr\u00fcn' });
  await expect(visit(url)).rejects.toMatchObject({ code: 'passphrase' });
  await expect(visit(url, { password: 'grun' })).rejects.toThrow('The password is wrong.');
  await expectWhole(url, { password: 'gru\u0308n' });
});

test('a revocation names the provider that was away, and a collection finishes it', async () => {
  const { rig, vault, share, visit, held, expectWhole } = await sharing(FILES, {
    nodes: 4,
    k: 3,
    r: 1,
  });
  const [dead, kept] = [await share(), await share()];
  await rig.stop(3);
  expect(await vault.links.revoke(dead.id)).toEqual({
    waitingFor: [{ provider: expect.stringContaining('Node 4'), cause: 'not reachable' }],
    former: 0,
    mayStillOpen: false,
  });
  expect((await vault.gc()).left.join()).toContain('may still hold a part of the revoked link');
  await rig.start(3);
  await expect(visit(dead.url)).rejects.toMatchObject({ code: 'revoked' });

  const other = await rig.open();
  expect((await other.links.list()).map(({ state }) => state).sort()).toEqual(['live', 'revoked']);
  expect((await other.gc()).freedBytes).toBeGreaterThan(100_000);
  expect((await held()).filter((path) => !basename(path).startsWith(kept.id))).toEqual([]);
  expect(await other.links.list()).toMatchObject([{ id: kept.id }]);
  await expectWhole(kept.url);
});

test('neither a cancel, a crash, an unreadable file nor a revocation halfway leaves a stray copy', async () => {
  const { rig, vault, share, held } = await sharing(FILES, { nodes: 3 });
  /** Runs `step` once the link's first object is stored. */
  const midway = (step) => {
    const [provider] = rig.providers;
    const put = provider.put.bind(provider);
    const spy = vi.spyOn(provider, 'put').mockImplementation(async (name, ...rest) => {
      await put(name, ...rest);
      if (!name.startsWith('links/')) return;
      spy.mockRestore();
      await step();
    });
  };
  const cancelling = new AbortController();
  midway(() => cancelling.abort());
  await expect(share({ signal: cancelling.signal })).rejects.toMatchObject({ name: 'AbortError' });
  expect(await vault.links.list()).toEqual([]);

  const other = await rig.open();
  midway(async () => {
    await other.refresh();
    await other.links.revoke((await other.links.list())[0].id);
  });
  await expect(share()).rejects.toThrow('revoked while it was being made');
  expect(await vault.links.list()).toEqual([]);

  midway(() => other.close());
  await expect(other.links.create(await other.get('trip'), { app })).rejects.toMatchObject({
    name: 'AbortError',
  });
  await vault.refresh();
  const [unfinished] = await vault.links.list();
  expect(unfinished).toMatchObject({ state: 'unfinished', url: undefined });
  expect(await held()).not.toEqual([]);
  await vault.links.revoke(unfinished.id);

  for (const i of [0, 1, 2]) for (const path of await rig.objects(i, 'packs')) await rm(path);
  await expect(share()).rejects.toThrow('Reading needs');
  await vault.gc();
  expect(await vault.links.list()).toEqual([]);
  expect(await held()).toEqual([]);
});

test('damage is read around, reported by verify and then repaired', async () => {
  const { rig, vault, share, held, expectWhole } = await sharing(FILES, { nodes: 4, k: 2, r: 2 });
  const { url } = await share();
  const before = await held();
  for (const path of await rig.objects(0, 'links')) await flipBit(path, -1);
  for (const path of await rig.objects(1, 'links')) await rm(path);
  const onProblem = vi.fn();
  await expectWhole(url, { onProblem });
  expect(onProblem).toHaveBeenCalledWith(
    expect.objectContaining({ message: expect.stringContaining('damaged') }),
  );

  expect(await vault.verify()).toMatchObject({
    verdict: 'sound',
    notes: [expect.stringContaining('4 lost or damaged packs')],
  });
  expect(await vault.repair()).toMatchObject({ repaired: { packs: 4 }, remaining: [] });
  expect(await held()).toEqual(before);
  await rig.stop(2, 3);
  await expectWhole(url);
});

test('a link uses the providers that can serve it, and one that leaves takes nothing along', async () => {
  const { rig, vault, share, expectWhole } = await sharing(FILES, { k: 3, r: 2 });
  await rig.stop(0, 1);
  const plan = await vault.links.plan(app);
  expect(plan).toMatchObject({ k: 2, r: 2, reach: 'computer', chosen: { length: 4 } });
  expect(plan.hosts[0].advice.cause).toContain('not reachable');
  const { id, url } = await share();
  await rig.start(0, 1);

  await vault.changeProviders({ retire: 'Node 6' });
  expect(await rig.objects(5, 'links')).toEqual([]);
  expect(await vault.links.list()).toMatchObject([{ survives: 1 }]);
  await expectWhole(url);
  expect(await vault.links.revoke(id)).toEqual({ waitingFor: [], former: 1, mayStillOpen: false });
});

test('a link’s copy counts as held until it is revoked', async () => {
  const { rig, vault, share } = await sharing(FILES, { nodes: 3, k: 2, r: 1 });
  const before = await vault.usage();
  const { id } = await share();
  const sizes = await Promise.all((await rig.objects(0, 'links')).map((it) => stat(it)));
  const packBytes = Math.max(...sizes.map(({ size }) => size));
  expect(await vault.usage()).toMatchObject({
    logicalBytes: before.logicalBytes,
    heldBytes: before.heldBytes + 3 * packBytes,
    providers: before.providers.map(({ heldBytes }) => ({ heldBytes: heldBytes + packBytes })),
  });
  await vault.links.revoke(id);
  expect(await vault.usage()).toEqual(before);
});

test('a link carries the thumbnails of its files, and is made though they are lost', async () => {
  const files = { 'trip/a.jpg': seededBytes(5000), 'trip/b.txt': 'text', 'trip/c.mp4': 'film' };
  const { vault, share, visit, expectWhole } = await sharing(files);
  const [a, , c] = await vault.list({ path: 'trip' });
  const [ofA, ofC] = [Uint8Array.of(1, 2, 3), Uint8Array.of(4, 5)];
  await vault.thumbnails.save([
    [c, { bytes: ofC, seconds: 7 }],
    [a, { bytes: ofA }],
  ]);
  const shared = await expectWhole((await share()).url);
  const wanted = ['c.mp4', 'b.txt', 'a.jpg'].map((path) => shared.find(path));
  expect(await shared.readThumbnails(wanted)).toEqual([ofC, undefined, ofA]);
  expect(wanted[0].thumbnail.seconds).toBe(7);
  expect(await vault.verify()).toMatchObject({ verdict: 'sound', notes: [] });

  const stored = await vault.get('trip/a.jpg');
  const thumbnail = { size: 3, extents: [{ stripe: '0'.repeat(32), offset: 0, length: 3 }] };
  const { url } = await vault.links.create({ ...stored, attachments: { thumbnail } }, { app });
  const lone = await visit(url);
  expect(await lone.readThumbnails(lone.entries)).toEqual([new Uint8Array(3)]);
});
