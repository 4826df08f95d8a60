import { expect, test } from 'vitest';
import { beforeNextRecord, contentsOf } from '../../testing/drive.ts';
import { configOf, MemoryWorld, statesDuring } from '../../testing/memory-world.ts';
import { fetchFile, sourcesOf, store } from '../../testing/rig.ts';
import { eventually } from '../../testing/virtual-time.ts';
import { ProviderError } from '../errors.ts';

// Interleavings that are too rare for the simulation to be sure to meet.

const fileOf = (names: string) => ({ providers: [...names].map(configOf) });

/**
 * Uploads "once", whose stripe is marked as its version is recorded. `readAgain` is its source from
 * then on.
 */
async function uploadMarked(readAgain) {
  const world = new MemoryWorld();
  const file = fileOf('ABCD');
  const [writer, collector] = [await world.create(file), await world.open(file)];
  const records = new Set<string>();
  const held = [];
  // In order: the upload's checkpoint, its file, the discarding of the checkpoint, the mark.
  const isHeld = (name) => [1, 3].includes([...records].indexOf(name));
  world.beforeChange = async (_provider, verb, name) => {
    if (verb !== 'put' || !name.startsWith('records/')) return;
    records.add(name);
    if (isHeld(name)) await new Promise((resolve) => held.push(resolve));
  };
  const [source] = sourcesOf({ once: 'read once' });
  let reads = 0;
  const read = (...range) =>
    reads++ === 0
      ? source.read(...range)
      : collecting.then(() => readAgain({ world, collector, upload }));
  const upload = writer.upload([{ ...source, read }]);
  await eventually(() => held.length).toBe(4);
  await collector.refresh();
  await collector.discardUpload(upload.id);
  const collecting = collector.gc();
  await eventually(() => held.length).toBe(8);
  world.beforeChange = async () => {};
  for (const release of held) release();

  expect((await upload.done).skipped).toEqual([{ path: 'once', cause: 'It has gone.' }]);
  await collecting;
  return world.open(file);
}

test('a version that was recorded as its stripe was marked stays, if the source has gone', async () => {
  const vault = await uploadMarked(() => Promise.reject(new Error('It has gone.')));
  expect(String(await fetchFile(vault, 'once'))).toBe('read once');
});

test('it also stays if the version that should replace it loses its data', async () => {
  let reads = 0;
  const vault = await uploadMarked(async ({ world, collector, upload }) => {
    if (reads++ > 0) throw new Error('It has gone.');
    const records = new Set<string>();
    let sweeping: Promise<unknown> | undefined;
    // The new stripe's checkpoint comes first, and then the file.
    world.beforeChange = async (_provider, _verb, name) => {
      if (!name.startsWith('records/') || [...records.add(name)][1] !== name) return;
      sweeping ??= collector
        .refresh()
        .then(() => collector.discardUpload(upload.id))
        .then(() => collector.gc());
      await sweeping;
    };
    return new TextEncoder().encode('read once');
  });
  await vault.gc({ now: true });
  expect(await contentsOf(vault)).toEqual({ once: 'read once' });
});

test.each([
  ['expire', (vault) => vault.gc({ now: true })],
  [
    'get deleted',
    (vault, entry) => expect(vault.versions.delete(entry, entry)).rejects.toThrow('may be lost'),
  ],
])('a version does not %s under a restore whose data a collector takes', async (_verb, drop) => {
  const world = new MemoryWorld();
  const file = fileOf('ABCDEF');
  const vault = await world.create(file);
  for (const f of ['old', 'new']) await store(vault, { f });
  await vault.retention.set({ versionDays: 0 });
  const [seeing, blind] = [await world.open(file), await world.open(file)];
  // The restore's record reaches A alone, from its writer and then from the collector that sees it.
  let restoreRecord: string | undefined;
  const held = [];
  world.beforeChange = async (provider, _verb, name) => {
    restoreRecord ??= name;
    if (name === restoreRecord && provider !== 'A')
      await new Promise((resolve) => held.push(resolve));
  };
  const entry = await vault.get('f');
  const restoring = vault.versions.restore(entry, entry.earlier[0]).catch(String);
  await eventually(() => held.length).toBe(5);
  const dropping = drop(seeing, entry);
  await eventually(() => held.length).toBe(10);
  world.down.add('A');
  await blind.gc({ now: true });
  world.down.clear();
  world.beforeChange = async () => {};
  for (const release of held) release();

  expect(await restoring).toMatch('has just deleted');
  await dropping;
  expect(await contentsOf(await world.open(file))).toEqual({ f: 'new' });
});

test('a wiped member that is added again keeps its id, and gets its own packs back', async () => {
  const world = new MemoryWorld();
  await store(await world.create(fileOf('ABCDEF')), { one: 'first' });
  const packs = world.names('A', 'packs');
  world.objectsAt('A').clear();
  const vault = await world.open({ ...fileOf('BCDEF'), app: 'https://drive.example/' });
  await vault.changeProviders({ add: configOf('A') });
  await vault.repair();
  expect(vault.limits.providers).toBe(6);
  expect(JSON.parse(vault.recoveryKit()).app).toBe('https://drive.example/');
  expect(world.names('A', 'packs')).toEqual(packs);
});

test('a repair does not act on a claim to the spare that another left half committed', async () => {
  const world = new MemoryWorld();
  const vault = await world.create(fileOf('ABCD'));
  await store(vault, { one: 'first' });
  await vault.changeProviders({ add: configOf('X') });
  world.down.add('B');
  const states = await statesDuring(world, async () => {
    await vault.changeProviders({ retire: 'B' });
  });
  const before = states[0].world.names('A', 'records').length;
  const holders = (it) => [...'ACDX'].filter((name) => it.names(name, 'records').length > before);
  const { world: crashed } = states.find((it) => holders(it.world).length === 1);
  crashed.beforeChange = async (_provider, _verb, name) => {
    if (name.startsWith('records/')) throw new ProviderError('permanent', 'its disk is full');
  };
  const other = await crashed.open(fileOf('ABCDX'));
  await expect(other.changeProviders({ retire: 'B' })).rejects.toThrow(/disk is full/);
  await expect(other.repair()).rejects.toThrow(/disk is full/);
  expect(crashed.names('X', 'packs')).toEqual([]);
});

test.each(['aes-rs', 'lamassu'])(
  'a provider that hides one claim to a spare does not let another %s pack go there',
  async (scheme) => {
    const world = new MemoryWorld();
    const file = fileOf('ABC');
    const founder = await world.create(file, { k: 2, r: 1 });
    await store(founder, { one: 'first' }, { scheme });
    for (const name of 'DE') await founder.changeProviders({ add: configOf(name) });
    const [vault, rival] = [await world.open(fileOf('ABCDE')), await world.open(fileOf('ABCDE'))];
    const before = world.names('A', 'records');
    beforeNextRecord(world, async () => {
      world.beforeChange = async (_provider, _verb, name) => {
        if (name.startsWith('roots/')) throw new ProviderError('permanent', 'its disk is full');
      };
      await expect(rival.changeProviders({ retire: 'B' })).rejects.toThrow(/disk is full/);
      // Its records were committed at C, D and E, and C withholds them.
      for (const provider of 'ABC') {
        for (const name of world.names(provider, 'records'))
          if (!before.includes(name)) world.objectsAt(provider).delete(name);
      }
      world.slow = new Set('DE');
    });
    await expect(vault.changeProviders({ retire: 'A' })).rejects.toThrow(
      /different place in the zone|none may hold two packs/,
    );
    expect([...'DE'].flatMap((name) => world.names(name, 'packs'))).toHaveLength(1);
  },
);
