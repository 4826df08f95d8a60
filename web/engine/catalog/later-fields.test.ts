// A later Strew may add fields to versions, folders and stripes without a new format.

import { expect, test, vi } from 'vitest';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { collect, seededBytes, store } from '../../testing/rig.ts';
import { blobSource } from '../transfer/source.ts';
import { Catalog } from './catalog.ts';

const FILE = { providers: [...'abc'].map(configOf) };
const LATER = { colour: { name: 'red', parts: [1, null] } };

/**
 * As a later Strew would have stored "album/photo". Its data and its attachment lie in two stripes,
 * each beside a file that has been removed.
 */
async function start(tuning = {}, fillerBytes = 3000) {
  const opened = vi.spyOn(Catalog, 'open');
  const world = new MemoryWorld();
  const vault = await world.create(FILE, { k: 2, r: 1, tuning });
  const catalog = await opened.mock.results[0].value;
  const dataOf = async (text: string) => {
    await store(vault, { 'raw/data': text, 'raw/filler': seededBytes(fillerBytes, text) });
    const { size, extents } = await vault.get('raw/data');
    return { size, extents };
  };
  const [data, thumbnail] = [await dataOf('photo'), await dataOf('thumbnail')];
  const attachments = { thumbnail: { ...thumbnail, ...LATER } };
  await catalog.commit(
    {
      files: [{ path: 'album/photo', modified: 1e12, ...data, attachments, ...LATER }],
      folders: [{ path: 'album', ...LATER }],
    },
    { signal: new AbortController().signal },
  );
  await vault.remove(await vault.get('raw'));

  /** As a new device. */
  const expectKept = async (folder = 'album', name = 'photo', nth = 0) => {
    const other = await world.open(FILE);
    expect(await other.get(folder)).toMatchObject(LATER);
    const versions = await other.versions.list({ path: `${folder}/${name}` });
    expect(versions[nth]).toMatchObject({ ...LATER, attachments });
    expect(String(await collect(other.read(versions[nth])))).toBe('photo');
    expect(String(await collect(other.read(versions[nth].attachments.thumbnail)))).toBe(
      'thumbnail',
    );
    for (const it of versions.toSpliced(nth, 1)) {
      expect(it).not.toHaveProperty('colour');
      expect(it).not.toHaveProperty('attachments');
    }
  };
  return { world, vault, expectKept, thumbnailStripe: thumbnail.extents[0].stripe };
}

test.each([64, 1])('those of a version and a folder survive, with a tail of %i', async (tail) => {
  const { vault, expectKept } = await start({ tailRecords: tail });
  await expectKept();
  await vault.move([{ from: 'album', to: 'moved' }]);
  await vault.rename(await vault.get('moved/photo'), 'picture');
  await expectKept('moved', 'picture');
  await vault.trash.add([await vault.get('moved')]);
  await vault.trash.restore(await vault.trash.list());
  await expectKept('moved', 'picture');

  const file = { path: 'moved/picture' };
  await vault.upload([blobSource(file.path, new Blob(['newer']), 2e12)]).done;
  await expectKept('moved', 'picture', 1);
  await vault.versions.restore(file, (await vault.versions.list(file))[1]);
  await expectKept('moved', 'picture');

  const before = await vault.history.at((await vault.history.list())[0].id);
  await vault.remove(await vault.get('moved'));
  await vault.history.restore(before, [await before.get('moved')]);
  await expectKept('moved', 'picture');
  expect(await vault.gc({ now: true })).toMatchObject({ repackedStripes: 2, left: [] });
  await expectKept('moved', 'picture');
});

test('they stay with a version that an upload of an older copy moves to the top', async () => {
  const { world, expectKept } = await start();
  const other = await world.open(FILE);
  const { notCurrent } = await other.upload([blobSource('album/photo', new Blob(['old']), 1)]).done;
  expect(notCurrent).toEqual(['album/photo']);
  await expectKept();
});

test('those of a stripe survive snapshots, and a repair that states it again', async () => {
  const opened = vi.spyOn(Catalog, 'open');
  const world = new MemoryWorld();
  const commit = Catalog.prototype.commit;
  const later = vi
    .spyOn(Catalog.prototype, 'commit')
    .mockImplementation(function (changes, options) {
      const stripes = (changes.stripes ?? []).map((it) => ({ ...it, ...LATER }));
      return commit.call(this, { ...changes, stripes }, options);
    });
  const vault = await world.create(FILE, { k: 2, r: 1, tuning: { tailRecords: 1 } });
  world.down.add('c');
  await store(vault, { file: 'text' }, { threshold: 2 });
  later.mockRestore();
  world.down.clear();
  const other = await world.open(FILE);
  expect(await other.repair()).toMatchObject({ repaired: { packs: 1 }, remaining: [] });
  await other.gc({ now: true });
  const { extents } = await (await world.open(FILE)).get('file');
  const stripe = await (await opened.mock.results.at(-1).value).stripe(extents[0].stripe);
  expect(stripe).toMatchObject(LATER);
  expect(stripe.packs.map(({ holders }) => holders.length)).toEqual([1, 1, 1]);
});

test('an attachment is verified and repaired, and freed with its version', async () => {
  // With no filler to drop, nothing is repacked, and only the attachment needs its stripe.
  const { world, vault, expectKept, thumbnailStripe } = await start({}, 0);
  expect(await vault.gc({ now: true })).toMatchObject({ deletedPacks: 0, left: [] });
  world.hidePacks(thumbnailStripe, ['a']);
  expect(await vault.verify()).toMatchObject({ verdict: 'damaged', stripes: 2 });
  expect(await vault.repair()).toMatchObject({ repaired: { packs: 1 }, remaining: [] });
  expect(await vault.verify()).toMatchObject({ verdict: 'sound' });
  world.down.add('b');
  await expectKept();
  world.down.clear();
  await vault.remove(await vault.get('album'));
  await vault.gc({ now: true });
  expect(world.names('a', 'packs')).toEqual([]);
});

test.each(['', 'album'])(
  'recoding "%s" keeps them, and takes the attachment along',
  async (path) => {
    const { world, vault, expectKept, thumbnailStripe } = await start();
    expect((await vault.recode({ path, scheme: 'chacha-rs' })).remaining).toEqual([]);
    const { thumbnail } = (await vault.get('album/photo')).attachments;
    expect((await vault.codingOf(thumbnail)).scheme).toBe('chacha-rs');
    world.hidePacks(
      thumbnailStripe,
      FILE.providers.map(({ name }) => name),
    );
    await expectKept();
  },
);
