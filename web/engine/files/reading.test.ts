import { expect, test } from 'vitest';
import { MemoryCache } from '../../../server/platform/memory-cache.ts';
import { gcAfterWindow, startDrive, THREE } from '../../testing/drive.ts';
import { namesIn, store } from '../../testing/rig.ts';
import { range } from '../util/lists.ts';

const tuning = { tailRecords: 1, pageCharacters: 1000 };

async function found(vault, text, options) {
  const paths = [];
  for await (const { path } of vault.search(text, options)) paths.push(path);
  return paths;
}

test('search finds every word in any case or spelling, within its folder and limit', async () => {
  const paths = [
    'Mu\u0308ller Straße.pdf',
    'a/müller.txt',
    'a/b/MULLER.pdf',
    'ab/muller',
    'gone/muller',
    'が',
  ];
  const { vault } = await startDrive(Object.fromEntries(paths.map((it) => [it, ''])), { tuning });
  await vault.trash.add([await vault.get('gone')]);
  expect((await found(vault, 'müller')).sort()).toEqual(paths.slice(0, 4).sort());
  expect(await found(vault, ' .PDF strasse ')).toEqual([paths[0]]);
  expect(await found(vault, 'muller', { folder: 'a' })).toEqual(paths.slice(1, 3));
  expect(await found(vault, 'muller', { limit: 2 })).toHaveLength(2);
  expect([await found(vault, 'か'), await found(vault, ' ')]).toEqual([[], []]);
  const stop = new AbortController();
  const matches = vault.search('muller', { signal: stop.signal });
  await matches.next();
  stop.abort();
  await expect(matches.next()).rejects.toThrow('abort');
});

test('a search goes on when its snapshot is collected, and gives nothing twice', async () => {
  const paths = range(100, 200).map((i) => `file-${i}`);
  const { vault, open } = await startDrive(Object.fromEntries(paths.map((it) => [it, ''])), {
    tuning,
  });
  const matches = (await open()).search('file');
  const given = [(await matches.next()).value.path];
  await vault.makeFolder('new');
  await vault.gc({ now: true });
  for await (const { path } of matches) given.push(path);
  expect(given).toEqual(paths);
});

test('totals and details follow uploads, repacking, other devices and lost providers', async () => {
  const { world, vault, open } = await startDrive(
    { 'a/b/f': 'x', 'a/big': 'y'.repeat(99) },
    { tuning },
  );
  const totalsOf = (path) => vault.totals({ type: 'folder', path });
  expect(await totalsOf('')).toEqual({
    files: 2,
    bytes: 100,
    schemes: new Set(['aes-rs']),
    survivesNow: 1,
    isWeakened: false,
  });
  const other = await open();
  await store(other, { 'a/b/g': 'zz' }, { scheme: 'ssms' });
  await other.remove(await other.get('a/big'));
  expect(await gcAfterWindow(other)).toMatchObject({ repackedStripes: 1 });
  world.down.add('b');
  await vault.refresh();
  expect(await namesIn(vault, 'a')).toEqual(['b']);
  expect(await totalsOf('a')).toEqual({
    files: 2,
    bytes: 3,
    schemes: new Set(['aes-rs', 'ssms']),
    survivesNow: 0,
    isWeakened: true,
  });

  const file = await vault.get('a/b/g');
  const statesOf = async () =>
    (await vault.details(file)).shares
      .map(({ provider, state }) => `${provider[0]} ${state}`)
      .sort();
  expect(await statesOf()).toEqual(['a stored', 'b unreachable', 'c stored']);
  world.down.clear();
  for (const name of world.names('c', 'packs')) world.objectsAt('c').delete(name);
  await vault.verify();
  expect(await statesOf()).toEqual(['a stored', 'b stored', 'c missing']);
  expect(await totalsOf('a/b')).toMatchObject({ survivesNow: 0 });
  await vault.repair();
  expect(await totalsOf('a/b')).toMatchObject({ survivesNow: 1, isWeakened: false });
});

test('a new device adds up folders from the snapshot’s totals, without their files’ pages', async () => {
  const files = Object.fromEntries(range(0, 200).map((i) => [`d${i % 2}/file-${i}`, 'x']));
  const { world, vault } = await startDrive(files);
  await store(vault, { 'd0/file-0': 'longer' });
  // The second snapshot is a level above the first. A folder that it changes is added up afresh.
  const maker = await world.open(THREE, { tuning });
  for (const text of ['z', 'zzz']) await store(maker, { 'small/f': text });
  await store(await world.open(THREE), { 'late/f': 'yy' });
  const cache = new MemoryCache();
  const other = await world.open(THREE, { cache });
  expect(await other.totals({ type: 'folder', path: '' })).toMatchObject({
    files: 202,
    bytes: 210,
    survivesNow: 1,
  });
  const read = (await cache.scan('page/')).length;
  await found(other, 'nothing');
  expect(read).toBeLessThan((await cache.scan('page/')).length / 3);
});
