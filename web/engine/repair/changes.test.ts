import { describe, expect, test } from 'vitest';
import { configOf, MemoryWorld, statesDuring } from '../../testing/memory-world.ts';
import { fetchFile, store } from '../../testing/rig.ts';
import { sampleOf } from '../../testing/soak.ts';
import { ProviderError } from '../errors.ts';
import { parseProvidersFile } from '../index.ts';

const fileOf = (names: string) => ({ providers: [...names].map(configOf) });
const kitOf = (vault) => parseProvidersFile(vault.recoveryKit());
const X = configOf('X');

async function worldWith(names: string, options = {}, layout = {}) {
  const world = new MemoryWorld();
  const file = fileOf(names);
  const vault = await world.create(file, options);
  await store(vault, { one: 'first' });
  await store(vault, { two: 'second' }, { scheme: 'shamir', ...layout });
  return { world, file, vault };
}

async function expectFiles(vault) {
  expect(String(await fetchFile(vault, 'one'))).toBe('first');
  expect(String(await fetchFile(vault, 'two'))).toBe('second');
}

async function expectWhole(vault, names: string) {
  const report = await vault.verify();
  expect(report).toMatchObject({ verdict: 'sound', files: { total: 2, weakened: 0 } });
  expect(report.providers.map(({ label }) => label[0]).join('')).toBe(names);
}

describe('a crash before any request', () => {
  test.for([
    { what: 'adding', from: 'ABCD', change: { add: X }, to: 'ABCDX', down: '' },
    { what: 'replacing', from: 'ABCD', change: { add: X, retire: 'C' }, to: 'ABDX', down: '' },
    {
      what: 'replacing a dead one',
      from: 'ABCD',
      change: { add: X, retire: 'C' },
      to: 'ABDX',
      down: 'C',
    },
    { what: 'retiring', from: 'ABCDE', change: { retire: 'C' }, to: 'ABDE', down: '' },
  ])('of $what loses nothing, and it can be finished', async ({ from, change, to, down }) => {
    const { world, file } = await worldWith(from, { k: 2 }, { k: 1, z: 1 });
    world.down = new Set(down);
    const vault = await world.open(file);
    let kit = file;
    const keepKit = (text) => {
      kit = parseProvidersFile(text);
    };
    const states = await statesDuring(
      world,
      () => vault.changeProviders(change, { keepKit }),
      () => kit,
    );
    expect(states.length).toBeGreaterThan(9);
    await expectWhole(vault, to);
    expect(kit.providers.map(({ name }) => name).join('')).toBe(to);
    for (const name of to) expect(world.names(name, 'roots')).toHaveLength(1);
    if (change.retire && !down) expect(world.names('C', 'roots')).toEqual([]);

    for (const [i, { world: crashed, extra: newestKit }] of sampleOf(states.entries(), 3)) {
      // The vault still survives r losses in all.
      const weakened = crashed.copy();
      for (const name of down ? 'A' : 'AB') weakened.down.add(name);
      await expectFiles(await weakened.open(newestKit));

      // With the old file or the new kit, in turn.
      const resumed = await crashed.open(i % 2 && i < states.length - 1 ? newestKit : file);
      await resumed.changeProviders(change);
      await expectWhole(resumed, to);
    }
  });

  test.for([
    { before: 'old', after: 'new' },
    { before: undefined, after: 'new' },
    { before: 'old', after: undefined },
  ])(
    'of changing the passphrase from $before to $after leaves a way in',
    async ({ before, after }) => {
      const { world, file, vault } = await worldWith('ABCD', { passphrase: before });
      const states = await statesDuring(world, () => vault.changePassphrase(after));
      expect(states).toHaveLength(17);
      expect(vault.keyless).toBe(after === undefined);
      await expect(world.open(file, { passphrase: before })).rejects.toMatchObject({
        code: 'passphrase',
      });

      const opens = (it, passphrase) =>
        it.open(file, { passphrase }).catch((error) => void expect(error.code).toBe('passphrase'));
      // The first and the last four requests are those of the records.
      for (const { world: crashed } of states.slice(4, -4)) {
        const weakened = crashed.copy();
        weakened.down = new Set('AD');
        await expectFiles((await opens(weakened, before)) ?? (await opens(weakened, after)));

        // Someone who has only the old way in keeps it, even through a repair.
        await (await opens(crashed, before))?.repair().then(async () => {
          expect(await opens(crashed, before)).toBeDefined();
        });
        const resumed = (await opens(crashed, after)) ?? (await opens(crashed, before));
        await resumed.changePassphrase(after);
        await expectWhole(resumed, 'ABCD');
        expect(await opens(crashed, before)).toBeUndefined();
      }
    },
  );

  test('of a repair never leads to a second pack at the spare', async () => {
    const { world, file, vault } = await worldWith('ABCD');
    await vault.changeProviders({ add: X });
    const kit = kitOf(vault);
    const refusing = (full) => async (provider, _verb, name) => {
      if (full.includes(provider) && name.startsWith('packs/'))
        throw new ProviderError('permanent', 'its disk is full');
    };
    for (const name of 'AB')
      for (const pack of world.names(name, 'packs')) world.objectsAt(name).delete(pack);
    const states = [];
    world.beforeChange = async (...request) => {
      states.push(world.copy());
      await refusing('B')(...request);
    };
    await vault.repair();
    expect(world.names('X', 'packs')).toHaveLength(2);
    for (const crashed of states) {
      // Now it is the other pack that wants the spare.
      for (const pack of crashed.names('A', 'packs')) crashed.objectsAt('A').delete(pack);
      crashed.beforeChange = refusing('A');
      await (await crashed.open(kit)).repair();
      await expectFiles(await crashed.open(file));
    }
  });
});

describe('other devices', () => {
  test('one that has the vault open follows the change, and its writes are seen', async () => {
    const { world, file, vault } = await worldWith('ABCDEF');
    const other = await world.open(file);
    await vault.changeProviders({ add: X, retire: 'C' });
    await vault.changePassphrase('new');
    expect((await store(other, { late: 'third' })).survives).toBe(1);
    expect(other.keyless).toBe(false);
    expect(other.providers[2].fault).toMatch(/retired.*kit is out of date/);
    expect(world.names('C', 'packs')).toHaveLength(2);
    expect((await other.repair()).remaining).toEqual([
      expect.stringContaining('not in the providers file'),
    ]);
    expect(world.names('C', 'roots')).toEqual([]);
    expect(await vault.repair()).toMatchObject({ repaired: { packs: 1 }, remaining: [] });
    expect(String(await fetchFile(vault, 'late'))).toBe('third');
  });

  test('one that knows too few of the new providers stops writing', async () => {
    const { world, file, vault } = await worldWith('ABCDEF', { k: 5, r: 1 });
    const other = await world.open(file);
    for (const [retire, add] of ['AX', 'BY'])
      await vault.changeProviders({ add: configOf(add), retire });
    await other.refresh();
    expect(other.readOnly.message).toMatch(/newest recovery kit/);
  });

  test('records that only a bare majority held are carried over', async () => {
    const { world, vault } = await worldWith('ABCDE', { k: 2, r: 2 });
    world.down = new Set('DE');
    await store(vault, { 'kept/empty': '' }, { threshold: 3 });
    world.down.clear();
    for (const [retire, add] of ['AX', 'BY', 'CZ'])
      await vault.changeProviders({ add: configOf(add), retire });
    world.down = new Set('ABCDE');
    const other = await world.open(kitOf(vault));
    expect(await other.find('kept/empty')).toBeDefined();
  });

  test('two changes at once leave a vault that opens, and at least one is told', async () => {
    const { world, file, vault } = await worldWith('ABCDEF');
    const other = await world.open(file);
    const waiting = [];
    world.beforeChange = (_provider, _verb, name) =>
      new Promise((resolve) => {
        if (!name.startsWith('roots/')) return resolve();
        if (waiting.push(resolve) >= 12) for (const go of waiting) go();
      });
    const outcomes = await Promise.allSettled([
      vault.changePassphrase('one'),
      other.changePassphrase('two'),
    ]);
    expect(outcomes.map(({ reason }) => reason?.message).join()).toMatch(/at the same time/);
    const reopened = await world.open(file);
    await reopened.changePassphrase('three');
    await expectWhole(reopened, 'ABCDEF');
  });

  test('two repairs at once give the spare one pack of each stripe', async () => {
    const { world, vault } = await worldWith('ABCDEF');
    await vault.changeProviders({ add: X });
    const devices = await Promise.all([...'AB'].map(() => world.open(kitOf(vault))));
    const outcomes = await Promise.allSettled(
      devices.map((it, i) => it.changeProviders({ retire: 'AB'[i] })),
    );
    // The one spare cannot take the packs of both.
    const refusals = outcomes.flatMap(({ reason }) => reason?.message ?? []);
    expect(refusals).not.toEqual([]);
    for (const refusal of refusals)
      expect(refusal).toMatch(/is still one of the vault’s providers/);
    expect(world.names('X', 'packs').length).toBeLessThanOrEqual(2);
    await expectFiles(await world.open(kitOf(vault)));
  });
});

describe('refusals change nothing:', () => {
  test('a provider twice, or one that is in use', async () => {
    const { world, vault } = await worldWith('ABCDEF');
    await world.create(fileOf('PQR'));
    world.down.add('Z');
    const states = await statesDuring(world, async () => {
      const adding = (add) => expect(vault.changeProviders({ add })).rejects;
      await adding(configOf('B')).toThrow(/B .* is already one of the vault’s providers/);
      await adding({ ...configOf('B'), path: '/alias' }).toThrow(/already one .* as B/);
      await adding(configOf('P')).toThrow(/must be empty/);
      await adding(configOf('Z')).toThrow(/Z .* cannot be used: not reachable/);
      const keepKit = () => Promise.reject(new Error('The disk is full.'));
      await expect(vault.changeProviders({ add: X }, { keepKit })).rejects.toThrow(
        'The disk is full.',
      );
    });
    expect(states).toHaveLength(1);
    expect(vault.providers).toHaveLength(6);
  });

  test('a retirement that the layout, the default or the files do not allow', async () => {
    const { world, vault } = await worldWith('ABCDEF', { k: 2, r: 2 });
    const retiring = () => expect(vault.changeProviders({ retire: 'A' })).rejects;
    await vault.setCoding({ k: 4, r: 2 });
    await retiring().toThrow(/new files use k = 4, r = 2, which takes 6 providers, and 5/);
    await vault.setCoding({ k: 2, r: 2 });
    await retiring().toThrow(/some files are stored with k = 2, r = 2, z = 2/);
    await expect(vault.changeProviders({ retire: 'Q' })).rejects.toThrow(
      /No provider is called "Q"/,
    );
    await vault.remove(await vault.get('two'));
    await retiring().toThrow(/history.*gc --now/);
    await vault.gc({ now: true });
    await vault.changeProviders({ retire: 'A' });
    expect(vault.limits.providers).toBe(5);
    expect(world.names('A', 'roots')).toEqual([]);
  });

  test('a wiped former provider in the place of another, whose packs it must not get', async () => {
    const { world, vault } = await worldWith('ABCDEF');
    await vault.changeProviders({ add: X, retire: 'A' });
    world.objectsAt('A').clear();
    const add = configOf('A');
    await expect(vault.changeProviders({ add, retire: 'B' })).rejects.toThrow(/none may get two/);
    await vault.changeProviders({ add, retire: 'X' });
    await expectWhole(vault, 'BCDEFA');
  });

  test('a provider whose packs can be neither copied nor rebuilt', async () => {
    const { world, vault } = await worldWith('ABCDEF');
    await store(vault, { bare: 'no parity' }, { k: 6, r: 0 });
    world.down.add('A');
    await expect(vault.changeProviders({ add: X, retire: 'A' })).rejects.toThrow(
      /still one of .*Too few sound packs/,
    );
    world.down.clear();
    await vault.changeProviders({ retire: 'A' });
    world.down.add('A');
    expect(String(await fetchFile(await world.open(kitOf(vault)), 'bare'))).toBe('no parity');
  });

  test('a passphrase change while a provider is away, or to a keyless vault with k = 1', async () => {
    const { world, vault } = await worldWith('ABCD', { k: 1, r: 1, passphrase: 'old' });
    await expect(vault.changePassphrase(undefined)).rejects.toThrow(/cannot be keyless/);
    await expect(vault.changePassphrase('')).rejects.toMatchObject({ code: 'passphrase' });
    world.down.add('D');
    await expect(vault.changePassphrase('new')).rejects.toThrow(
      /needs 4 providers.*D .*not reachable/,
    );
    expect(world.names('A', 'roots')).toHaveLength(1);
  });
});

test('two dead providers are replaced in turn, and a quorum with new roots lets the old ones go', async () => {
  const { world, file } = await worldWith('ABCDEF', { passphrase: 'secret' });
  world.down = new Set('AB');
  const vault = await world.open(file, { passphrase: 'secret' });
  const { remaining } = await vault.changeProviders({ add: X, retire: 'A' });
  expect(remaining.join()).toMatch(/B .*not reachable/);
  expect(world.names('C', 'roots')).toHaveLength(1);
  await vault.changeProviders({ add: configOf('Y'), retire: 'B' });
  await expectWhole(vault, 'CDEFXY');
  world.down = new Set('ABCD');
  await expectFiles(await world.open(kitOf(vault), { passphrase: 'secret' }));
});

test('a snapshot, which every provider holds, does not keep one from retiring', async () => {
  const { world, vault } = await worldWith('ABCDEF');
  await vault.changeProviders({ add: X });
  await (await world.open(kitOf(vault), { tuning: { tailRecords: 1 } })).setCoding({ k: 4 });
  expect(world.names('X', 'records/f')).toHaveLength(1);
  await vault.changeProviders({ retire: 'A' });
  await expectWhole(vault, 'BCDEFX');
  world.down = new Set('ABC');
  await expectFiles(await world.open(kitOf(vault)));
});

test('a vault that has lost its majority is repaired on empty providers at the old addresses', async () => {
  const { world, file } = await worldWith('ABCD');
  for (const name of 'AC') world.objectsAt(name).clear();
  const vault = await world.open(file);
  expect(vault.readOnly).toBeDefined();
  expect(await vault.repair({ refill: true })).toMatchObject({
    repaired: { roots: 2, packs: 4 },
    remaining: [],
  });
  await expectWhole(vault, 'ABCD');
});

test('a wiped provider at another address is not guessed, and can be replaced by its id', async () => {
  const { world, file, vault: first } = await worldWith('ABCD');
  const { id } = (await first.verify()).providers[0];
  world.objectsAt('A').clear();
  const add = { ...configOf('A'), path: '/elsewhere' };
  const vault = await world.open({ providers: file.providers.with(0, add) });
  expect((await vault.repair({ refill: true })).repaired).toEqual({
    roots: 0,
    records: 0,
    packs: 0,
  });
  await expect(vault.changeProviders({ add, retire: 'A' })).rejects.toThrow(id);
  await vault.changeProviders({ add, retire: id });
  await expectWhole(vault, 'BCDA');
});
