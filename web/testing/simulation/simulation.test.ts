import { expect, onTestFinished, test, vi } from 'vitest';
import { Auditor } from '../../engine/catalog/auditor.ts';
import { Catalog } from '../../engine/catalog/catalog.ts';
import { range } from '../../engine/util/lists.ts';
import { testCore } from '../core.ts';
import { IS_SOAK } from '../soak.ts';
import { plotOf } from './plots.ts';
import { simulate } from './simulate.ts';

// The upgrade builds release 1 from the repository's history.
const SEEDS = IS_SOAK ? range(1, 1001) : range(1, 200).filter((seed) => plotOf(seed) !== 'upgrade');
const TIME_LIMIT_MS = IS_SOAK ? 1_200_000 : 240_000;
const core = await testCore();

test(
  'every acknowledged file reads back whole, whatever the seed',
  async () => {
    const common = ['crashes', 'packs deleted', 'repairs', 'covered records deleted', 'forgeries'];
    const seen = new Set();
    for (const seed of SEEDS) {
      const { violation, counts } = await simulate(core, seed);
      expect(violation, `npm run simulate -- ${seed}`).toBeUndefined();
      for (const [what, amount] of Object.entries(counts)) if (amount > 0) seen.add(what);
      // What a seed does shifts with every change of the engine.
      if (!IS_SOAK && seed >= 20 && common.every((it) => seen.has(it))) break;
    }
    const rare = [
      ...['stripes repacked', 'uploads expired', 'uploads resumed', 'uploads deduplicated'],
      'files skipped as unchanged',
      ...['upgrades', 'files read from history', 'restores from history', 'copies of mixed ages'],
      ...['moves', 'trashings', 'restores', 'trash expired', 'uploads with lamassu'],
      ...[
        'rollbacks of all providers',
        'rollbacks of one provider',
        'rollbacks of several providers',
      ],
      ...['providers added', 'providers replaced', 'passphrases changed', 'survival figures of 1'],
      ...['vaults recoded', 'folders recoded', 'recodes finished by another device'],
    ];
    expect([...seen]).toEqual(expect.arrayContaining(IS_SOAK ? [...common, ...rare] : common));
  },
  TIME_LIMIT_MS,
);

test('a seed always plays out the same way', async () => {
  const [first, other, again] = [
    await simulate(core, 7),
    await simulate(core, 9),
    await simulate(core, 7),
  ];
  expect(again).toEqual(first);
  expect(other.fingerprint).not.toBe(first.fingerprint);
});

// It takes hundreds of seeds to meet this race.
if (IS_SOAK) {
  test(
    'it catches a writer that rereads before its commit',
    async () => {
      const planted = vi.spyOn(Catalog.prototype, 'commitThenReread');
      onTestFinished(() => planted.mockRestore());
      planted.mockImplementation(async function (changes, options) {
        await this.reread(options);
        return this.commit(changes, options);
      });
      expect(
        await seedThatShows('races', /is lost|does not read|its pack is missing/),
      ).toBeDefined();
    },
    TIME_LIMIT_MS,
  );
}

test(
  'it catches a device that trusts its cache over providers that went back',
  async () => {
    const planted = [
      vi.spyOn(Auditor.prototype, 'accepts').mockResolvedValue(true),
      vi.spyOn(Auditor.prototype, 'audit').mockResolvedValue(false),
      vi.spyOn(Auditor.prototype, 'isSuspect').mockReturnValue(false),
    ];
    onTestFinished(() => planted.forEach((it) => void it.mockRestore()));
    expect(await seedThatShows('rollback', /is lost|^Reading needs/)).toBeDefined();
  },
  TIME_LIMIT_MS,
);

async function seedThatShows(plot, loss) {
  for (const seed of range(1, 1000)) {
    const { violation } = await simulate(core, seed, plot);
    if (loss.test(violation ?? '')) return seed;
  }
}
