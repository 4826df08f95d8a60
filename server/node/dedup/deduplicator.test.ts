import { cp, mkdir, open, readdir, readFile, rename, rm, stat, truncate } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { concatBytes, KIB, MIB, randomBytes } from '../../../web/engine/util/bytes.ts';
import { at } from '../../../web/engine/util/lists.ts';
import { digest, flipBit } from '../../../web/testing/rig.ts';
import { FolderProvider } from '../../platform/folder-provider.ts';
import { objectPath, packOf } from '../../testing/objects.ts';
import { scratchFolder } from '../../testing/scratch.ts';
import { sharedNode, WHOLE } from '../../testing/shared-node.ts';
import {
  ALICE_AND_BOB,
  blockPack,
  containerPaths,
  expectWhole,
  physicalBytes,
  putSpans,
  randomSpans,
  spanPack,
} from '../../testing/shared-packs.ts';
import { exportTenant } from '../admin.ts';
import { measureSpace } from '../space.ts';
import { runMaintenance } from './maintenance-requests.ts';

const listOf = (data: string, tenant: string, name: `packs/${string}`) =>
  `${objectPath(join(data, 'tenants', tenant), name)}.list`;

test('spans that tenants send, even together, are stored once and read back in any range', async () => {
  const { alice, bob, data } = await sharedNode(ALICE_AND_BOB);
  const common = [...randomSpans(18, 250 * KIB), ...randomSpans(30, 40), new Uint8Array(0)];
  const mixed = [...common.toReversed(), ...randomSpans(1, 5000), at(common, 3)];
  const [first, second] = await Promise.all([putSpans(alice, common), putSpans(bob, mixed)]);

  const space = await measureSpace(data);
  const distinctBytes = 18 * 250 * KIB + 30 * 40 + 5000;
  expect(space.receivedBytes).toBe(first.bytes.length + second.bytes.length);
  expect(space.physicalBytes).toBeGreaterThan(distinctBytes);
  expect(space.physicalBytes).toBeLessThan(distinctBytes + 8 * KIB);
  for (const path of await containerPaths(data)) {
    expect((await stat(path)).size).toBeLessThan(4 * MIB + 4 * KIB);
  }
  await expectWhole(alice, [first]);
  const end = second.bytes.length;
  for (const offset of [0, 31, 1860, 1900, 3001, 250 * KIB, 3 * MIB, end - 1, end, end + 9]) {
    for (const length of [0, 1, 100, 1300 * KIB]) {
      const bytes = await bob.provider.get(second.name, { offset, length });
      expect(digest(bytes)).toBe(digest(second.bytes.subarray(offset, offset + length)));
    }
  }
  expect(await bob.provider.list('packs', undefined)).toEqual({
    names: [second.name],
    more: false,
  });
});

test('blocks are matched wherever they lie in a span, and other packs stay whole', async () => {
  const { alice, bob, data } = await sharedNode(ALICE_AND_BOB);
  const blocks = randomSpans(32, 4 * KIB);
  const inSpans = (all: Uint8Array[]) => [
    concatBytes(...all.slice(0, 16)),
    concatBytes(...all.slice(16)),
  ];
  const first = await blockPack(inSpans(blocks));
  const shifted = await blockPack([
    ...inSpans([randomBytes(4 * KIB), ...blocks]),
    new Uint8Array(MIB),
  ]);
  const ragged = await packOf(127, [randomBytes(5000), randomBytes(1)]);
  await alice.provider.put(first.name, first.bytes);
  const before = await physicalBytes(data);
  await bob.provider.put(shifted.name, shifted.bytes);
  // Its head, two new blocks, and a run for each block of zeros.
  expect((await physicalBytes(data)) - before).toBeLessThan(3 * 4 * KIB + 260 * 16 + 400);
  await bob.provider.put(ragged.name, ragged.bytes);
  await expectWhole(bob, [shifted, ragged]);

  const whole = [63, 128].map((code) => packOf(code, blocks));
  for (const { name, bytes } of await Promise.all([
    ...whole,
    spanPack(randomSpans(1, 4 * MIB + 1)),
  ])) {
    await alice.provider.put(name, bytes);
    expect(digest(await readFile(objectPath(join(data, 'tenants/alice'), name)))).toBe(
      digest(bytes),
    );
  }
});

test('a check notices every kind of damage, and putting the pack again repairs it', async () => {
  const { alice, bob, data } = await sharedNode(ALICE_AND_BOB);
  const damages: [(container: string, list: string) => Promise<void>, repairsBob: boolean][] = [
    [(container) => flipBit(container, -20 * KIB), true],
    [(container) => truncate(container, 30 * KIB), true],
    [(container) => flipBit(container, 15), false],
    [(container) => rm(container), false],
    [(_, list) => flipBit(list, 25), true],
    [(_, list) => flipBit(list, -1), true],
    [(_, list) => truncate(list, 0), true],
  ];
  const repaired = { alice: [], bob: [] };
  for (const [damage, repairsBob] of damages) {
    const spans = randomSpans(4);
    const older = repaired.alice.length > 0 ? await containerPaths(data) : [];
    const [hers, his] = [await putSpans(alice, spans), await putSpans(bob, spans)];
    const container = (await containerPaths(data)).find((path) => !older.includes(path));
    await damage(container, listOf(data, 'alice', hers.name));
    expect(await alice.provider.check(hers.name)).toBe(false);

    await alice.provider.put(hers.name, hers.bytes);
    expect(await alice.provider.check(hers.name)).toBe(true);
    expect(await bob.provider.check(his.name)).toBe(repairsBob);
    await bob.provider.put(his.name, his.bytes);
    repaired.alice.push(hers);
    repaired.bob.push(his);
  }
  await runMaintenance(data, 'reclaim');
  await expectWhole(alice, repaired.alice);
  await expectWhole(bob, repaired.bob);
  expect(await containerPaths(data)).toHaveLength(damages.length);
});

test('a lost container costs only its own spans, and a lost folder is not damage', async () => {
  const { alice, data } = await sharedNode(ALICE_AND_BOB);
  const [lost, kept] = [randomSpans(1), randomSpans(1)];
  await putSpans(alice, lost);
  const container = at(await containerPaths(data), 0);
  const pack = await putSpans(alice, [...lost, ...kept]);
  await rm(container);
  const served = await alice.provider.get(pack.name, WHOLE);
  expect(digest(served)).toBe(digest(pack.bytes.slice().fill(0, -32 * KIB, -16 * KIB)));

  await rename(join(data, 'shared'), join(data, 'elsewhere'));
  await expect(alice.provider.check(pack.name)).rejects.toMatchObject({
    refusal: 'folder-missing',
  });
  // As a bare mount point, it must get no new containers.
  await mkdir(join(data, 'shared'));
  const restarted = await sharedNode(ALICE_AND_BOB, { data });
  await expectWhole(restarted.alice, [await putSpans(restarted.alice, kept)]);
  expect(await readdir(join(data, 'shared'))).toEqual([]);
});

test('a container, then its list, is durable before the put is acknowledged', async () => {
  const { alice, data } = await sharedNode(ALICE_AND_BOB);
  const { name, bytes } = await spanPack(randomSpans(2));
  const list = listOf(data, 'alice', name);
  const handle = await open(data, 'r');
  const prototype = Object.getPrototypeOf(handle);
  await handle.close();
  const { sync } = prototype;
  const synced: [inode: number, hasList: boolean][] = [];
  const spy = vi.spyOn(prototype, 'sync').mockImplementation(async function () {
    synced.push([(await this.stat()).ino, await stat(list).then(Boolean, () => false)]);
    return sync.call(this);
  });
  onTestFinished(() => spy.mockRestore());
  await alice.provider.put(name, bytes);

  const container = at(await containerPaths(data), 0);
  const order = [container, dirname(container), list, dirname(list)];
  const inodes = await Promise.all(order.map(async (path) => (await stat(path)).ino));
  const seen = inodes.map((inode) => synced.findLastIndex(([it]) => it === inode));
  expect(seen).toEqual(seen.toSorted((a, b) => a - b));
  expect(seen.map((index) => synced[index]?.[1])).toEqual([false, false, false, true]);
  expect(synced).toContainEqual([(await stat(dirname(dirname(container)))).ino, false]);
});

test('a copy is read with no server and no index, and an export needs no other folder', async () => {
  const { alice, owner, data } = await sharedNode({ ...ALICE_AND_BOB, owner: {} });
  const spans = randomSpans(5);
  const [hers, owners] = [await putSpans(alice, spans), await putSpans(owner, spans.slice(2))];
  const [copy, lone, exported] = [
    await scratchFolder(),
    await scratchFolder(),
    await scratchFolder(),
  ];
  await cp(data, copy, { recursive: true });
  await rm(join(copy, 'shared/index'), { recursive: true });
  const listing = () => readdir(copy, { recursive: true });
  const before = await listing();
  await expectWhole({ provider: new FolderProvider(copy) }, [owners]);
  await expectWhole({ provider: new FolderProvider(join(copy, 'tenants/alice')) }, [hers]);
  expect(await exportTenant(copy, 'alice', exported)).toEqual({ objects: 1, damaged: [] });
  expect(await listing()).toEqual(before);
  expect(digest(await readFile(objectPath(exported, hers.name)))).toBe(digest(hers.bytes));

  await cp(join(data, 'tenants/alice'), lone, { recursive: true });
  const provider = new FolderProvider(lone);
  await expect(provider.get(hers.name, WHOLE)).rejects.toThrow('needs the folder "shared"');
  // A folder provider's own put is a plain file, which hides the list.
  await provider.put(hers.name, hers.bytes);
  await expectWhole({ provider }, [hers]);
  expect((await provider.list('packs', undefined)).names).toEqual([hers.name]);
  await provider.delete(hers.name);
  expect((await provider.list('packs', undefined)).names).toEqual([]);

  await flipBit(at(await containerPaths(copy), 0), -1);
  expect(await exportTenant(copy, 'alice', lone)).toEqual({ objects: 0, damaged: [hers.name] });
});
