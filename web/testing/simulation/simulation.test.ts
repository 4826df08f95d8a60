import { expect, onTestFinished, test, vi } from 'vitest';
import { range } from '../../src/engine/util/lists.ts';
import { Catalog } from '../../src/engine/vault/catalog/catalog.ts';
import { testCore } from '../core.ts';
import { simulate } from './simulate.ts';

const SEEDS = range(1, 201);
const core = await testCore();

test('every acknowledged file reads back whole, whatever the seed', async () => {
  const seen = new Set();
  for (const seed of SEEDS) {
    const { violation, counts } = await simulate(core, seed);
    expect(violation, `npm run simulate -- ${seed}`).toBeUndefined();
    for (const [what, amount] of Object.entries(counts)) if (amount > 0) seen.add(what);
  }
  const hazards = ['crashes', 'packs deleted', 'stripes repacked', 'repairs', 'uploads expired'];
  expect([...seen]).toEqual(
    expect.arrayContaining([
      ...hazards,
      'uploads resumed',
      'moves',
      'trashings',
      'restores',
      'trash expired',
      'covered records deleted',
      'uploads deduplicated',
      'uploads with lamassu',
    ]),
  );
}, 240_000);

test('a seed always plays out the same way', async () => {
  const [first, other, again] = [
    await simulate(core, 7),
    await simulate(core, 8),
    await simulate(core, 7),
  ];
  expect(again).toEqual(first);
  expect(other.fingerprint).not.toBe(first.fingerprint);
});

test('it catches a writer that rereads before its commit', async () => {
  const planted = vi.spyOn(Catalog.prototype, 'commitThenReread');
  onTestFinished(() => planted.mockRestore());
  planted.mockImplementation(async function (changes, options) {
    await this.reread(options);
    return this.commit(changes, options);
  });
  let violation: string | undefined;
  for (let seed = 1; seed <= 1000 && violation === undefined; seed++) {
    ({ violation } = await simulate(core, seed));
  }
  expect(violation).toMatch(/is lost|does not read|its pack is missing/);
}, 240_000);
