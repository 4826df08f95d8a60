import fc from 'fast-check';
import { expect, test } from 'vitest';
import { beforeNextRecord, contentsOf, startDrive, THREE } from '../../testing/drive.ts';
import { namesIn, sourcesOf, store } from '../../testing/rig.ts';
import { fewer } from '../../testing/soak.ts';
import { range } from '../util/lists.ts';

const [COMPOSED, DECOMPOSED] = ['\u00fc', 'u\u0308'];

test('a move keeps versions and times, and sends no data', async () => {
  const { world, vault, open } = await startDrive({ 'a/b/f': 'one', 'a/g': 'gee' });
  await vault.upload([{ type: 'folder', path: 'a/b', modified: 5000 }]).done;
  await store(vault, { 'a/b/f': 'two' });
  await vault.makeFolder('a/empty');
  const before = await vault.get('a/b/f');
  const packs = world.names('a', 'packs');

  const report = await vault.move([
    { from: 'a', to: 'x/y' },
    { from: 'a/g', to: 'x/g' },
  ]);
  expect(report.moved).toEqual([{ from: 'a', to: 'x/y', type: 'folder', isMerged: false }]);
  expect(await vault.rename(await vault.get('x/y/g'), 'h')).toMatchObject({ path: 'x/y/h' });
  const other = await open();
  expect(await contentsOf(other)).toEqual({
    'x/y/b/f': 'two<one',
    'x/y/empty/': '',
    'x/y/h': 'gee',
  });
  expect(await other.get('x/y/b/f')).toMatchObject({
    modified: before.modified,
    stored: before.stored,
    earlier: [{ stored: before.earlier[0].stored }],
  });
  expect((await other.get('x/y/b')).modified).toBe(5000);
  expect(world.names('a', 'packs')).toEqual(packs);
});

test('what cannot be done is refused, and changes nothing', async () => {
  const deep = range(0, 255)
    .map(() => 'd')
    .join('/');
  const { world, vault } = await startDrive({ 'a/b/f': 'f', g: 'g', [COMPOSED]: 'u' });
  const records = world.names('a', 'records');
  const g = await vault.get('g');
  const refusals = [
    [() => vault.move([{ from: 'a', to: 'a/b/c' }]), 'into itself'],
    [
      () =>
        vault.move([
          { from: 'g', to: 'h' },
          { from: 'no', to: 'i' },
        ]),
      'There is no "no"',
    ],
    [() => vault.move([{ from: '/', to: 'top' }]), 'top folder'],
    [() => vault.move([{ from: 'a', to: 'g/a' }]), '"g" is a file'],
    [() => vault.move([{ from: 'g', to: '../g' }]), '".."'],
    [() => vault.move([{ from: 'a', to: deep }]), '256 folders deep'],
    [() => vault.move([{ from: 'g', to: 'a' }], { onClash: 'overwrite' }), 'not one of'],
    [() => vault.rename(g, 'a'), 'already a folder'],
    [() => vault.rename(g, DECOMPOSED), 'already a file'],
    [() => vault.rename(g, 'x/y'), 'holds a "/"'],
    [() => vault.rename(g, '.'), '"."'],
    [() => vault.makeFolder(DECOMPOSED), 'already a file'],
    [() => vault.move([{ from: 'g', to: 'h' }], { signal: AbortSignal.abort() }), 'abort'],
  ];
  for (const [attempt, cause] of refusals) await expect(attempt()).rejects.toThrow(cause);
  expect(world.names('a', 'records')).toEqual(records);
  await vault.rename(await vault.get(COMPOSED), DECOMPOSED);
  expect(await namesIn(vault)).toEqual(['a', 'g', DECOMPOSED]);
});

test('clashes of a move are found beforehand, and settled one by one', async () => {
  const { vault } = await startDrive({
    ...{ 'in/both.tar.gz': '1', 'in/new': '2', 'in/skip': '3', 'in/kind': '4' },
    ...{ 'in/dir/same': '5', 'in/dir/kind/x': '6', 'in/dir/free': '7' },
    ...{ 'both.tar.gz': 'a', 'both (2).tar.gz': 'b', new: 'c', skip: 'd', 'kind/x': 'e' },
    ...{ 'dir/same': 'f', 'dir/kind': 'g' },
  });
  const moves = (await namesIn(vault, 'in')).map((name) => ({ from: `in/${name}`, to: name }));
  const clashes = await vault.clashes.ofMove(moves);
  expect(clashes.map(({ path, canMerge }) => `${path} ${canMerge}`)).toEqual([
    'dir true',
    'both.tar.gz true',
    'kind false',
    'new true',
    'skip true',
  ]);
  const choices = { 'both.tar.gz': 'keep-both', skip: 'skip' };
  const report = await vault.move(moves, { onClash: ({ path }) => choices[path] ?? 'new-version' });
  expect(report.skipped).toEqual(['in/skip']);
  expect(await contentsOf(vault)).toEqual({
    ...{ 'both.tar.gz': 'a', 'both (2).tar.gz': 'b', 'both (3).tar.gz': '1', new: '2<c' },
    ...{ skip: 'd', 'in/skip': '3', 'kind/x': 'e', 'kind (2)': '4' },
    ...{ 'dir/same': '5<f', 'dir/kind': 'g', 'dir/kind (2)/x': '6', 'dir/free': '7' },
  });
});

test('so are those of an upload, and two spellings that arrive together stay two', async () => {
  const { vault } = await startDrive({
    'd/f.txt': 'old',
    'd/g': 'file',
    [COMPOSED]: 'u',
    [`d/${COMPOSED}`]: 'u',
  });
  const sources = sourcesOf({
    ...{ 'd/f.txt': 'new', 'd/f (2).txt': 'own', 'd/g/inner': 'in', [DECOMPOSED]: 'twin' },
    ...{ [`d/${DECOMPOSED}`]: 'second', [`d/${COMPOSED}`]: 'first', '../bad': '' },
  });
  const clashes = await vault.clashes.ofUpload(sources);
  expect(clashes.map(({ path }) => path)).toEqual(['d/f.txt', 'd/g', DECOMPOSED, `d/${COMPOSED}`]);
  const left = await vault.clashes.resolve(sources, 'skip');
  expect(left.map(({ path }) => path)).toEqual(['d/f (2).txt', `d/${DECOMPOSED}`, '../bad']);
  const onClash = ({ path }) => (path === 'd/f.txt' ? 'keep-both' : 'new-version');
  await vault.upload(await vault.clashes.resolve(sources, onClash)).done;
  expect(await contentsOf(vault)).toEqual({
    ...{ 'd/f.txt': 'old', 'd/f (2).txt': 'own', 'd/f (3).txt': 'new', 'd/g': 'file' },
    ...{ 'd/g (2)/inner': 'in', [COMPOSED]: 'twin<u' },
    ...{ [`d/${COMPOSED}`]: 'first<u', [`d/${DECOMPOSED}`]: 'second' },
  });
});

test('devices that move and write at the same time lose nothing', async () => {
  const { world, vault, open } = await startDrive({ 'a/f': 'f', 'b/g': 'g' });
  const other = await open();
  beforeNextRecord(world, async () => {
    await store(other, { 'a/f': 'newer', 'a/late': 'late' });
    await other.move([{ from: 'b', to: 'a/b' }]);
  });
  expect((await vault.move([{ from: 'a', to: 'b/a' }])).doubtful).toEqual([]);
  const expected = { 'a/b/g': 'g', 'a/f': 'newer', 'a/late': 'late', 'b/a/f': 'f' };
  expect(await contentsOf(vault)).toEqual(expected);
});

test('a file that is removed and collected during its move is reported, and does not show', async () => {
  const { world, vault, open } = await startDrive({ 'a/gone': 'gone' });
  await store(vault, { 'a/kept': 'kept' });
  const other = await open();
  beforeNextRecord(world, async () => {
    await other.remove(await other.get('a/gone'));
    await other.gc({ now: true });
  });
  expect((await vault.move([{ from: 'a', to: 'b' }])).doubtful).toEqual(['b/gone']);
  expect(await contentsOf(vault)).toEqual({ 'b/kept': 'kept' });
});

test('a move of several records hides nothing when it is cut short, and can be finished', async () => {
  // Long names fill a record with few files.
  const names = range(0, 900).map((i) => `${i % 3}/${String(i).padEnd(600, 'x')}`);
  const { world, vault } = await startDrive(Object.fromEntries(names.map((it) => [`a/${it}`, ''])));
  const stop = new AbortController();
  const options = { signal: stop.signal, onProgress: () => stop.abort() };
  await expect(vault.move([{ from: 'a', to: 'b' }], options)).rejects.toThrow('abort');
  const other = await world.open(THREE);
  const filesIn = async (path) => (await other.totals({ type: 'folder', path })).files;
  const shown = Object.keys(await contentsOf(other)).filter((it) => !it.endsWith('/'));
  expect(shown.map((it) => it.slice(2)).sort()).toEqual(names.toSorted());
  expect(Math.min(await filesIn('a'), await filesIn('b'))).toBeGreaterThan(0);
  await other.move([{ from: 'a', to: 'b' }], { onClash: 'new-version' });
  expect([await namesIn(other), await filesIn('b')]).toEqual([['b'], 900]);
});

test('whatever is moved, trashed and restored, each version is there once, as a new device sees it', async () => {
  const name = fc.constantFrom('a', 'b', COMPOSED, DECOMPOSED);
  const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
  const step = fc.record({
    verb: fc.constantFrom('move', 'move', 'trash', 'restore'),
    moves: fc.array(fc.record({ from: fc.nat(), to: path }), { minLength: 1, maxLength: 3 }),
    onClash: fc.constantFrom('keep-both', 'new-version', 'new-version', 'skip'),
  });
  const files = { 'a/a/a': '1', 'a/a/b': '2', 'a/b': '3', 'b/a': '4', [COMPOSED]: '5' };
  const play = async (steps) => {
    const { vault, open } = await startDrive(files, {
      tuning: { tailRecords: 4, pageCharacters: 800 },
    });
    for (const { verb, moves, onClash } of steps) {
      const entries = [];
      for await (const entry of vault.walk()) entries.push(entry);
      await vault.totals({ type: 'folder', path: '' });
      const picked = moves.flatMap(({ from }) => entries[from % entries.length] ?? []);
      const requests = picked.map(({ path }, i) => ({ from: path, to: moves[i].to }));
      const doing = {
        move: () => vault.move(requests, { onClash }),
        trash: () => vault.trash.add(picked),
        restore: async () => vault.trash.restore(await vault.trash.list(), { onClash }),
      };
      await doing[verb]().catch((error) =>
        expect(error.message).toMatch(/itself|is a file|spelling/),
      );
    }
    await vault.trash.restore(await vault.trash.list(), { onClash: 'keep-both' });
    const other = await open();
    const contents = await contentsOf(other);
    expect(await contentsOf(vault)).toEqual(contents);
    expect(Object.values(contents).join('').replaceAll('<', '').split('').sort().join('')).toBe(
      '12345',
    );
    const top = { type: 'folder', path: '' };
    expect(await vault.totals(top)).toEqual(await other.totals(top));
  };

  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 8 }), play), {
    seed: 7,
    numRuns: fewer(20),
  });
});
