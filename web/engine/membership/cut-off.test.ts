import { describe, expect, test } from 'vitest';
import { configOf, MemoryWorld, statesDuring } from '../../testing/memory-world.ts';
import { fetchFile, store } from '../../testing/rig.ts';
import { ProviderError } from '../errors.ts';
import { UnfinishedChangeError } from '../index.ts';

const fileOf = (names: string) => ({ providers: [...names].map(configOf) });
const FILE = fileOf('ABC');
const LAYOUT = { k: 2, r: 1 };
const contentsOf = (world) => [...'ABCD'].map((name) => world.names(name, ''));

/** Every request fails from the nth change on. `isApplied` loses only the answer to that one. */
function cutAt(world: MemoryWorld, nth: number, isApplied = false, kind = '') {
  let changes = 0;
  world.beforeChange = async (provider, verb, name) => {
    if (!name.startsWith(kind) || ++changes < nth) return;
    world.down = new Set('ABC');
    if (isApplied && verb === 'delete') world.objectsAt(provider).delete(name);
    throw new ProviderError('permanent', 'not reachable');
  };
  return () => {
    world.beforeChange = async () => {};
    world.down.clear();
  };
}

async function expectCreated(world: MemoryWorld, options, file = FILE) {
  const vault = await world.create(file, options);
  for (const { name } of file.providers) {
    expect(world.names(name, '')).toEqual([expect.stringMatching(/^roots/)]);
  }
  await store(vault, { note: 'hello' });
  const other = await world.open(file, { passphrase: options.passphrase });
  expect(String(await fetchFile(other, 'note'))).toBe('hello');
  expect((await other.verify()).verdict).toBe('sound');
}

describe('creating', () => {
  const options = { ...LAYOUT, passphrase: 'secret' };
  /** The last state, in which the vault is finished, is left out. */
  const killedStates = async (world: MemoryWorld, asked = options) =>
    (await statesDuring(world, () => world.create(FILE, asked))).slice(0, -1).map((it) => it.world);

  test.for([
    { what: 'with a passphrase', asked: options },
    { what: 'keyless', asked: LAYOUT },
    { what: 'for the try-out', asked: { ...LAYOUT, provisional: true } },
    { what: 'over the try-out', asked: options, isOverTryOut: true },
  ])('$what is finished after a kill at any request', async ({ asked, isOverTryOut }) => {
    const world = new MemoryWorld();
    if (isOverTryOut) await world.create(FILE, { provisional: true });
    const states = await killedStates(world, asked);
    expect(states.length).toBeGreaterThanOrEqual(9);
    for (const killed of states) await expectCreated(killed, asked);
  });

  test('is finished after the retry was killed too', async () => {
    const halfway = (await killedStates(new MemoryWorld()))[5];
    expect(contentsOf(halfway).join().match(/roots/g)).toHaveLength(2);
    for (const killed of await killedStates(halfway)) await expectCreated(killed, options);
  });

  test.for([1, 2, 4, 5, 6])('is finished after the network was cut at request %i', async (nth) => {
    const world = new MemoryWorld();
    const reconnect = cutAt(world, nth);
    await expect(world.create(FILE, options)).rejects.toThrow(/not reachable/);
    reconnect();
    await expectCreated(world, { ...LAYOUT, passphrase: 'second thoughts' });
  });

  test('whose roots all arrived is finished only as it was asked for', async () => {
    const world = (await killedStates(new MemoryWorld()))[6];
    const before = contentsOf(world);
    for (const other of [LAYOUT, { ...LAYOUT, passphrase: 'other' }, { ...options, k: 1 }]) {
      await expect(world.create(FILE, other)).rejects.toThrow(/k = 2, r = 1 and the same pass/);
    }
    for (const names of ['AB', 'ABD']) {
      await expect(world.create(fileOf(names), { passphrase: 'secret' })).rejects.toThrow(/holds/);
    }
    expect(contentsOf(world)).toEqual(before);
  });

  test('leaves a finished vault alone, though it is empty or has lost roots', async () => {
    const world = new MemoryWorld();
    await world.create(FILE, options);
    for (const wiped of ['', 'A', 'B']) {
      world.objectsAt(wiped).clear();
      const before = contentsOf(world);
      for (const names of ['ABC', 'ACD']) {
        await expect(world.create(fileOf(names), options)).rejects.toThrow(/already holds a vault/);
      }
      expect(contentsOf(world)).toEqual(before);
    }
  });

  test('leaves alone an unfinished vault that has been put to use', async () => {
    const world = (await killedStates(new MemoryWorld()))[5];
    await store(await world.open(FILE, options), { note: 'hello' }, { threshold: 2 });
    const before = contentsOf(world);
    await expect(world.create(FILE, options)).rejects.toThrow(/already holds a vault/);
    expect(contentsOf(world)).toEqual(before);
  });

  test('twice at once never gives two vaults', async () => {
    for (const nth of [4, 5, 6]) {
      const world = new MemoryWorld();
      let changes = 0;
      let rival: Promise<unknown>;
      world.beforeChange = async () => {
        if (++changes !== nth) return;
        rival = world.create(FILE, { ...LAYOUT, passphrase: 'rival' });
        await Promise.allSettled([rival]);
      };
      await expect(world.create(FILE, options)).rejects.toThrow(/Another vault is being created/);
      expect((await world.open(FILE, { passphrase: 'rival' })).id).toBe((await rival).id);
    }
  });
});

describe('changing the passphrase', () => {
  test.for([
    { old: 'old', new: 'new' },
    { old: undefined, new: 'new' },
    { old: 'old', new: undefined },
  ])('from $old to $new says which holds, wherever the network is cut', async (ways) => {
    const told = [];
    for (let nth = 1; nth <= 6; nth++) {
      const world = new MemoryWorld();
      const vault = await world.create(FILE, { ...LAYOUT, passphrase: ways.old });
      const reconnect = cutAt(world, nth, true, 'roots');
      const error = await vault.changePassphrase(ways.new).catch((it) => it);
      reconnect();
      expect(error).toBeInstanceOf(UnfinishedChangeError);
      const passphrase = ways[error.holds];
      expect(error.message).toContain(
        passphrase ? `opens with the ${passphrase} passphrase` : 'opens without a passphrase',
      );
      await (await world.open(FILE, { passphrase })).changePassphrase(ways.new);
      await expect(world.open(FILE, { passphrase: ways.old })).rejects.toThrow(/passphrase/);
      told.push(error.holds);
    }
    expect(told).toEqual(['old', 'old', 'old', 'new', 'new', 'new']);
  });

  test('is undone by an early cancel, and finished in spite of a late one', async () => {
    const world = new MemoryWorld();
    const vault = await world.create(FILE, { ...LAYOUT, passphrase: 'old' });
    const before = contentsOf(world);
    for (const { name } of FILE.providers) world.slow.add(name);
    const early = new AbortController();
    const changing = vault.changePassphrase('new', early);
    setImmediate(() => early.abort());
    await expect(changing).rejects.toMatchObject({ name: 'AbortError' });
    expect(contentsOf(world)).toEqual(before);

    const late = new AbortController();
    world.beforeChange = async (_provider, _verb, name) => {
      if (name.startsWith('roots')) late.abort();
    };
    await vault.changePassphrase('new', late);
    await expect(world.open(FILE, { passphrase: 'old' })).rejects.toThrow(/is wrong/);
  });

  test('shows on a device that has the vault open, which can check the new one', async () => {
    const world = new MemoryWorld();
    const first = await world.create(FILE, { ...LAYOUT, passphrase: 'old' });
    const second = await world.open(FILE, { passphrase: 'old' });
    await first.changePassphrase('new');
    await second.refresh();
    expect(second.passphraseIds.typed).not.toBe(second.passphraseIds.current);
    await expect(second.confirmPassphrase('old')).rejects.toThrow(/is wrong/);
    await second.confirmPassphrase('new');
    expect(second.passphraseIds).toEqual(first.passphraseIds);
  });
});
