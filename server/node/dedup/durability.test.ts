import { open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { KIB, MIB } from '../../../web/engine/util/bytes.ts';
import { range, sum } from '../../../web/engine/util/lists.ts';
import { seededBytes } from '../../../web/testing/rig.ts';
import { enrol } from '../../testing/enrol.ts';
import { spawnNode } from '../../testing/node-process.ts';
import type { TestObject } from '../../testing/objects.ts';
import { scratchFolder } from '../../testing/scratch.ts';
import { clientOf } from '../../testing/shared-node.ts';
import {
  ALICE_AND_BOB,
  expectWhole,
  physicalBytes,
  putSpans,
  randomSpans,
  spanPack,
} from '../../testing/shared-packs.ts';
import { LACKS_SMALL_DISK, smallDisk } from '../../testing/small-disk.ts';
import { runMaintenance } from './maintenance-requests.ts';

// Real processes of the built command.

const KILLS = Number(process.env.STREW_TEST_KILLS ?? 2);

async function start(data: string, tokens: Record<'alice' | 'bob', string>) {
  const node = await spawnNode(['--data', data]);
  onTestFinished(async () => void (await node.stop('SIGKILL')));
  const [alice, bob] = [tokens.alice, tokens.bob].map((token) =>
    clientOf({ url: node.url, token }),
  );
  return { ...node, alice, bob };
}

test('kill -9 during puts, deletes and compaction loses no acknowledged pack, and leaks no space', {
  timeout: KILLS * 60_000,
}, async () => {
  const data = await scratchFolder();
  const tokens = await enrol(data, ALICE_AND_BOB);
  const sent = new Map<string, { pack: TestObject; spans: Uint8Array[] }>();
  const acknowledged = { alice: new Set<string>(), bob: new Set<string>() };
  const live = new Set<Uint8Array>();
  let node = await start(data, tokens);

  for (const dice of seededBytes(KILLS)) {
    const { stop } = node;
    const pool = randomSpans(4);
    let puts = 0;
    const write = async (tenant: 'alice' | 'bob') => {
      const { provider } = node[tenant];
      // Each pack takes over some spans of the one before, which two times in three is deleted.
      for (let turn = 0, last: TestObject | undefined; ; turn++) {
        pool.push(...randomSpans(3));
        const spans = pool.slice(-7);
        const pack = await spanPack(spans);
        sent.set(pack.name, { pack, spans });
        await provider.put(pack.name, pack.bytes);
        acknowledged[tenant].add(pack.name);
        if (++puts === 20 + (dice % 16)) setTimeout(() => stop('SIGKILL'), dice % 7);
        if (last && turn % 3 > 0) {
          acknowledged[tenant].delete(last.name);
          await provider.delete(last.name);
        }
        last = pack;
      }
    };
    const dead = new AbortController();
    // This gives the node the claim, so that it and not this process does the reclaiming.
    await putSpans(node.alice, []).then(({ name }) => node.alice.provider.delete(name));
    const reclaiming = (async () => {
      for (;;) await runMaintenance(data, 'reclaim', dead);
    })().catch((error) => error);
    for (const writer of await Promise.allSettled((['alice', 'bob', 'bob'] as const).map(write))) {
      expect(writer).toMatchObject({ reason: { fault: 'transient' } });
    }
    dead.abort();
    expect(await reclaiming).toMatchObject({ name: 'AbortError' });
    expect(await stop('SIGKILL')).toBeNull();

    node = await start(data, tokens);
    await runMaintenance(data, 'reclaim');
    live.clear();
    for (const tenant of ['alice', 'bob'] as const) {
      const { names } = await node[tenant].provider.list('packs', undefined);
      expect(names).toEqual(expect.arrayContaining([...acknowledged[tenant]]));
      await expectWhole(
        node[tenant],
        names.map((name) => sent.get(name).pack),
      );
      for (const span of names.flatMap((name) => sent.get(name).spans)) live.add(span);
    }
    const { tenants, unreferencedBytes } = await runMaintenance(data, 'shares');
    expect(sum(tenants.map((it) => it.apportionedBytes))).toBe(live.size * 16 * KIB);
    expect(unreferencedBytes).toBe(0);
  }
});

test.skipIf(LACKS_SMALL_DISK)(
  'a full disk loses no shared pack, hides who holds what, and is freed by deleting',
  async () => {
    const data = await smallDisk(16 * MIB);
    const tokens = await enrol(data, ALICE_AND_BOB);
    let node = await start(data, tokens);
    const stored: TestObject[] = [];
    const common = randomSpans(64);
    const isFull = { fault: 'permanent', message: 'its disk is full' };
    const fill = async () => {
      for (;;) stored.push(await putSpans(node.bob, [...common, ...randomSpans(48)]));
    };
    await expect(fill()).rejects.toMatchObject(isFull);
    expect(sum(stored.map(({ bytes }) => bytes.length))).toBeGreaterThan(24 * MIB);
    const tooMany = range(0, 3).flatMap(() => common);
    await expect(putSpans(node.alice, tooMany)).rejects.toMatchObject(isFull);

    const othersFile = await open(join(data, 'not-ours'), 'w');
    await node.stop('SIGKILL');
    await rm(join(data, 'shared/index'), { recursive: true });
    await expect(othersFile.writeFile(new Uint8Array(16 * MIB))).rejects.toThrow('ENOSPC');
    await othersFile.close();
    node = await start(data, tokens);
    await expectWhole(node.bob, stored);
    const before = await physicalBytes(data);
    for (const { name } of stored.splice(0, 8)) await node.bob.provider.delete(name);
    await runMaintenance(data, 'reclaim');
    expect(before - (await physicalBytes(data))).toBeGreaterThan(6 * MIB);

    await runMaintenance(data, 'shares');
    const freed = await physicalBytes(data);
    await expectWhole(node.alice, [await putSpans(node.alice, common)]);
    expect((await physicalBytes(data)) - freed).toBeLessThan(4 * KIB);
    await expectWhole(node.bob, stored);
  },
);
