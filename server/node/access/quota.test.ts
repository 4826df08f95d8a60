import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { MAX_OBJECT_BYTES } from '../../../web/engine/format/names.ts';
import { KIB, MIB } from '../../../web/engine/util/bytes.ts';
import { at, range } from '../../../web/engine/util/lists.ts';
import { seededBytes } from '../../../web/testing/rig.ts';
import { LACKS_GARAGE } from '../../testing/garage.ts';
import { objectPath, randomObject, randomPack, storedFiles } from '../../testing/objects.ts';
import { garageBuckets } from '../../testing/scratch-bucket.ts';
import { type Client, replyTo, sharedNode, startPut, WHOLE } from '../../testing/shared-node.ts';
import { listTenants, untilInEffect } from '../admin.ts';
import { DRAFT_ALLOWANCE_BYTES } from './quota.ts';
import { setQuota } from './tenants.ts';

const SIZE = 10_000;
const newBucket = garageBuckets();

const records = (count: number, size = SIZE) =>
  Promise.all(range(0, count).map(() => randomObject('records', size)));

/** Whether the object was taken. Any refusal but the quota's fails the test. */
const tryPut = ({ provider }: Client, { name, bytes }) =>
  provider.put(name, bytes).then(
    () => true,
    (error) => (error.refusal === 'over-quota' ? false : Promise.reject(error)),
  );

async function takenOf(client: Client, objects): Promise<number> {
  return (await Promise.all(objects.map((it) => tryPut(client, it)))).filter(Boolean).length;
}

describe.for(['disk', 'bucket'])('a quota on a %s', (kind) => {
  beforeEach(({ skip }) => skip(kind === 'bucket' && LACKS_GARAGE));
  const nodeWith = async (quota: number) =>
    sharedNode(
      { user: { tenant: 'user', quota } },
      kind === 'bucket' ? { bucket: await newBucket() } : {},
    );

  test('takes exactly what fits of many puts at once', async () => {
    const { user, data } = await nodeWith(10 * SIZE);
    expect(await takenOf(user, await records(30))).toBe(10);
    expect(at(await listTenants(data), 1)).toMatchObject({ objects: 10, bytes: 10 * SIZE });
  });

  test('stays exact through racing puts, overwrites and deletes of the same names', async () => {
    const { user, data } = await nodeWith(5 * SIZE);
    const contested = await records(8);
    await Promise.all(
      range(0, 12).map(async (client) => {
        for (const dice of seededBytes(12, client)) {
          const object = at(contested, dice % 8);
          await (dice < 160 ? tryPut(user, object) : user.provider.delete(object.name));
        }
      }),
    );
    const { objects } = at(await listTenants(data), 1);
    expect(await takenOf(user, await records(8))).toBe(5 - objects);
  });
});

test('a full tenant can still repair a pack, write a record and free space', async () => {
  const { user } = await sharedNode({ user: { tenant: 'user', quota: 100 * KIB } });
  const pack = await randomPack([94 * KIB]);
  const next = await randomPack([1]);
  expect(await tryPut(user, pack)).toBe(true);
  await expect(user.provider.put(next.name, next.bytes)).rejects.toThrow(
    'your quota there is full (96.3 kB of 102 kB is used, and 4.1 kB more does not fit)',
  );
  expect(await tryPut(user, pack)).toBe(true);
  expect(await takenOf(user, await records(3, 9))).toBe(1);
  await user.provider.delete(pack.name);
  expect(await tryPut(user, next)).toBe(true);
});

test('refuses from Content-Length before the body, and a chunked body at its end', async () => {
  const { user, data } = await sharedNode({ user: { tenant: 'user', quota: SIZE } });
  const { name, bytes } = await randomObject('records', SIZE + 1);
  const refused = [507, { error: 'over-quota' }];
  expect(await replyTo(startPut(user, name, bytes.length))).toMatchObject(refused);
  expect(await replyTo(startPut(user, name).end(bytes))).toMatchObject(refused);
  expect(await storedFiles(join(data, 'tenants/user'))).toEqual([]);
});

test('puts that never finish cannot fill the disk', async () => {
  const { user, data } = await sharedNode({ user: { tenant: 'user', quota: MIB } });
  const { name } = await randomPack([1]);
  const allowed = Math.floor((DRAFT_ALLOWANCE_BYTES + MIB) / MAX_OBJECT_BYTES.packs);
  for (const _ of range(0, allowed)) startPut(user, name);
  await expect
    .poll(() => storedFiles(join(data, 'tenants/user')), { timeout: 9000 })
    .toHaveLength(allowed);
  expect(await replyTo(startPut(user, name))).toMatchObject([429, {}]);
});

test('a quota that is set on a running node counts what is there, and what is arriving', async () => {
  const { user, data } = await sharedNode({ user: {} });
  const [first, second, slow, late] = await records(4);
  expect(await takenOf(user, [first, second])).toBe(2);
  const put = startPut(user, slow.name, SIZE);
  await setQuota(data, 'default', SIZE);
  await untilInEffect();
  expect(await tryPut(user, late)).toBe(false);
  expect(await replyTo(put.end(slow.bytes))).toMatchObject([507, {}]);
  expect(await user.provider.get(second.name, WHOLE)).toEqual(second.bytes);

  await setQuota(data, 'default', undefined);
  await untilInEffect();
  expect(await tryPut(user, late)).toBe(true);
});

test('an object that vanished from the disk stops counting', async () => {
  const { user, data } = await sharedNode({ user: { tenant: 'user', quota: SIZE } });
  const [lost, next] = await records(2);
  await tryPut(user, lost);
  await rm(objectPath(join(data, 'tenants/user'), lost.name));
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + 3_600_000);
  onTestFinished(() => clock.mockRestore());
  expect(await tryPut(user, next)).toBe(true);
});
