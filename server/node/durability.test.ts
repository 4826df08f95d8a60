import { open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { ObjectName } from '../../web/engine/format/names.ts';
import { KIB, MIB } from '../../web/engine/util/bytes.ts';
import { at, range } from '../../web/engine/util/lists.ts';
import { seededBytes } from '../../web/testing/rig.ts';
import { IS_SOAK } from '../../web/testing/soak.ts';
import { enrol } from '../testing/enrol.ts';
import { LACKS_GARAGE } from '../testing/garage.ts';
import { spawnNode } from '../testing/node-process.ts';
import { randomObject, randomPack, storedFiles, type TestObject } from '../testing/objects.ts';
import { scratchFolder } from '../testing/scratch.ts';
import { garageBuckets } from '../testing/scratch-bucket.ts';
import { clientOf, replyTo, startPut } from '../testing/shared-node.ts';
import { expectWhole } from '../testing/shared-packs.ts';
import { LACKS_SMALL_DISK, smallDisk } from '../testing/small-disk.ts';
import { listTenants } from './admin.ts';
import { adoptBucket } from './storage/bucket-file.ts';

// Real processes of the built command.

const newBucket = garageBuckets();
/** Every second kill comes late enough to cut overwrites. */
const KILLS = Number(process.env.STREW_TEST_KILLS ?? (IS_SOAK ? 3 : 2));

async function start(data: string, token: string, wrapper?: string[]) {
  const node = await spawnNode(['--data', data], wrapper);
  onTestFinished(async () => void (await node.stop('SIGKILL')));
  return { ...node, ...clientOf({ url: node.url, token }) };
}

test.for(['disk', 'bucket'])(
  'kill -9 during writes to a %s loses no acknowledged pack, shows no half one, and keeps the quota',
  { timeout: KILLS * 60_000 },
  async (kind, { skip }) => {
    skip(kind === 'bucket' && LACKS_GARAGE);
    const data = await scratchFolder();
    const quota = 40 * MIB;
    const { user } = await enrol(data, { user: { tenant: 'user', quota } });
    if (kind === 'bucket') await adoptBucket(data, await newBucket());
    let node = await start(data, user);

    for (const [round, dice] of seededBytes(KILLS).entries()) {
      const packs = await Promise.all(range(1, 25).map((i) => randomPack([i * 50 * KIB])));
      const sent = new Map(packs.map((pack) => [pack.name, pack]));
      const acknowledged = new Set<ObjectName>();
      const { provider, stop } = node;
      let puts = 0;
      // Each writer goes round its packs until the node dies, so that overwrites are cut too.
      const writers = range(0, 8).map(async (writer) => {
        for (let turn = 0; ; turn++) {
          const { name, bytes } = at(packs, writer + 8 * (turn % 3));
          await provider.put(name, bytes);
          acknowledged.add(name);
          if (++puts === 4 + (round % 2) * 24 + (dice % 12)) void stop('SIGKILL');
        }
      });
      for (const writer of await Promise.allSettled(writers)) {
        expect(writer).toMatchObject({ reason: { fault: 'transient' } });
      }
      expect(await stop('SIGKILL')).toBeNull();

      node = await start(data, user);
      const { names } = await node.provider.list('packs', undefined);
      const ofThisRound = names.filter((name) => sent.has(name));
      expect(ofThisRound).toEqual(expect.arrayContaining([...acknowledged]));
      await expectWhole(
        node,
        ofThisRound.map((name) => sent.get(name)),
      );
      if (round < KILLS - 1) for (const name of names) await node.provider.delete(name);
    }

    const packRoom = quota - quota / 20 - at(await listTenants(data), 1).bytes;
    const { name } = await randomPack([1]);
    expect(await replyTo(startPut(node, name, packRoom + 1))).toMatchObject([507, {}]);
    const fitting = startPut(node, name, packRoom);
    fitting.write(new Uint8Array(KIB));
    expect(await replyTo(fitting)).toMatchObject([422, {}]);
  },
);

test.skipIf(LACKS_SMALL_DISK)(
  'a really full disk loses nothing, and can be freed again',
  async () => {
    const data = await smallDisk(16 * MIB);
    const { user } = await enrol(data, { user: {} });
    let node = await start(data, user);
    const stored: TestObject[] = [];
    const store = async (object: TestObject) => {
      await node.provider.put(object.name, object.bytes);
      stored.push(object);
    };
    const isFull = { fault: 'permanent', message: 'its disk is full' };
    for (const size of [3 * MIB, 300 * KIB]) {
      const fill = async () => {
        for (;;) await store(await randomPack([size]));
      };
      for (const writer of await Promise.allSettled(range(0, 4).map(fill))) {
        expect(writer).toMatchObject({ reason: isFull });
      }
    }
    expect(stored.length).toBeGreaterThan(3);
    await store(await randomObject('records', 100 * KIB));

    const othersFile = await open(join(data, 'not-ours'), 'w');
    await expect(othersFile.writeFile(new Uint8Array(16 * MIB))).rejects.toThrow('ENOSPC');
    await othersFile.close();
    for (const again of stored.slice()) await expect(store(again)).rejects.toMatchObject(isFull);
    expect(node.log()).toContain('"error":"disk-full"');

    await node.stop('SIGKILL');
    node = await start(data, user);
    await expectWhole(node, stored);
    expect(await storedFiles(data)).toHaveLength(stored.length + 1);
    await rm(join(data, 'not-ours'));
    for (const { name } of stored.splice(0, 3)) await node.provider.delete(name);
    await store(await randomPack([300 * KIB]));
    await expectWhole(node, stored);
  },
);

test.skipIf(process.platform === 'win32')(
  'a limit on file size, which cuts a write short as a full disk does, loses nothing',
  async () => {
    const data = await scratchFolder();
    const { user } = await enrol(data, { user: {} });
    const [large, small] = [await randomPack([3 * MIB]), await randomPack([100 * KIB])];
    const unlimited = await start(data, user);
    await unlimited.provider.put(large.name, large.bytes);
    await unlimited.stop('SIGKILL');

    const node = await start(data, user, ['sh', '-c', 'ulimit -f 1500 && exec "$@"', 'sh']);
    for (const { name, bytes } of [large, await randomPack([2 * MIB])]) {
      await expect(node.provider.put(name, bytes)).rejects.toThrow('its disk is full');
    }
    await node.provider.put(small.name, small.bytes);
    await expectWhole(node, [large, small]);
    expect(await storedFiles(data)).toHaveLength(3);
  },
);

test('on SIGTERM a node finishes the put under way, turns new ones away, and exits with 0', async () => {
  const data = await scratchFolder();
  const { user } = await enrol(data, { user: {} });
  const node = await start(data, user);
  const { name, bytes } = await randomPack([MIB]);
  const put = startPut(node, name, bytes.length);
  put.write(bytes.subarray(0, KIB));
  await expect.poll(() => storedFiles(data), { timeout: 9000 }).toHaveLength(2);
  const exitCode = node.stop('SIGTERM');
  const health = async () => (await fetch(`${node.url}/health`)).status;
  await expect.poll(health, { timeout: 5000 }).toBe(503);
  await expect(node.provider.put(name, bytes)).rejects.toMatchObject({
    fault: 'transient',
    message: 'it is shutting down',
  });
  expect(await replyTo(put.end(bytes.subarray(KIB)))).toEqual([204, undefined]);
  expect(await exitCode).toBe(0);
  expect(await storedFiles(data)).toContain(name.slice('packs/'.length));
});
