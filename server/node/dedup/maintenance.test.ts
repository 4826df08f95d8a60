import { cp, readFile, rename, rm, stat, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { KIB, randomBytes } from '../../../web/engine/util/bytes.ts';
import { at, sum } from '../../../web/engine/util/lists.ts';
import { objectPath, type TestObject } from '../../testing/objects.ts';
import { scratchFolder } from '../../testing/scratch.ts';
import { sharedNode } from '../../testing/shared-node.ts';
import {
  ALICE_AND_BOB,
  containerPaths,
  expectWhole,
  physicalBytes,
  putSpans,
  randomSpans,
} from '../../testing/shared-packs.ts';
import { NodeLog } from '../http/log.ts';
import { FolderStore } from '../storage/folder-store.ts';
import * as files from '../util/files.ts';
import { ContainerStore } from './container-store.ts';
import { completeIndex, MAINTENANCE_TASKS, reclaimRoutinely } from './maintenance.ts';
import { runMaintenance } from './maintenance-requests.ts';
import { SharedFolder } from './shared-folder.ts';

const { signal } = new AbortController();

/** A container store with no background maintenance, with the default tenant's store. */
async function containerRig() {
  const data = await scratchFolder();
  await new FolderStore(data).prepare();
  const containers = (await ContainerStore.claim(
    new SharedFolder(data),
    expect.unreachable,
  )) as ContainerStore;
  onTestFinished(() => containers.close());
  await completeIndex(containers, signal);
  const store = new FolderStore(data, undefined, {
    put: (received) => containers.put('default', received).then(() => true),
    deleteList: (path) => containers.deleteList('default', path),
  });
  const provider = {
    put: (name, bytes) => store.put(name, [bytes]),
    get: (name, range) =>
      store.read(name, range, async (reader) => {
        const bytes = new Uint8Array(reader.length);
        await reader.fill(bytes);
        return bytes;
      }),
  };
  return { data, containers, store, provider };
}

test('puts, deletes and reads beside compaction and rebuilds keep every pack, and exact counts', async () => {
  const rig = await containerRig();
  const { containers, store } = rig;
  const pool = randomSpans(12, 100);
  const step = fc.record({
    picks: fc.array(fc.nat(pool.length - 1), { minLength: 1, maxLength: 5 }),
    keeps: fc.boolean(),
  });
  const writers = fc.array(fc.array(step, { minLength: 3, maxLength: 6 }), {
    minLength: 2,
    maxLength: 3,
  });
  const scenario = fc.asyncProperty(writers, async (scripts) => {
    const kept = new Map<TestObject, number[]>();
    let isWriting = true;
    const maintenance = async () => {
      for (let round = 0; isWriting; round++) {
        await MAINTENANCE_TASKS[round % 3 === 1 ? 'reindex' : 'reclaim'](containers, signal);
      }
    };
    const write = async (script) => {
      for (const { picks, keeps } of script) {
        const pack = await putSpans(
          rig,
          picks.map((pick) => pool[pick]),
        );
        await expectWhole(rig, [pack]);
        if (keeps) kept.set(pack, picks);
        else await store.delete(pack.name);
      }
    };
    const writing = Promise.all(scripts.map(write)).finally(() => (isWriting = false));
    await Promise.all([writing, maintenance()]);

    await MAINTENANCE_TASKS.reclaim(containers, signal);
    await expectWhole(rig, kept.keys());
    const { tenants, unreferencedBytes } = await MAINTENANCE_TASKS.shares(containers, signal);
    expect(sum(tenants.map((it) => it.referencedBytes))).toBe(
      [...kept.values()].flat().length * 100,
    );
    expect(unreferencedBytes).toBe(0);
    for (const { name } of kept.keys()) await store.delete(name);
    await reclaimRoutinely(containers, signal);
    expect(await containerPaths(rig.data)).toEqual([]);
  });
  await fc.assert(scenario, {
    seed: 6,
    numRuns: 6 * Number(process.env.STREW_FUZZ ?? 1),
    endOnFailure: true,
  });
});

test('a put that builds on unused spans keeps them, wherever it falls in a sweep', async () => {
  const rig = await containerRig();
  const { containers, store } = rig;
  onTestFinished(() => void vi.restoreAllMocks());
  const unusedSpans = async () => {
    const spans = randomSpans(2);
    await store.delete((await putSpans(rig, spans)).name);
    return spans;
  };

  // A whole sweep runs after a put has found its spans, and before it writes its list.
  const { writeSynced } = files;
  const forEarly = await unusedSpans();
  const writing = vi.spyOn(files, 'writeSynced').mockImplementationOnce(async (...args) => {
    expect(await MAINTENANCE_TASKS.reclaim(containers, signal)).toEqual({ freedBytes: 0 });
    return writeSynced(...args);
  });
  const early = await putSpans(rig, forEarly);
  expect(writing).toHaveBeenCalledOnce();

  // A whole put runs after a sweep has read the lists, and before it compacts.
  const forLate = await unusedSpans();
  let late: TestObject;
  vi.spyOn(containers.shared, 'users')
    .mockResolvedValueOnce([])
    .mockImplementationOnce(async () => {
      late = await putSpans(rig, forLate);
      return [];
    });
  await MAINTENANCE_TASKS.reclaim(containers, signal);
  await expectWhole(rig, [early, late]);
});

test('a read goes on through compaction, and one of a deleted pack fails rather than lie', async () => {
  const rig = await containerRig();
  const spans = randomSpans(6);
  const [gone, kept] = [await putSpans(rig, spans), await putSpans(rig, spans.slice(3))];
  const readAcross = ({ name, bytes }: TestObject) =>
    rig.store.read(name, { offset: 0, length: bytes.length }, async (reader) => {
      const read = new Uint8Array(bytes.length);
      await reader.fill(read.subarray(0, 20 * KIB));
      await rig.store.delete(gone.name);
      expect((await MAINTENANCE_TASKS.reclaim(rig.containers, signal)).freedBytes).toBeGreaterThan(
        48 * KIB,
      );
      await reader.fill(read.subarray(20 * KIB));
      return Buffer.compare(read, bytes);
    });
  expect(await readAcross(kept)).toBe(0);
  await rig.provider.put(gone.name, gone.bytes);
  await expect(readAcross(gone)).rejects.toMatchObject({ fault: 'transient' });
});

test('an index that is wrong neither deletes nor serves nor overwrites a span', async () => {
  const rig = await containerRig();
  const { index } = rig.containers.indexer;
  const pack = await putSpans(rig, randomSpans(2));
  index.clearReferences();
  await reclaimRoutinely(rig.containers, signal);
  const container = at(await containerPaths(rig.data), 0).slice(-16);
  vi.spyOn(index, 'find').mockReturnValue({ container, slot: 1 });
  await expectWhole(rig, [await putSpans(rig, randomSpans(1)), pack]);
});

test('a node keeps a sound index, and rebuilds one that is missing or damaged', async () => {
  const data = await scratchFolder();
  const database = join(data, 'shared/index/data.mdb');
  const spans = randomSpans(8);
  const damages = [
    undefined,
    () => rm(join(data, 'shared/index'), { recursive: true }),
    () => truncate(database, 9000),
    async () => writeFile(database, randomBytes((await stat(database)).size)),
    () => rm(join(data, 'shared/index/seal.json')),
  ];
  const first = await sharedNode(ALICE_AND_BOB, { data });
  await putSpans(first.alice, spans);
  await first.node.close();
  for (const [i, damage] of damages.entries()) {
    await damage?.();
    let logged = '';
    const log = new NodeLog('problems', { write: (line) => (logged += line) });
    const { node, bob } = await sharedNode(ALICE_AND_BOB, { data, log });
    await expectWhole(bob, [await putSpans(bob, spans)]);
    expect(await physicalBytes(data)).toBeLessThan(9 * 16 * KIB);
    expect((await runMaintenance(data, 'shares')).tenants).toMatchObject([
      { tenant: 'alice', referencedBytes: 128 * KIB },
      { tenant: 'bob', referencedBytes: (i + 1) * 128 * KIB },
    ]);
    await node.close();
    expect(logged.includes('index built')).toBe(damage !== undefined);
  }
});

test('nothing is reclaimed while a tenant’s folder is away', async () => {
  const { alice, data, node } = await sharedNode(ALICE_AND_BOB);
  const pack = await putSpans(alice, randomSpans(2));
  await node.close();
  const [home, away] = [join(data, 'tenants/alice'), join(data, 'away')];
  await rename(home, away);
  await runMaintenance(data, 'reindex');
  await expect(runMaintenance(data, 'reclaim')).rejects.toThrow(`while ${home} is missing`);
  await rename(away, home);
  await expectWhole((await sharedNode(ALICE_AND_BOB, { data })).alice, [pack]);
});

test('a second node on a folder stores packs whole, and a node on a copy shares them', async () => {
  const { alice, data } = await sharedNode(ALICE_AND_BOB);
  const spans = randomSpans(2);
  const hers = await putSpans(alice, spans);
  const second = await sharedNode(ALICE_AND_BOB, { data });
  const his = await putSpans(second.bob, spans);
  expect(await readFile(objectPath(join(data, 'tenants/bob'), his.name))).toHaveLength(
    his.bytes.length,
  );
  await expectWhole(second.alice, [hers]);
  await second.node.close();

  const copy = await scratchFolder();
  await cp(data, copy, { recursive: true });
  await putSpans((await sharedNode(ALICE_AND_BOB, { data: copy })).bob, spans);
  expect((await physicalBytes(copy)) - (await physicalBytes(data))).toBeLessThan(KIB);
});

test('a container store that has lost its claim neither shares nor deletes', async () => {
  const rig = await containerRig();
  await rig.store.delete((await putSpans(rig, randomSpans(1))).name);
  await rm(join(rig.data, 'shared/running'), { recursive: true });
  await expect(putSpans(rig, randomSpans(1))).rejects.toThrow('taken it over');
  await expect(MAINTENANCE_TASKS.reclaim(rig.containers, signal)).rejects.toThrow('taken it over');
  expect(await containerPaths(rig.data)).toHaveLength(1);
});
