import { describe, expect, test } from 'vitest';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { fetchFile, store } from '../../testing/rig.ts';
import { keyHolder, makeVersion1 } from '../../testing/roots.ts';
import { hashOf } from '../format/names.ts';
import { parseProvidersFile } from '../index.ts';
import { randomBytes, utf8 } from '../util/bytes.ts';
import { range } from '../util/lists.ts';
import { newProviderId } from './generation.ts';

const NAMES = 'ABCDE';
const FILE = { providers: [...NAMES].map(configOf) };
const held = (world, ...kinds) =>
  [...NAMES].map((name) => kinds.flatMap((kind) => world.names(name, kind)));
const junk = ({ config, shares }) => ({
  config,
  shares: shares.map(({ length }) => randomBytes(length)),
});
const firstOf = ({ providers, addresses }, count) => ({
  providers: providers.slice(0, count),
  addresses: addresses.slice(0, count),
  retired: providers.map((id, i) => ({ id, address: addresses[i] })).slice(count),
});
const under = (passphrase, changes?) => async (it) => {
  const { secret, stretching } = await it.protect(passphrase);
  await it.plant(await it.next({ passphrase: stretching, ...changes }, secret));
};
const changed = (changesTo) => async (it) =>
  it.plant(await it.next(changesTo(it.generation.config)));

/** What a device can write that has the key and the passphrase, and may not delete. */
const FORGERIES = {
  'junk shares': async (it) => it.plant(junk(await it.next())),
  'junk shares of the real generation': (it) => it.plant(junk(it.generation)),
  'the shares of other providers': (it) => it.plant(it.generation, 'BCDEA'),
  'a secret that is no key': async (it) => {
    const { secret } = await it.protect('theirs');
    await it.plant(await it.next({}, secret));
  },
  'another passphrase': under('theirs'),
  'another passphrase, as the first generation': under('theirs', { generation: 1 }),
  'no passphrase': under(undefined),
  'no passphrase, as the first generation': under(undefined, { generation: 1 }),
  'the same passphrase with another salt': under('secret'),
  'a provider retired': changed((config) => firstOf(config, 4)),
  'all but one retired': changed((config) => ({ ...firstOf(config, 1), k: 1, r: 0 })),
  'providers that do not exist': changed(({ providers, addresses }) => ({
    providers: [...providers, ...range(0, 9).map(newProviderId)],
    addresses: [...addresses, ...range(0, 9).map(newProviderId)],
  })),
  'a lower k': changed(() => ({ k: 1 })),
  'a lower r': changed(() => ({ r: 0 })),
  'a lower k, as the first generation': changed(() => ({ k: 1, generation: 1 })),
  'a lower k and a higher r': changed(() => ({ k: 1, r: 4 })),
  'the real number and nonce': async (it) => {
    const { config, shares } = it.generation;
    await it.plant({ config: { ...config, r: 0 }, shares });
  },
  'a huge generation number': changed(() => ({ generation: Number.MAX_SAFE_INTEGER })),
  'a generation that older roots do not lead to': changed(() => ({ generation: 100_000 })),
  'version 1 again': async (it) => {
    const { config, shares } = await it.next();
    await it.plant({ config: { ...config, table: null }, shares });
  },
  'a newer version, seventy times': async (_, world) => {
    for (const i of range(0, 70)) {
      const bytes = utf8(JSON.stringify({ version: 3, i }));
      for (const name of NAMES) world.objectsAt(name).set(`roots/${await hashOf(bytes)}`, bytes);
    }
  },
};

const DISPUTES = {
  'new ids for the providers': changed(({ providers }) => ({
    providers: providers.map(newProviderId),
  })),
  'the ids in another order': changed(({ providers }) => ({ providers: providers.toReversed() })),
  'the other half of a split': changed(({ addresses }) => ({
    providers: addresses.map(newProviderId),
    retired: [{ id: newProviderId(), address: newProviderId() }],
  })),
};

/** A vault in its third generation, with one provider retired and one to spare. */
async function makeWorld() {
  const world = new MemoryWorld();
  const file = { providers: [...FILE.providers, configOf('Z')] };
  const vault = await world.create(file, { k: 2, r: 2, passphrase: 'first' });
  await vault.changeProviders({ retire: 'Z' });
  await vault.changePassphrase('secret');
  await store(vault, { note: 'hello' });
  await vault.settled();
  return world;
}

let made: Promise<MemoryWorld>;

async function ownersVault() {
  made ??= makeWorld();
  const world = (await made).copy();
  const open = () => world.open(FILE, { askPassphrase: async () => 'secret' });
  return { world, vault: await open(), open, device: await keyHolder(world, NAMES, 'secret') };
}

async function expectAsItWas(vault) {
  await vault.refresh();
  expect(vault).toMatchObject({ k: 2, r: 2, keyless: false, limits: { providers: 5 } });
  expect(vault.providers.filter(({ fault }) => fault)).toEqual([]);
  expect(String(await fetchFile(vault, 'note'))).toBe('hello');
  const { faults, notes } = await vault.verify();
  expect([...faults, ...notes].join()).toMatch(/a device that has the vault’s key wrote them/);
}

describe('roots forged with', () => {
  test.for(Object.keys(FORGERIES))('%s change nothing, and can be discarded', async (name) => {
    const { world, vault, open, device } = await ownersVault();
    const before = held(world, 'roots', 'packs');
    await FORGERIES[name](device, world);
    const forged = held(world, 'roots', 'packs');
    const owner = await open();
    for (const it of [vault, owner]) await expectAsItWas(it);
    const { remaining, notes } = await owner.repair();
    expect([...remaining, ...notes].join()).toMatch(/wrote them/);
    await owner.gc();
    expect(held(world, 'roots', 'packs')).toEqual(forged);
    expect(await owner.discardStrayRoots()).toMatchObject({ remaining: [] });
    expect(held(world, 'roots', 'packs')).toEqual(before);
    expect(await vault.verify()).toMatchObject({ verdict: 'sound', notes: [] });
  });

  test.for(Object.keys(DISPUTES))(
    '%s stop repair and gc until they are discarded',
    async (name) => {
      const { world, open, device } = await ownersVault();
      const before = held(world, 'roots', 'packs');
      await DISPUTES[name](device);
      const owner = await open();
      await expectAsItWas(owner);
      await expect(owner.repair()).rejects.toThrow(/disagree on who its providers are/);
      await expect(owner.gc()).rejects.toThrow(/disagree on who its providers are/);
      await owner.discardStrayRoots();
      expect(held(world, 'roots', 'packs')).toEqual(before);
      expect((await owner.repair()).remaining).toEqual([]);
    },
  );

  test('a huge generation number do not keep the owner from making a change', async () => {
    const { world, vault, device } = await ownersVault();
    await FORGERIES['a huge generation number'](device);
    await vault.changePassphrase('new');
    await vault.discardStrayRoots();
    expect((await (await world.open(FILE, { passphrase: 'new' })).verify()).verdict).toBe('sound');
  });

  test('a lower r do not take over where r providers have lost their real root', async () => {
    const { world, open, device } = await ownersVault();
    const before = held(world, 'roots');
    for (const name of 'AB') world.objectsAt(name).delete(world.names(name, 'roots')[0]);
    await FORGERIES['a lower r'](device);
    const owner = await open();
    await owner.repair();
    await expectAsItWas(owner);
    await owner.discardStrayRoots();
    expect(held(world, 'roots')).toEqual(before);
  });

  test('no passphrase do not replace the real ones on a device that was given none', async () => {
    const { world, open, device } = await ownersVault();
    await FORGERIES['no passphrase'](device);
    const misled = await world.open(FILE);
    await misled.repair();
    await misled.changeProviders({ add: configOf('X') });
    await expectAsItWas(await open());
  });

  test.for(['junk shares of the real generation', 'a provider retired', 'another passphrase'])(
    '%s leave a generation of version 1 in force',
    async (name) => {
      const { world, open } = await ownersVault();
      await makeVersion1(world, NAMES, 'secret');
      const before = held(world, 'roots', 'packs');
      await FORGERIES[name](await keyHolder(world, NAMES, 'secret'));
      const owner = await open();
      await owner.repair();
      await expectAsItWas(owner);
      await owner.discardStrayRoots();
      expect(held(world, 'roots', 'packs')).toEqual(before);
    },
  );

  test('a passphrase do not lock a keyless vault', async () => {
    const world = new MemoryWorld();
    await world.create(FILE);
    const before = held(world, 'roots');
    await FORGERIES['another passphrase'](await keyHolder(world, NAMES));
    const owner = await world.open(FILE);
    expect((await owner.repair()).remaining.join()).toMatch(/with another passphrase.*wrote them/);
    await owner.discardStrayRoots();
    expect(held(world, 'roots')).toEqual(before);
  });

  test('another key do not pass for the vault', async () => {
    const world = new MemoryWorld();
    const vault = await world.create(FILE);
    const other = new MemoryWorld();
    await other.create(FILE);
    for (const name of NAMES)
      for (const [root, bytes] of other.objectsAt(name)) world.objectsAt(name).set(root, bytes);
    await expect(world.open(FILE)).rejects.toThrow(/several vaults/);
    const owner = await world.open(parseProvidersFile(vault.recoveryKit()));
    expect(await owner.discardStrayRoots()).toEqual({ deleted: 5, remaining: [] });
    expect((await world.open(FILE)).id).toBe(vault.id);
  });
});

test('a repair finishes a generation that loses nothing, whoever wrote it', async () => {
  const { world, open, device } = await ownersVault();
  const before = held(world, 'roots').flat();
  await device.plant(await device.next(), 'AB');
  expect((await (await open()).repair()).remaining).toEqual([]);
  const after = held(world, 'roots').flat();
  expect(after.filter((name) => !before.includes(name))).toEqual(after);
  expect(after).toHaveLength(5);
});

test('a device that has not been given the new passphrase deletes no root', async () => {
  const { world, vault, open } = await ownersVault();
  const other = await open();
  const backup = world.copy();
  await vault.changePassphrase('new');
  world.restore(backup, ['A']);
  await other.repair();
  expect(world.names('A', 'roots')).toHaveLength(2);
  await expect(other.discardStrayRoots()).rejects.toMatchObject({ code: 'passphrase' });
  await other.confirmPassphrase('new');
  await other.repair();
  expect(world.names('A', 'roots')).toHaveLength(1);
});
