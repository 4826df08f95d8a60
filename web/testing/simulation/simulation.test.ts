import { expect, onTestFinished, test, vi } from 'vitest';
import { Auditor } from '../../engine/catalog/auditor.ts';
import { Catalog } from '../../engine/catalog/catalog.ts';
import { range } from '../../engine/util/lists.ts';
import { testCore } from '../core.ts';
import { simulate } from './simulate.ts';

const SEEDS = range(1, 121);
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
      'rollbacks of all providers',
      'rollbacks of one provider',
      'rollbacks of several providers',
      'providers added',
      'providers replaced',
      'passphrases changed',
      'survival figures of 1',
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
  expect(await firstViolation('races')).toMatch(/is lost|does not read|its pack is missing/);
}, 240_000);

test('it catches a device that trusts its cache over providers that went back', async () => {
  const planted = [
    vi.spyOn(Auditor.prototype, 'accepts').mockResolvedValue(true),
    vi.spyOn(Auditor.prototype, 'audit').mockResolvedValue(false),
    vi.spyOn(Auditor.prototype, 'isSuspect').mockReturnValue(false),
  ];
  onTestFinished(() => planted.forEach((it) => void it.mockRestore()));
  expect(await firstViolation('rollback')).toMatch(/is lost|^Reading needs/);
}, 240_000);

async function firstViolation(plot) {
  for (const seed of range(1, 1000)) {
    const { violation } = await simulate(core, seed, plot);
    if (violation) return violation;
  }
}
