import { expect, test } from 'vitest';
import { configOf, MemoryWorld, statesDuring } from '../../testing/memory-world.ts';
import { fetchFile, store } from '../../testing/rig.ts';

const fileOf = (names: string) => ({ providers: [...names].map(configOf) });

/** `unmount` empties a provider, and gives the function that brings its objects back. */
async function worldWith(names: string, options = {}) {
  const world = new MemoryWorld();
  const file = fileOf(names);
  const vault = await world.create(file, options);
  await store(vault, { one: 'first' });
  await vault.settled();
  const unmount = (name: string) => {
    const held = [...world.objectsAt(name)];
    world.objectsAt(name).clear();
    return () => held.forEach(([key, bytes]) => void world.objectsAt(name).set(key, bytes));
  };
  return { world, file, vault, unmount };
}

test('repair names a wholly empty provider, repairs the rest, and fills it only when asked', async () => {
  const { world, file, unmount } = await worldWith('ABCDEF');
  unmount('A');
  world.objectsAt('B').delete(world.names('B', 'packs')[0]);
  const vault = await world.open(file);
  expect(await vault.emptyProviders()).toEqual(['A (/A)']);
  expect(await vault.repair()).toMatchObject({
    repaired: { roots: 0, records: 0, packs: 1 },
    remaining: [expect.stringMatching(/^A .*empty.*not be mounted.*--refill/)],
    empty: ['A (/A)'],
  });
  expect(world.objectsAt('A').size).toBe(0);
  expect(await vault.repair({ refill: true })).toMatchObject({
    repaired: { roots: 1, packs: 1 },
    remaining: [],
    empty: [],
  });
  expect((await vault.verify()).verdict).toBe('sound');
});

test('a provider that has lost only its root is not empty', async () => {
  const { world, vault } = await worldWith('ABCDEF');
  for (const name of [...world.names('A', 'roots'), ...world.names('A', 'records')])
    world.objectsAt('A').delete(name);
  expect(await vault.repair()).toMatchObject({ repaired: { roots: 1 }, remaining: [] });
});

test('the packs of an empty provider do not go to a spare, and count again once it is mounted', async () => {
  const { world, vault, unmount } = await worldWith('ABCDEF');
  await vault.changeProviders({ add: configOf('X') });
  const mount = unmount('A');
  await vault.repair();
  expect(world.names('X', 'packs')).toEqual([]);
  mount();
  expect(await vault.repair()).toMatchObject({ repaired: { packs: 0 }, remaining: [] });
});

test('with too few providers left to write to, repair names the empty ones', async () => {
  const { world, file, unmount } = await worldWith('ABCD');
  for (const name of 'AC') unmount(name);
  await expect((await world.open(file)).repair()).rejects.toThrow(/A .*--refill.*C .*--refill/);
  expect(world.objectsAt('A').size).toBe(0);
});

test.for(['was open before', 'opens after'])(
  'a device that %s the unmounting writes nothing to the mount point',
  async (when) => {
    const tuning = { tailRecords: 2 };
    const { world, file, vault: first, unmount } = await worldWith('ABCDEF', { tuning });
    unmount('A');
    const vault = when === 'opens after' ? await world.open(file, { tuning }) : first;
    const operations = {
      put: () => store(vault, { two: 'second' }),
      mkdir: () => vault.makeFolder('folder'),
      rm: async () => vault.remove(await vault.get('one')),
      gc: () => vault.gc(),
      add: () => vault.changeProviders({ add: configOf('X') }),
      replace: () => vault.changeProviders({ add: configOf('Y'), retire: 'B' }),
      passphrase: () => expect(vault.changePassphrase('new')).rejects.toThrow(/A .*empty/),
      'replace it': () => vault.changeProviders({ add: configOf('Z'), retire: 'A' }),
    };
    for (const [name, operation] of Object.entries(operations)) {
      await operation();
      await vault.settled();
      expect(world.names('A', ''), name).toEqual([]);
    }
    expect(String(await fetchFile(vault, 'two'))).toBe('second');
  },
);

test('a refused change writes nothing, not even what a repair would put back', async () => {
  const { world, vault, unmount } = await worldWith('ABCDEF');
  unmount('A');
  world.objectsAt('B').delete(world.names('B', 'roots')[0]);
  const states = await statesDuring(world, async () => {
    const refused = (change) => expect(vault.changeProviders(change)).rejects;
    await refused({ retire: 'C' }).toThrow(/cannot be retired/);
    await refused({ retire: 'Q' }).toThrow(/No provider is called/);
    await refused({ add: configOf('C') }).toThrow(/already one/);
    await refused({ add: configOf('A'), retire: 'A' }).toThrow(/already one.*--refill/);
    await expect(vault.changePassphrase('new')).rejects.toThrow(/needs 6 providers/);
  });
  expect(states).toHaveLength(1);
});

test('a refill that is cancelled leaves the vault weakened, and a plain repair finishes it', async () => {
  const { world, file, vault, unmount } = await worldWith('ABCDEF');
  unmount('A');
  const controller = new AbortController();
  const onProgress = ({ stage }) => stage === 'repairing' && controller.abort();
  await expect(
    vault.repair({ refill: true, signal: controller.signal, onProgress }),
  ).rejects.toMatchObject({ name: 'AbortError' });
  for (const device of [vault, await world.open(file)]) {
    expect((await device.survival()).survives).toBe(1);
  }
  expect(await vault.repair()).toMatchObject({ repaired: { packs: 1 }, remaining: [] });
  expect((await vault.survival()).survives).toBe(2);
});
