import { describe, expect, test } from 'vitest';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { fetchFile, store } from '../../testing/rig.ts';
import { parseProvidersFile } from '../index.ts';

const fileOf = (names: string) => ({ providers: [...names].map(configOf) });
const kitOf = (vault) => parseProvidersFile(vault.recoveryKit());
const REPLACE = { add: configOf('X'), retire: 'A' };

/** Three files on ABCDEF. "lost" has lost its packs at A, B and C, one more than it may. */
async function worldWithLostFile() {
  const world = new MemoryWorld();
  const vault = await world.create(fileOf('ABCDEF'));
  await store(vault, { lost: 'beyond repair' });
  for (const name of 'ABC') world.objectsAt(name).delete(world.names(name, 'packs')[0]);
  await store(vault, { one: 'first' });
  await store(vault, { two: 'second' });
  return { world, vault };
}

describe('a file beyond repair', () => {
  test('is named by a replacement, which moves the rest and can be run again', async () => {
    const { world, vault } = await worldWithLostFile();
    await vault.verify();
    const stopped = /A .* is still one of .*rebuild "lost".*2 other packs.*--gone-for-good/;
    await expect(vault.changeProviders(REPLACE)).rejects.toThrow(stopped);
    expect(world.names('X', 'packs')).toHaveLength(2);
    expect((await vault.health(await vault.get('lost'))).survivesNow).toBe(-1);
    await expect(vault.changeProviders(REPLACE)).rejects.toThrow(/rebuild "lost"/);

    const other = await world.open(kitOf(vault));
    await other.remove(await other.get('lost'));
    await expect(other.changeProviders(REPLACE)).rejects.toThrow(/"lost" in history.*gc --now/);
    await other.gc({ now: true });
    expect(await other.changeProviders(REPLACE)).toMatchObject({ packs: 0, remaining: [] });
    expect(other.providers.map(({ label }) => label[0]).join('')).toBe('BCDEFX');
    expect((await other.verify()).verdict).toBe('sound');
  });

  test('is still named once the user has given the old provider up', async () => {
    const { world, vault } = await worldWithLostFile();
    world.down.add('A');
    expect(await vault.changeProviders({ ...REPLACE, goneForGood: true })).toMatchObject({
      packs: 2,
      lostFiles: [{ path: 'lost', place: 'current' }],
      remaining: [expect.stringContaining('"lost"')],
    });
    expect(vault.limits.providers).toBe(6);
    expect(String(await fetchFile(vault, 'one'))).toBe('first');
  });

  test('is named by a repair, also as an earlier version or in the trash', async () => {
    const { vault } = await worldWithLostFile();
    await store(vault, { lost: 'a sound version' });
    expect((await vault.repair()).remaining).toEqual([
      expect.stringContaining('rebuild an earlier version of "lost"'),
    ]);
    await vault.trash.add([await vault.get('lost')]);
    expect((await vault.repair()).remaining).toEqual([
      expect.stringContaining('"lost" in the trash'),
    ]);
  });
});

test('a cancelled replacement goes on in the same session, and sends no pack twice', async () => {
  const world = new MemoryWorld();
  const vault = await world.create(fileOf('ABCDEF'));
  for (const name of 'abcdef') await store(vault, { [name]: name });
  const controller = new AbortController();
  const sent = [];
  world.beforeChange = async (_provider, _verb, name) => {
    if (name.startsWith('packs/') && sent.push(name) === 1) controller.abort();
  };
  expect(vault.spareProviders).toEqual([]);
  await expect(vault.changeProviders(REPLACE, { signal: controller.signal })).rejects.toMatchObject(
    { name: 'AbortError' },
  );
  expect(sent.length).toBeLessThan(6);
  expect(vault.spareProviders).toMatchObject([{ config: REPLACE.add }]);
  await vault.changeProviders(REPLACE);
  expect(sent).toHaveLength(6);
  expect((await vault.verify()).verdict).toBe('sound');
});

test('only an unfinished change may name a provider that the vault has', async () => {
  const world = new MemoryWorld();
  const vault = await world.create(fileOf('ABCDEF'));
  await vault.changeProviders({ add: REPLACE.add });
  const refused = (change) => expect(vault.changeProviders(change)).rejects.toThrow(/already one/);
  await refused({ add: REPLACE.add });
  await refused({ add: REPLACE.add, retire: 'X' });
  await refused({ add: configOf('B'), retire: 'A' });
});
