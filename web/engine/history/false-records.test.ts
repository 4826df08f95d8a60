import { expect, onTestFinished, test, vi } from 'vitest';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { collect, fetchFile, namesIn, store } from '../../testing/rig.ts';
import { Catalog, SnapshotMaker, tombstoneOf } from '../catalog/index.ts';
import { associatedData } from '../catalog/record.ts';
import { ProviderError } from '../errors.ts';
import { hashOf } from '../format/index.ts';
import { seal } from '../membership/index.ts';
import { concatBytes, utf8 } from '../util/index.ts';
import { pointBefore } from './index.ts';

const NAMES = ['a', 'b', 'c'];
const FILE = { providers: NAMES.map(configOf) };
const { signal } = new AbortController();

/** A vault with one file, and a second device that writes to its catalog directly. */
async function start() {
  const world = new MemoryWorld();
  const vault = await world.create(FILE);
  await store(vault, { 'P/file': 'text' });
  await vault.settled();
  const [good] = await vault.history.list();
  const opening = vi.spyOn(Catalog, 'open');
  onTestFinished(() => opening.mockRestore());
  const other = await world.open(FILE);
  const catalog = await opening.mock.results[0].value;
  return { world, vault, good, other, catalog, keys: opening.mock.calls[0][0].keys };
}

async function appendOnly(world, task) {
  world.beforeChange = async (_provider, verb) => {
    if (verb === 'delete') throw new ProviderError('permanent', 'may not delete');
  };
  await task();
  world.beforeChange = async () => {};
}

test('history shows what a false snapshot hides, and discarding brings that back', async () => {
  const { world, good, catalog } = await start();
  const keep = (facts) => facts.filter(({ row }) => row?.type === 'covered');
  await appendOnly(world, () =>
    new SnapshotMaker(catalog, () => 2).make(signal, { keep: async () => keep }),
  );
  const owner = await world.open(FILE);
  expect(await namesIn(owner)).toEqual([]);
  expect(await owner.history.list({ path: 'P' })).toMatchObject([
    { kind: 'false-snapshot' },
    { id: good.id, kind: 'stored' },
  ]);
  const past = await owner.history.at(good.id);
  const file = await past.get('P/file');
  expect(String(await collect(past.read(file)))).toBe('text');
  await expect(owner.history.restore(past, [file])).rejects.toThrow('strew discard');
  await appendOnly(world, () =>
    expect(owner.history.discardAfter(good.id)).rejects.toThrow('credentials that may delete'),
  );
  const next = await world.open(FILE);
  await next.history.discardAfter(good.id);
  const fresh = await world.open(FILE);
  expect(String(await fetchFile(fresh, 'P/file'))).toBe('text');
  expect(await fresh.history.list()).toMatchObject([{ id: good.id }]);
});

test('an honest snapshot whose records stay is not marked', async () => {
  const { world, good, catalog } = await start();
  await appendOnly(world, () => new SnapshotMaker(catalog, () => 2).make(signal));
  expect(await (await world.open(FILE)).history.list()).toEqual([good]);
});

test('a change in a newer format is listed, and can be discarded', async () => {
  const { world, good, keys } = await start();
  const header = concatBytes(utf8('STRR'), Uint8Array.of(9, 1));
  const bytes = concatBytes(
    header,
    await seal(keys.record, associatedData(keys, header), utf8('?')),
  );
  const id = await hashOf(bytes);
  for (const name of NAMES) world.objectsAt(name).set(`records/${id}`, bytes);
  await expect(world.open(FILE)).rejects.toThrow(/Update Strew.*strew discard/);
  const owner = await world.open(FILE, { ignoreNewer: true });
  expect(await owner.history.list()).toMatchObject([{ id, kind: 'newer-format' }, { id: good.id }]);
  await owner.history.discardAfter(good.id);
  expect(String(await fetchFile(await world.open(FILE), 'P/file'))).toBe('text');
});

test('a removal can be undone though its data is falsely called swept', async () => {
  const { vault, good, other, catalog } = await start();
  const { stripe } = (await other.get('P/file')).extents[0];
  await other.remove(await other.get('P'));
  await catalog.commit({ verdicts: [tombstoneOf(stripe, 'unlinked')] }, { signal });
  const past = await vault.history.at(good.id);
  expect(await vault.history.restore(past, [await past.get('P')])).toMatchObject({ lost: [] });
  await vault.gc({ now: true });
  expect(String(await fetchFile(vault, 'P/file'))).toBe('text');
});

test('a record cannot pass a removal off as an upload', async () => {
  const { other, catalog } = await start();
  const action = { id: '00000000', kind: 'stored' };
  await catalog.commit({ removals: [await other.get('P/file')] }, { signal, action });
  expect((await other.history.list())[0]).toMatchObject({ kind: 'removed', path: 'P/file' });
});

test('a restore keeps attributes that only a later Strew knows', async () => {
  const { other, catalog } = await start();
  const files = [{ path: 'N/sub/new', size: 0, modified: 1, extents: [], colour: 'red' }];
  await catalog.commit(
    {
      files,
      folders: [
        { path: 'N', icon: 1 },
        { path: 'N/sub', icon: 2 },
      ],
    },
    { signal },
  );
  await other.remove(await other.get('N'));
  const past = await other.history.at(pointBefore((await other.history.list())[0].id));
  await other.history.restore(past, [await past.get('N/sub')]);
  expect(await Promise.all(['N', 'N/sub', 'N/sub/new'].map((it) => other.get(it)))).toMatchObject([
    { icon: 1 },
    { icon: 2 },
    { colour: 'red' },
  ]);
});
