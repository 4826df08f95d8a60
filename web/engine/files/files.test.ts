import { stat } from 'node:fs/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  collect,
  digest,
  fetchFile,
  namesIn,
  seededBytes,
  sourcesOf,
  startNodeRig,
  startRig,
  store,
} from '../../testing/rig.ts';
import { fewer } from '../../testing/soak.ts';
import { ByteSplitter, SECRET_SCHEMES } from '../index.ts';
import { overviewOf } from '../providers/index.ts';
import { blobSource } from '../transfer/source.ts';
import { KIB, MIB } from '../util/bytes.ts';
import { range, sum } from '../util/lists.ts';

async function storedBytes(rig) {
  const kinds = ['packs', 'records', 'roots'];
  const paths = await Promise.all(
    rig.nodes.flatMap((_, i) => kinds.map((it) => rig.objects(i, it))),
  );
  return sum(await Promise.all(paths.flat().map(async (path) => (await stat(path)).size)));
}

describe('sizes', () => {
  test('one below, at and above a piece, chunk and stripe come back with two nodes gone', async () => {
    const rig = await startRig();
    const vault = await rig.create({ tuning: { stripeBytes: 2 * MIB } });
    const sizes = [1, 64 * KIB, 256 * KIB, 2 * MIB].flatMap((size) => [size - 1, size, size + 1]);
    for (const size of sizes) {
      await vault.upload([blobSource(`${size}`, new Blob([seededBytes(size)]))]).settled;
    }
    await rig.stop(0, 3);
    const other = await rig.open();
    for (const size of sizes) {
      expect(digest(await fetchFile(other, `${size}`))).toBe(digest(seededBytes(size)));
    }
  });

  test('any range of a file that spans stripes equals the slice', async () => {
    const rig = await startRig();
    const vault = await rig.create({ k: 2 });
    const bytes = seededBytes(17 * MIB);
    await store(vault, { before: 'shifts the file within its stripe', big: bytes });
    const edge = fc.tuple(fc.nat(17), fc.integer({ min: -70_000, max: 70_000 }));
    const offset = edge.map(([mib, off]) => Math.max(0, Math.min(bytes.length, mib * MIB + off)));
    await fc.assert(
      fc.asyncProperty(offset, fc.nat(1_200_000), async (offset, wanted) => {
        const length = Math.min(wanted, bytes.length - offset);
        const got = await fetchFile(vault, 'big', { range: { offset, length } });
        expect(digest(got)).toBe(digest(bytes.subarray(offset, offset + length)));
      }),
      { seed: 1, numRuns: fewer(60) },
    );
    const file = await vault.get('big');
    expect(() => vault.read(file, { range: { offset: 1, length: bytes.length } })).toThrow(
      /not within/,
    );
  });

  test('10,000 files of 4 KiB take few requests and at most 1.53 times their size', async () => {
    const rig = await startRig();
    // As real nodes do, these list roots and records in one request.
    rig.providers.forEach((provider, i) => {
      provider.overview = (steady) => {
        provider.requests.push({ verb: 'list', name: 'overview', bytes: 0 });
        return overviewOf((kind) => rig.nodes[i].list(kind), steady);
      };
    });
    const vault = await rig.create();
    const all = seededBytes(10_000 * 4 * KIB);
    const sources = range(0, 10_000).map((i) => {
      const path = `many/file-${String(i).padStart(5, '0')}.bin`;
      const [source] = sourcesOf({ [path]: all.subarray(i * 4 * KIB, (i + 1) * 4 * KIB) });
      return { ...source, modified: 1.7e12 + ((i * 7919) % 100_000) };
    });
    rig.forgetRequests();
    const upload = vault.upload(sources);
    expect((await upload.done).storedFiles).toBe(10_000);
    await upload.settled;
    expect(sum(rig.providers.map(({ requests }) => requests.length))).toBeLessThan(170);
    expect((await storedBytes(rig)) / all.length).toBeLessThanOrEqual(1.53);

    const other = await rig.open();
    const files = await other.list({ path: 'many' });
    rig.forgetRequests();
    expect(digest(await collect(other.readAll(files)))).toBe(digest(all));
    expect(sum(rig.providers.map(({ packReads }) => packReads.length))).toBeLessThan(20);
  });

  test('a stream of several files splits back into them', async () => {
    const vault = await (await startRig()).create();
    const contents = { a: 'first', b: '', c: 'third' };
    await store(vault, contents);
    const files = await vault.list();
    const splitter = new ByteSplitter(vault.readAll(files));
    for (const { name, size } of files) {
      expect(String(await collect(splitter.take(size)))).toBe(contents[name]);
    }
    await expect(collect(splitter.take(1))).rejects.toThrow(/ended 1 bytes early/);
  });
});

describe('names', () => {
  test('an empty file and an empty folder both come back, and progress is a number', async () => {
    const rig = await startRig();
    const upload = (await rig.create()).upload([
      ...sourcesOf({ 'top/nothing': '' }),
      { type: 'folder', path: 'top/hollow' },
    ]);
    expect(await upload.done).toMatchObject({ totalBytes: 0, sentBytes: 0, storedFiles: 1 });
    const other = await rig.open();
    expect(await other.list({ path: 'top' })).toMatchObject([
      { type: 'folder', name: 'hollow' },
      { type: 'file', name: 'nothing', size: 0, modified: 1e12 },
    ]);
    expect(await fetchFile(other, '/top//nothing/')).toHaveLength(0);
  });

  test('awkward names survive', async () => {
    const rig = await startRig();
    const names = [
      'a#b',
      'c%20?.txt',
      '"q\'',
      '🙂',
      'שלום\u202e',
      'line\nbreak',
      '<script>',
      '__proto__',
      'a\\b',
      ' ',
      '\ud800',
    ];
    await store(
      await rig.create(),
      Object.fromEntries(names.map((name) => [`${name}/${name}`, 'x'])),
    );
    const other = await rig.open();
    expect(await namesIn(other)).toEqual(names.toSorted());
    for (const name of names) expect(await namesIn(other, name)).toEqual([name]);
  });

  test('either spelling of ü finds the file, and the two never merge', async () => {
    const vault = await (await startRig()).create();
    const [one, two] = ['\u00fc', 'u\u0308'];
    await store(vault, { [`${two}/${two}`]: 'two' });
    expect((await vault.get(`${one}/${one}`)).path).toBe(`${two}/${two}`);
    await store(vault, { [`${two}/${one}`]: 'one' });
    expect(String(await fetchFile(vault, `${one}/${one}`))).toBe('one');
    expect(String(await fetchFile(vault, `${one}/${two}`))).toBe('two');
    await store(vault, { [one + one]: '', [two + two]: '' });
    await expect(vault.get(one + two)).rejects.toThrow(/matches 2 names/);
  });

  test('what cannot be stored is listed with its cause, and the rest arrives', async () => {
    const vault = await (await startRig()).create({ k: 2, tuning: { stripeBytes: 8 * KIB } });
    await store(vault, { 'folder/x': '', file: '' });
    const [breaking] = sourcesOf({ breaking: seededBytes(9 * KIB) });
    const { read } = breaking;
    breaking.read = (offset, into) =>
      offset > 0 ? Promise.reject(new Error('it changed')) : read(offset, into);
    const bad = {
      '../out': 'x',
      '/rooted': 'x',
      folder: 'x',
      'file/inner': 'x',
      ['n'.repeat(1025)]: 'x',
    };
    const { skipped, storedFiles } = await vault.upload([
      breaking,
      ...sourcesOf({ ...bad, good: 'fine' }),
    ]).done;
    expect(skipped.map(({ cause }) => cause)).toEqual([
      'it has ".." as a name',
      'it has an empty name',
      'the vault has a folder of that name',
      '"file" is a file in the vault',
      'it has a name longer than 1024 bytes',
      'it changed',
    ]);
    expect(storedFiles).toBe(1);
    expect(await namesIn(vault)).toEqual(['folder', 'file', 'good']);
    expect(String(await fetchFile(vault, 'good'))).toBe('fine');
    await expect(vault.get('a/../b')).rejects.toMatchObject({ code: 'invalid' });
  });
});

describe('codings', () => {
  test.each(SECRET_SCHEMES.map(({ id }) => id))('%s survives two lost nodes', async (scheme) => {
    const rig = await (scheme === 'aes-rs' ? startNodeRig : startRig)();
    const bytes = seededBytes(MIB + 5);
    await store(await rig.create(), { file: bytes }, { scheme });
    await rig.stop(1, 2);
    const other = await rig.open();
    expect(digest(await fetchFile(other, 'file'))).toBe(digest(bytes));
    expect(await other.health(await other.get('file'))).toMatchObject({
      coding: { scheme, r: 2 },
      survivesNow: 0,
      survivesAtBest: 2,
    });
  });

  test('the default reaches other devices, and one upload may differ from it', async () => {
    const rig = await startRig();
    await (await rig.create()).setCoding({ scheme: 'secure-raid' });
    const other = await rig.open();
    expect(other.coding).toEqual({ scheme: 'secure-raid', k: 2, r: 2, z: 2 });
    expect(other.chooseCoding({ z: 1, k: 3 })).toEqual({ scheme: 'secure-raid', k: 3, r: 2, z: 1 });
    expect(other.chooseCoding({ scheme: 'aont-rs' })).toEqual({
      scheme: 'aont-rs',
      k: 4,
      r: 2,
      z: 0,
    });
  });

  test.each([
    [{ k: 0 }, /k must be at least 1/],
    [{ k: 5, r: 2 }, /only 6 providers.*nearest layout that works is k = 4, r = 2/],
    [{ k: 2, r: 3 }, /more than the vault’s own r = 2/],
    [{ scheme: 'rs' }, /only for benchmarks/],
    [{ scheme: 'rot13' }, /no scheme "rot13"/],
    [{ threshold: 3 }, /from 4 to 6/],
  ])('%o is refused before any request', async (options, message) => {
    const rig = await startRig();
    const vault = await rig.create();
    rig.forgetRequests();
    expect(() => vault.upload(sourcesOf({ file: 'x' }), options)).toThrow(message);
    expect(rig.providers.flatMap(({ requests }) => requests)).toEqual([]);
  });
});
