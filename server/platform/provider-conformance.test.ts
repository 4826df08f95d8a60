import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { MAX_OBJECT_BYTES, type ObjectName } from '../../web/engine/format/names.ts';
import { PublicProvider } from '../../web/engine/providers/public.ts';
import { forEachAhead } from '../../web/engine/util/async.ts';
import { concatBytes, KIB, MIB } from '../../web/engine/util/bytes.ts';
import { at } from '../../web/engine/util/lists.ts';
import { fileServers, LACKS_APACHE, LACKS_RCLONE } from '../testing/file-servers.ts';
import { LACKS_GARAGE } from '../testing/garage.ts';
import {
  randomLinkPack,
  randomObject,
  randomPack,
  storedFiles,
  withFlippedBit,
} from '../testing/objects.ts';
import { garageBuckets, scratchPrefixIn } from '../testing/scratch-bucket.ts';
import {
  bucketSubject,
  fileServerSubject,
  folderSubject,
  nodeBySocketSubject,
  nodeOnBucketSubject,
  nodeSubject,
  type Subject,
} from '../testing/subjects.ts';

/** A providers file with a bucket to try in Garage's place. See docs/providers.md. */
const OTHER_SERVICE = process.env.STREW_TEST_BUCKET;
const garageBucket = garageBuckets();

const ON_DISK = [
  { type: 'node', create: nodeSubject },
  { type: 'node by WebSocket', create: nodeBySocketSubject },
  { type: 'folder', create: folderSubject },
];
const servers = fileServers();
const ON_FILE_SERVERS = [
  { type: 'webdav on Apache', place: servers.apache, lacks: LACKS_APACHE },
  { type: 'webdav on rclone', place: servers.rcloneWebDav, lacks: LACKS_RCLONE },
  { type: 'rclone local', place: servers.rcloneLocal, lacks: LACKS_RCLONE },
  { type: 'rclone SFTP', place: servers.rcloneSftp, lacks: LACKS_RCLONE },
].map(({ place, ...rest }) => ({ ...rest, create: async () => fileServerSubject(await place()) }));
const SUBJECTS: { type: string; lacks?: boolean; create(): Promise<Subject> }[] = [
  ...ON_DISK,
  ...ON_FILE_SERVERS,
  { type: 'node on a bucket', create: async () => nodeOnBucketSubject(await garageBucket()) },
  {
    type: 's3',
    create: async () =>
      bucketSubject(await (OTHER_SERVICE ? scratchPrefixIn(OTHER_SERVICE) : garageBucket())),
  },
];

const WHOLE = { offset: 0, length: MAX_OBJECT_BYTES.packs };
const FULL_SPANS = Array<number>(64).fill(64 * KIB + 16);

function expectBytes(actual: Uint8Array, expected: Uint8Array): void {
  expect(actual.length).toBe(expected.length);
  expect(Buffer.compare(actual, expected)).toBe(0);
}

describe.for(SUBJECTS)('the $type provider', ({ type, lacks = false, create }) => {
  const needsGarage = type === 'node on a bucket' || (type === 's3' && !OTHER_SERVICE);
  beforeEach(({ skip }) => skip(lacks || (needsGarage && LACKS_GARAGE)));

  test('stores each kind, at the documented path', async () => {
    const { provider, peek } = await create();
    for (const { name, bytes } of [
      await randomPack(FULL_SPANS),
      await randomLinkPack([100, 100]),
      await randomObject('records', MIB + 1),
      await randomObject('records', 0),
      await randomObject('roots', MAX_OBJECT_BYTES.roots),
    ]) {
      await provider.put(name, bytes);
      expectBytes(await provider.get(name, WHOLE), bytes);
      expectBytes(await peek(name), bytes);
    }
  });

  test.each([
    [0, 1],
    [7, 2 * MIB + 3],
    [5, 0],
    [3 * MIB - 10, 100],
    [3 * MIB, 1],
    [2 ** 40, 1],
  ])('reads from %i for %i, as far as the object goes', async (offset, length) => {
    const { provider } = await create();
    const { name, bytes } = await randomObject('records', 3 * MIB);
    await provider.put(name, bytes);
    expectBytes(await provider.get(name, { offset, length }), bytes.slice(offset, offset + length));
  });

  test("reads into the caller's buffer, and touches no more of it than it needs", async () => {
    const { provider } = await create();
    const { name, bytes } = await randomObject('records', 100);
    await provider.put(name, bytes);
    const arena = new Uint8Array(40);
    const got = await provider.get(name, { offset: 3, length: 20 }, { into: arena.subarray(10) });
    expect(got.buffer).toBe(arena.buffer);
    expectBytes(got, bytes.subarray(3, 23));
    expectBytes(arena, concatBytes(new Uint8Array(10), got, new Uint8Array(10)));
  });

  test('reports progress in steps, up to the whole', async () => {
    const { provider } = await create();
    const { name, bytes } = await randomPack(FULL_SPANS);
    const sent: number[] = [];
    const received: number[] = [];
    await provider.put(name, bytes, { onProgress: (moved) => sent.push(moved) });
    await provider.get(name, WHOLE, { onProgress: (moved) => received.push(moved) });
    for (const steps of [sent, received]) {
      expect(steps.length).toBeGreaterThan(2);
      expect(steps).toEqual(steps.toSorted((a, b) => a - b));
      expect(steps.at(-1)).toBe(bytes.length);
    }
  });

  test('calls an object absent before its put and after its delete', async () => {
    const { provider } = await create();
    const { name, bytes } = await randomPack([10]);
    await expect(provider.get(name, WHOLE)).rejects.toMatchObject({ fault: 'absent' });
    await provider.put(name, bytes);
    await provider.delete(name);
    await provider.delete(name);
    await expect(provider.get(name, WHOLE)).rejects.toMatchObject({ fault: 'absent' });
    expect(await provider.list('packs', undefined)).toEqual({ names: [], more: false });
  });

  test('refuses an object over the limit of its kind', async () => {
    const { provider } = await create();
    const { name, bytes } = await randomObject('records', MAX_OBJECT_BYTES.records + 1);
    await expect(provider.put(name, bytes)).rejects.toMatchObject({
      fault: 'permanent',
      message: expect.stringContaining('too large'),
    });
  });

  test('keeps link objects apart, in order, and shows a stranger no more than those', async () => {
    const { provider } = await create();
    const links = await Promise.all([1, 2, 3].map(() => randomLinkPack([50])));
    const root = await randomObject('roots', 50);
    for (const { name, bytes } of [...links, root]) await provider.put(name, bytes);
    const [first, ...rest] = links.map(({ name }) => name).sort();
    expect(await provider.list('links', first)).toEqual({ names: rest, more: false });
    expect((await provider.list('packs', undefined)).names).toEqual([]);

    const address = await provider.publicAddress?.();
    expect(address === undefined).toBe(!/node|s3/.test(type));
    if (address === undefined) return;
    const stranger = new PublicProvider(address);
    await expect(stranger.get(root.name, WHOLE)).rejects.toMatchObject({ fault: 'permanent' });
    // A bucket serves nothing until its owner says so.
    if (type === 's3') return;
    const { name, bytes } = at(links, 0);
    for (const [offset, length] of [
      [0, 1],
      [7, 999],
      [5, 0],
      [999, 1],
    ] as const) {
      expectBytes(
        await stranger.get(name, { offset, length }),
        bytes.slice(offset, offset + length),
      );
    }
    await provider.delete(name);
    await expect(stranger.get(name, WHOLE)).rejects.toMatchObject({ fault: 'absent' });
  });

  test('repairs a damaged copy', async () => {
    const { provider, plant } = await create();
    const { name, bytes } = await randomPack([1000, 1000]);
    await plant({ name, bytes: withFlippedBit(bytes, 500) });
    await provider.put(name, bytes);
    expectBytes(await provider.get(name, WHOLE), bytes);
  });

  test('takes many puts and gets at once, of one name and of several', async () => {
    const { provider, contents } = await create();
    const packs = await Promise.all(Array.from({ length: 8 }, () => randomPack([MIB, 300 * KIB])));
    await Promise.all(
      [...packs, ...packs, ...packs].map(async ({ name, bytes }) => {
        await provider.put(name, bytes);
        expectBytes(await provider.get(name, WHOLE), bytes);
      }),
    );
    expect(await contents()).toHaveLength(packs.length);
  });

  test('lists one kind in order, page by page, passing over strays', async () => {
    const { provider, plant, plantStrays } = await create();
    const records = await Promise.all(
      Array.from({ length: 1050 }, () => randomObject('records', 16)),
    );
    await forEachAhead([...records, await randomPack([1])], 8, undefined, plant);
    const names = records.map(({ name }) => name).sort();
    await plantStrays(at(names, 0));

    const first = await provider.list('records', undefined);
    const { length } = first.names;
    expect(length).toBeLessThanOrEqual(1000);
    expect(first).toEqual({ names: names.slice(0, length), more: true });
    await provider.delete(at(names, length - 1));
    const second = await provider.list('records', names[length - 1]);
    expect(second).toEqual({ names: names.slice(length), more: false });
  });

  test('refuses a name that leads out of its folder', async () => {
    const { provider, contents } = await create();
    const { name, bytes } = await randomObject('records', 1);
    await provider.put(name, bytes);
    const escaping: ObjectName = 'records/../strew-store.json';
    const refused = { fault: 'permanent' };
    await expect(provider.get(escaping, WHOLE)).rejects.toMatchObject(refused);
    await expect(provider.put(escaping, bytes)).rejects.toMatchObject(refused);
    await expect(provider.delete(escaping)).rejects.toMatchObject(refused);
    expect(await contents()).toHaveLength(1);
    expectBytes(await provider.get(name, WHOLE), bytes);
  });

  test("fails with the signal's reason, before a request and during one", async () => {
    const { provider, contents } = await create();
    const { name, bytes } = await randomPack(FULL_SPANS);
    const reason = new Error('cancelled');
    const aborted = { signal: AbortSignal.abort(reason) };
    const abortMidway = () => {
      const controller = new AbortController();
      return { signal: controller.signal, onProgress: () => controller.abort(reason) };
    };
    await expect(provider.put(name, bytes, aborted)).rejects.toBe(reason);
    await expect(provider.put(name, bytes, abortMidway())).rejects.toBe(reason);
    // "rclone serve sftp" deletes no file that is still open, so that draft waits for a later sweep.
    const isLeft = (file: string): boolean => type !== 'rclone SFTP' || name.endsWith(file);
    await expect.poll(async () => (await contents()).filter(isLeft), { timeout: 9000 }).toEqual([]);

    await provider.put(name, bytes);
    await expect(provider.get(name, WHOLE, aborted)).rejects.toBe(reason);
    await expect(provider.get(name, WHOLE, abortMidway())).rejects.toBe(reason);
    await expect(provider.list('packs', undefined, aborted)).rejects.toBe(reason);
    await expect(provider.delete(name, aborted)).rejects.toBe(reason);
    expectBytes(await provider.get(name, WHOLE), bytes);
  });
});

describe.for(ON_DISK)('the $type provider, which has a folder,', ({ create }) => {
  test('refuses bytes that do not match their name, and keeps none of them', async () => {
    const { provider, folder } = await create();
    for (const { name, bytes } of [await randomPack(FULL_SPANS), await randomObject('roots', 99)]) {
      for (const wrong of [
        withFlippedBit(bytes, 20),
        withFlippedBit(bytes, bytes.length - 1),
        bytes.subarray(0, -1),
        concatBytes(bytes, new Uint8Array(1)),
        new Uint8Array(0),
      ]) {
        await expect(provider.put(name, wrong)).rejects.toMatchObject({ fault: 'corrupt' });
      }
    }
    expect(await storedFiles(folder)).toEqual([]);
  });

  test('checks its own copy', async () => {
    const { provider, plant } = await create();
    const { name, bytes } = await randomPack([300 * KIB, 7]);
    await expect(provider.check(name)).rejects.toMatchObject({ fault: 'absent' });
    await provider.put(name, bytes);
    expect(await provider.check(name)).toBe(true);
    for (const spoilt of [withFlippedBit(bytes, bytes.length - 1), bytes.subarray(0, 150 * KIB)]) {
      await plant({ name, bytes: spoilt });
      expect(await provider.check(name)).toBe(false);
    }
  });

  test('never spoils a good copy', async () => {
    const { provider } = await create();
    const { name, bytes } = await randomPack([1000, 1000]);
    await provider.put(name, bytes);
    await expect(provider.put(name, bytes.subarray(0, 500))).rejects.toMatchObject({
      code: 'provider',
    });
    expectBytes(await provider.get(name, WHOLE), bytes);
  });
});

describe.for([...ON_DISK, ...ON_FILE_SERVERS])('the $type provider, on a disk,', (subject) => {
  const { create } = subject;
  beforeEach(({ skip }) => skip('lacks' in subject && subject.lacks === true));

  test.each(['gone', 'an empty mount point'])(
    'is unknown, not empty, while its folder is %s',
    async (state) => {
      const { provider, folder, refresh } = await create();
      const { name, bytes } = await randomPack([10]);
      await provider.put(name, bytes);
      const elsewhere = `${folder}-unmounted`;
      onTestFinished(() => rm(elsewhere, { recursive: true, force: true }));
      await rename(folder, elsewhere);
      if (state !== 'gone') await mkdir(folder);
      await refresh();

      const unknown = { fault: 'transient', message: 'its folder is missing' };
      await expect(provider.get(name, WHOLE)).rejects.toMatchObject(unknown);
      await expect(provider.list('packs', undefined)).rejects.toMatchObject(unknown);
      await expect(provider.delete(name)).rejects.toMatchObject(unknown);
      await expect(provider.put(name, bytes)).rejects.toMatchObject(unknown);

      // This fails if the put has left anything in the folder's place.
      await rename(elsewhere, folder);
      await refresh();
      expectBytes(await provider.get(name, WHOLE), bytes);
    },
  );

  test('carries on after its subfolders are deleted', async () => {
    const { provider, folder, refresh } = await create();
    const { name, bytes } = await randomPack([10]);
    await provider.put(name, bytes);
    const root = await randomObject('roots', 10);
    await provider.put(root.name, root.bytes);
    for (const subfolder of ['packs', 'tmp'])
      await rm(join(folder, subfolder), { recursive: true });
    await refresh();
    await expect(provider.get(name, WHOLE)).rejects.toMatchObject({ fault: 'absent' });
    await provider.put(name, bytes);
    expectBytes(await provider.get(name, WHOLE), bytes);
  });
});
