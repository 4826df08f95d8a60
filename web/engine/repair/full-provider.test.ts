import { expect, test } from 'vitest';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { store } from '../../testing/rig.ts';
import { ProviderError } from '../errors.ts';

/** A lacks its objects of these kinds, and takes no more. */
async function vaultWithFullProvider(lacking: string, spare?: string) {
  const world = new MemoryWorld();
  const vault = await world.create({ providers: [...'ABCDEF'].map(configOf) });
  await store(vault, { one: 'first' });
  if (spare) await vault.changeProviders({ add: configOf(spare) });
  await vault.settled();
  for (const name of world.names('A', lacking)) world.objectsAt('A').delete(name);
  world.beforeChange = async (provider, verb) => {
    if (provider === 'A' && verb === 'put')
      throw new ProviderError('permanent', 'its quota is full');
  };
  return vault;
}

test.for(['roots', 'records', 'packs', ''])(
  'repair names the full quota of a provider that lacks "%s"',
  async (lacking) => {
    const { remaining } = await (await vaultWithFullProvider(lacking)).repair({ refill: true });
    expect(remaining).not.toEqual([]);
    for (const sentence of remaining) expect(sentence).toMatch(/^A .*its quota is full/);
  },
);

test('repair names a full quota also when a spare takes the pack', async () => {
  expect(await (await vaultWithFullProvider('packs', 'X')).repair()).toMatchObject({
    repaired: { packs: 1 },
    remaining: [],
    notes: [expect.stringMatching(/^A .*its quota is full/)],
  });
});
