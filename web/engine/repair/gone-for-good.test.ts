import { describe, expect, test } from 'vitest';
import { configOf, MemoryWorld, statesDuring } from '../../testing/memory-world.ts';
import { fetchFile, namesIn, store } from '../../testing/rig.ts';
import { parseProvidersFile } from '../index.ts';

const fileOf = (names: string) => ({ providers: [...names].map(configOf) });
const kitOf = (vault) => parseProvidersFile(vault.recoveryKit());
const givingUp = ([retire, add]: string) => ({ retire, add: configOf(add), goneForGood: true });
const contents = (world, names: string) => [...names].map((name) => world.names(name, ''));

/** Part of its catalog is in a snapshot. */
async function worldWith(k: number, r: number, scheme?: string) {
  const world = new MemoryWorld();
  const file = fileOf('ABCDEF'.slice(0, k + r));
  const vault = await world.create(file, { k, r, passphrase: 'p', tuning: { tailRecords: 3 } });
  await store(vault, { one: 'first' }, { scheme });
  await store(vault, { two: 'second' });
  await vault.settled();
  await vault.close();
  const open = (kit = file, within = world) => within.open(kit, { passphrase: 'p' });
  return { world, file, open };
}

test.for([
  { k: 1, r: 1 },
  { k: 2, r: 2, scheme: 'caont-rs' },
  { k: 3, r: 3 },
  { k: 1, r: 2 },
  { k: 2, r: 3 },
  { k: 4, r: 2 },
])('a $k+$r vault that has lost r providers becomes whole again', async ({ k, r, scheme }) => {
  const { world, file, open } = await worldWith(k, r, scheme);
  const changes = ['AX', 'BY', 'CZ'].slice(0, r);
  world.down = new Set(changes.map(([old]) => old));
  let kit = file;
  for (const change of changes) {
    const vault = await open(kit);
    const { lostFiles, remaining } = await vault.changeProviders(givingUp(change));
    expect(lostFiles).toEqual([]);
    expect(remaining.join().includes('read-only')).toBe(vault.readOnly !== undefined);
    kit = kitOf(vault);
  }
  const vault = await open(kit);
  await store(vault, { three: 'third' }, { scheme });
  await vault.settled();
  expect((await vault.verify()).verdict).toBe('sound');
  for (const { name } of kit.providers.slice(0, r)) world.down.add(name);
  const survivor = await open(kit);
  expect(String(await fetchFile(survivor, 'one'))).toBe('first');
  expect(String(await fetchFile(survivor, 'three'))).toBe('third');
});

test('giving up, cut off before any request, leaves a kit that opens and can be run again', async () => {
  const { world, file, open } = await worldWith(2, 2);
  world.down = new Set('AB');
  const vault = await open();
  let kit = file;
  const keepKit = (text) => {
    kit = parseProvidersFile(text);
  };
  const states = await statesDuring(
    world,
    () => vault.changeProviders(givingUp('AX'), { keepKit }),
    () => kit,
  );
  for (const [i, { world: crashed, extra }] of states.slice(0, -1).entries()) {
    const resumed = await open(i % 2 ? extra : file, crashed);
    await resumed.changeProviders(givingUp('AX'));
    crashed.down.add('C');
    expect(String(await fetchFile(await open(kitOf(resumed), crashed), 'two'))).toBe('second');
  }
});

describe('it is refused, and nothing is written,', () => {
  const expectRefusal = async (world, vault, change, reason) => {
    const refusing = () => expect(vault.changeProviders(change)).rejects.toThrow(reason);
    expect(await statesDuring(world, refusing)).toHaveLength(1);
  };

  test('unless the user vouches, for a provider that answers, and with no replacement', async () => {
    const { world, open } = await worldWith(2, 2);
    world.down = new Set('AB');
    const vault = await open();
    const unvouched = { ...givingUp('AX'), goneForGood: false };
    await expectRefusal(world, vault, unvouched, /needs 3 providers.*--gone-for-good/);
    await expectRefusal(world, vault, givingUp('CX'), /C .* still answers/);
    await expectRefusal(world, vault, { retire: 'A', goneForGood: true }, /Replace it/);
  });

  test('while more than r providers are missing', async () => {
    const world = new MemoryWorld();
    await world.create(fileOf('ABCDE'), { k: 2, r: 2 });
    world.down = new Set('ABC');
    await expectRefusal(world, await world.open(fileOf('ABCDE')), givingUp('AX'), /at most 2/);
  });

  test('for one more than r, before the packs of the others are rebuilt', async () => {
    const { world, open } = await worldWith(1, 2);
    world.down = new Set('AB');
    const vault = await open();
    await vault.changeProviders(givingUp('AX'));
    await fetchFile(vault, 'one');
    world.down.add('C');
    await vault.changeProviders(givingUp('CY'));
    await expectRefusal(world, vault, givingUp('BZ'), /at most 2/);
  });

  test('with a kit from before the last replacement', async () => {
    const { world, open } = await worldWith(2, 2);
    world.down = new Set('AB');
    await (await open()).changeProviders(givingUp('AX'));
    await expectRefusal(world, await open(), givingUp('BY'), /newest recovery kit/);
  });
});

test('a dead provider can be given up while the catalog waits for it after a rollback', async () => {
  const world = new MemoryWorld();
  const file = fileOf('ABCDEF');
  const first = await world.create(file);
  await store(first, { one: 'first' });
  await first.settled();
  const backup = world.copy();
  await store(await world.open(file, { tuning: { tailRecords: 1 } }), { two: 'second' });
  for (const name of 'BC') {
    world.objectsAt(name).clear();
    for (const [key, bytes] of backup.objectsAt(name)) world.objectsAt(name).set(key, bytes);
  }
  world.down.add('A');
  const vault = await world.open(file);
  const unvouched = { ...givingUp('AX'), goneForGood: false };
  await expect(vault.changeProviders(unvouched)).rejects.toThrow(/--gone-for-good/);
  await vault.changeProviders(givingUp('AX'));
  await store(vault, { three: 'third' });
  expect(String(await fetchFile(await world.open(kitOf(vault)), 'one'))).toBe('first');
});

test('providers that were given up and return do not take the vault back', async () => {
  const { world, file, open } = await worldWith(2, 2);
  world.down = new Set('AB');
  const vault = await open();
  for (const change of ['AX', 'BY']) await vault.changeProviders(givingUp(change));
  await store(vault, { three: 'third' });
  world.down.clear();
  const stale = await open(file);
  expect(await namesIn(stale)).toContain('three');
  expect(stale.readOnly).toBeDefined();
});

test.for([
  { k: 2, r: 2, left: ['CP'], right: ['AX'], sides: ['ABP', 'CDX'] },
  { k: 2, r: 2, left: ['CP', 'DQ'], right: ['AX'], sides: ['ABPQ', 'CDX'] },
  { k: 1, r: 1, left: ['BP'], right: ['AX'], sides: ['AP', 'BX'] },
])(
  'halves that gave each other up ($left and $right) are reported, and never merged or cleaned up',
  async ({ k, r, left, right, sides }) => {
    const { world, file, open } = await worldWith(k, r);
    const stayedOpen = await open();
    const kits = [];
    for (const [i, changes] of [left, right].entries()) {
      world.down = new Set(sides[1 - i]);
      const half = await open();
      for (const change of changes) await half.changeProviders(givingUp(change));
      await store(half, { [`side ${i}`]: `only ${i}` });
      await half.settled();
      kits.push(kitOf(half));
    }
    world.down.clear();
    await stayedOpen.refresh();
    expect((await namesIn(stayedOpen)).filter((it) => it.startsWith('side'))).not.toHaveLength(2);

    for (const kit of [...kits, file, fileOf(sides.join(''))]) {
      const vault = await open(kit);
      const own = (await namesIn(vault)).filter((it) => it.startsWith('side'));
      expect(own).toHaveLength(1);
      const others = sides[own[0] === 'side 0' ? 1 : 0];
      const before = contents(world, others);
      const seesBoth = kit.providers.some(({ name }) => others.includes(name));
      const { faults, providers } = await vault.verify();
      expect(faults.join().includes('split in two')).toBe(seesBoth);
      if (providers.every(({ root }) => root === 'sound')) await vault.gc();
      else await expect(vault.gc()).rejects.toMatchObject({ code: 'too-few-providers' });
      if (vault.readOnly) await expect(vault.repair()).rejects.toThrow(/other half/);
      else {
        expect((await vault.repair()).remaining.join().includes('split in two')).toBe(seesBoth);
        await store(vault, { more: 'more' });
        const [add] = others;
        await expect(vault.changeProviders({ add: configOf(add) })).rejects.toThrow(/other half/);
        await vault.settled();
      }
      expect(contents(world, others)).toEqual(before);
    }
    for (const [i, kit] of kits.entries()) {
      expect(String(await fetchFile(await open(kit), `side ${i}`))).toBe(`only ${i}`);
    }
  },
);
