import { expect, test } from 'vitest';
import { configOf, MemoryWorld } from '../testing/memory-world.ts';
import { store } from '../testing/rig.ts';

const SIX = { providers: [...'abcdef'].map(configOf) };

/** `heard` gives the changes since it was last called. */
async function start() {
  const world = new MemoryWorld();
  const vault = await world.create(SIX);
  await store(vault, { 'a/one': 'text', 'b/two': 'text' });
  await vault.settled();
  const changes = [];
  const unsubscribe = vault.subscribe((change) => changes.push(change));
  const heard = async () => {
    await new Promise((resolve) => setTimeout(resolve));
    return changes.splice(0);
  };
  return { world, vault, heard, unsubscribe };
}

test('names the folders that another device changed, and is silent when nothing did', async () => {
  const { world, vault, heard } = await start();
  await vault.refresh();
  expect(await heard()).toEqual([]);
  const other = await world.open(SIX);
  await other.remove(await other.get('a/one'));
  await vault.refresh();
  const [change, ...more] = await heard();
  expect(more).toEqual([]);
  expect(change).toMatchObject({ values: false, health: true, status: false });
  expect(change.folders).toContain('a');
  expect(change.folders).not.toContain('b');
});

test('tells of a setting, until the listener unsubscribes', async () => {
  const { vault, heard, unsubscribe } = await start();
  await vault.setCoding({ k: 3, r: 2 });
  expect(await heard()).toMatchObject([{ folders: new Set(), values: true }]);
  unsubscribe();
  await vault.makeFolder('c');
  expect(await heard()).toEqual([]);
});

test('tells of a provider that has lost its root', async () => {
  const { world, vault, heard } = await start();
  world.objectsAt('c').clear();
  await vault.refresh();
  expect(await heard()).toContainEqual(expect.objectContaining({ status: true, health: true }));
});
