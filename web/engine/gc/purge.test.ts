import { expect, test } from 'vitest';
import { contentsOf, THREE } from '../../testing/drive.ts';
import { catalogOf } from '../../testing/forger.ts';
import { lastingCache, MemoryWorld } from '../../testing/memory-world.ts';
import { fetchFile, seededBytes, sourcesOf, store } from '../../testing/rig.ts';
import { eventually } from '../../testing/virtual-time.ts';
import { SnapshotMaker } from '../catalog/index.ts';
import { isSegment } from '../catalog/record.ts';
import { ProviderError } from '../errors.ts';

// A purge beside another device's ordinary snapshot.

const { signal } = new AbortController();

async function start() {
  const world = new MemoryWorld();
  const ownCache = lastingCache();
  const collector = await world.create(THREE, { k: 2, r: 1, cache: ownCache });
  for (const name of ['kept', 'erased']) await store(collector, { [name]: name });
  await collector.remove(await collector.get('erased'));
  const cache = lastingCache();
  await world.open(THREE, { cache });
  const maker = new SnapshotMaker(catalogOf(cache), () => 2);
  const held = new Map();
  const rules = { holds: 0, mayDelete: true, beforePackGoes: async () => {} };
  world.beforeChange = async (_provider, verb, name) => {
    if (verb === 'delete' && name.startsWith('packs/')) await rules.beforePackGoes(name);
    else if (verb === 'delete' && !rules.mayDelete)
      throw new ProviderError('permanent', 'this token may not delete');
    if (verb !== 'put' || !name.startsWith('records/f')) return;
    if (!held.has(name) && held.size < rules.holds) {
      const hold = {};
      hold.released = new Promise((release) => Object.assign(hold, { release }));
      held.set(name, hold);
    }
    await held.get(name)?.released;
  };
  /** Runs a task up to its snapshot's record. Gives a function that lets it finish. */
  const upToSnapshot = async (task) => {
    rules.holds += 1;
    const running = task();
    await eventually(() => held.size).toBe(rules.holds);
    const { release } = [...held.values()].at(-1);
    return () => {
      release();
      return running;
    };
  };
  const purge = async () => expect((await collector.gc({ now: true })).left).toEqual([]);
  const snapshot = () => maker.make(signal);
  const ownSnapshot = () => new SnapshotMaker(catalogOf(ownCache), () => 2).make(signal);
  return { world, collector, rules, upToSnapshot, purge, snapshot, ownSnapshot };
}

async function expectNoDispute(world) {
  const vault = await world.open(THREE);
  expect((await vault.gc()).left).toEqual([]);
  expect(await vault.verify()).toMatchObject({ verdict: 'sound' });
  expect(await contentsOf(vault)).toEqual({ kept: 'kept' });
  for (const { id } of await vault.history.list())
    expect(await contentsOf(await vault.history.at(id))).toEqual({ kept: 'kept' });
  expect(world.names('a', 'records/f')).toHaveLength(1);
}

test('a snapshot that was proposed before a purge, and lands after it, is given up', async () => {
  const { world, upToSnapshot, purge, snapshot } = await start();
  const finishSnapshot = await upToSnapshot(snapshot);
  const segments = [...world.objectsAt('a')].filter(([, bytes]) => isSegment(bytes));
  await purge();
  // As if this provider had missed their deletion.
  for (const [name, bytes] of segments) world.objectsAt('a').set(name, bytes);
  await finishSnapshot();
  await expectNoDispute(world);
});

test.each(['before', 'after'])(
  'a purge outlasts a snapshot that was begun meanwhile, and lands %s it',
  async (when) => {
    const { world, rules, upToSnapshot, purge, snapshot } = await start();
    const steps = [await upToSnapshot(purge), await upToSnapshot(snapshot)];
    const [finishPurge] = steps;
    for (const finish of when === 'after' ? steps : steps.reverse()) {
      rules.mayDelete = finish === finishPurge;
      await finish();
    }
    rules.mayDelete = true;
    await expectNoDispute(world);
  },
);

test('a collector that is stopped before it makes its purge again does so at its next run', async () => {
  const { world, collector, rules, upToSnapshot, snapshot } = await start();
  const stop = new AbortController();
  const finishPurge = await upToSnapshot(() =>
    collector.gc({ now: true, signal: stop.signal }).catch(({ name }) => name),
  );
  rules.mayDelete = false;
  await snapshot();
  rules.mayDelete = true;
  const { beforeChange } = world;
  world.beforeChange = async (provider, verb, name) => {
    if (verb === 'delete') stop.abort();
    await beforeChange(provider, verb, name);
  };
  expect(await finishPurge()).toBe('AbortError');
  expect((await (await world.open(THREE)).gc()).left).toEqual([expect.stringMatching('not agree')]);
  expect((await collector.gc()).left).toEqual([]);
  await expectNoDispute(world);
});

test('a collector finishes its purge after another device’s snapshot and one of its own', async () => {
  const { world, collector, rules, upToSnapshot, snapshot, ownSnapshot } = await start();
  const finishPurge = await upToSnapshot(() => collector.gc({ now: true }));
  rules.mayDelete = false;
  await finishPurge();
  expect([await snapshot(), await ownSnapshot()]).toEqual([true, true]);
  rules.mayDelete = true;
  expect((await (await world.open(THREE)).gc()).left).toEqual([expect.stringMatching('not agree')]);
  expect((await collector.gc()).left).toEqual([]);
  await expectNoDispute(world);
});

test('a purge checks a snapshot that an append-only device has made during the collection', async () => {
  const { world, rules, purge, snapshot } = await start();
  const stored = world.names('a', 'packs');
  let making: Promise<unknown> | undefined;
  rules.beforePackGoes = async (name) => {
    if (!stored.includes(name)) return;
    rules.mayDelete = false;
    making ??= snapshot();
    await making;
    rules.mayDelete = true;
  };
  await purge();
  expect(await making).toBe(true);
  await expectNoDispute(world);
});

test('a purge of the stripes that it has freed needs no deletion to be believed', async () => {
  const world = new MemoryWorld();
  const vault = await world.create(THREE, { k: 2, r: 1 });
  await store(vault, { kept: 'kept' });
  const upload = vault.upload(sourcesOf({ cancelled: 'cancelled' }));
  world.beforeChange = async (_provider, _verb, name) => {
    if (name.startsWith('records/')) upload.cancel();
  };
  await upload.done.catch(String);
  await upload.settled;
  await vault.discardUpload(upload.id);
  await vault.settled();
  const before = world.copy();
  expect((await vault.gc()).deletedPacks).toBe(3);
  // As if delayed requests had brought back all that it replaced.
  for (const provider of 'abc') {
    for (const name of before.names(provider, 'records'))
      world.objectsAt(provider).set(name, before.objectsAt(provider).get(name));
  }
  expect(await (await world.open(THREE)).verify()).toMatchObject({ verdict: 'sound' });
  expect((await (await world.open(THREE)).gc()).left).toEqual([]);
});

test('a repacked file that is restored at any moment of a purge reads, or is reported', async () => {
  const before = new MemoryWorld();
  const vault = await before.create(THREE, { k: 2, r: 1 });
  for (const name of ['kept', 'restored'])
    await store(vault, { [name]: name, [`bulk/${name}`]: seededBytes(100_000 + name.length) });
  await vault.remove(await vault.get('bulk'));
  expect((await vault.gc({ now: true })).repackedStripes).toBe(2);
  await store(vault, { empty: '' });
  const [{ id }] = await vault.history.list();
  await vault.remove(await vault.get('restored'));
  await vault.settled();
  const outcomes = new Set();
  for (let moment = 1; ; moment++) {
    const world = before.copy();
    const restorer = await world.open(THREE);
    const past = await restorer.history.at(id);
    const file = await past.get('restored');
    const records = [];
    let restoring: ReturnType<typeof restorer.history.restore> | undefined;
    world.beforeChange = async (_provider, verb, name) => {
      if (verb !== 'put' || !name.startsWith('records/')) return;
      if (!records.includes(name)) records.push(name);
      if (name !== records[moment - 1]) return;
      restoring ??= restorer.history.restore(past, [file]);
      await restoring;
    };
    await (await world.open(THREE)).gc({ now: true });
    if (!restoring) break;
    const { doubtful, lost } = await restoring;
    const isRestored = doubtful.length + lost.length === 0;
    outcomes.add(isRestored);
    if (isRestored)
      expect(String(await fetchFile(await world.open(THREE), 'restored'))).toBe('restored');
  }
  expect(outcomes).toEqual(new Set([true, false]));
});
