import { expect, test } from 'vitest';
import { MemoryCache } from '../../../server/platform/memory-cache.ts';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { store } from '../../testing/rig.ts';
import { Random } from '../../testing/simulation/random.ts';
import { fewer } from '../../testing/soak.ts';
import { APP, afterLosing, damage, readEverything, serveLinks } from '../../testing/survival.ts';
import { StrewError } from '../errors.ts';
import { range } from '../util/lists.ts';

/** STREW_SURVIVAL_SEEDS=100-400 runs others. */
const [FIRST, END] = (process.env.STREW_SURVIVAL_SEEDS ?? `0-${fewer(15)}`).split('-').map(Number);
const LAYOUTS = [
  { k: 2, r: 1 },
  { k: 2, r: 2 },
  { k: 3, r: 2 },
  { k: 4, r: 2 },
];
const tuning = { tailRecords: 6, stripeBytes: 1024, inlineExtents: 2 };

/** One vault, one device that stays open, and all that may happen to them. */
class Story {
  world = new MemoryWorld();
  cache = new MemoryCache();
  steps = [];
  backups = [];
  /** Whether bytes were altered, which no listing shows. */
  hasSilentDamage = false;

  constructor(seed) {
    this.random = new Random(seed);
    this.layout = LAYOUTS[seed % LAYOUTS.length];
  }

  get file() {
    return JSON.parse(this.vault.recoveryKit());
  }

  get names() {
    return this.file.providers.map(({ name }) => name);
  }

  async begin() {
    const { k, r } = this.layout;
    serveLinks(this.world);
    const providers = range(0, k + r).map((i) => configOf(`p${i}`));
    this.vault = await this.world.create({ providers }, { k, r, tuning, cache: this.cache });
    await this.play('put');
    for (const _ of range(0, 4)) await this.play(this.random.pick(Object.keys(WORK)));
    expect(this.steps.filter((step) => !(step in WORK) && !step.includes('is empty'))).toEqual([]);
  }

  /** An operation may be refused or cancelled. Any other error fails the test. */
  async play(name) {
    this.backups.push(this.world.copy());
    const outcome = await { ...WORK, ...MISHAPS, ...ATTEMPTS }[name](this).catch((error) => {
      if (error instanceof StrewError || error.name === 'AbortError') return error.message;
      throw error;
    });
    this.world.beforeChange = async () => {};
    await this.vault.settled();
    this.steps.push(typeof outcome === 'string' ? `${name} (${outcome})` : name);
  }

  /** Cancels an operation at one of its first writes. */
  cancelling() {
    const controller = new AbortController();
    let writes = this.random.between(1, 12);
    this.world.beforeChange = async () => void (--writes === 0 && controller.abort());
    return { signal: controller.signal };
  }

  async someFile() {
    const file = this.random.pick(await this.vault.list());
    if (!file) throw new StrewError('not-found', 'The vault is empty.');
    return file;
  }

  /** Applies `harm` to one or more of a provider's objects of one of these kinds. */
  spoil(kinds, harm) {
    const provider = this.random.pick(this.names);
    const kind = this.random.pick(kinds);
    const names = this.world.names(provider, kind);
    const surely = this.random.pick(names);
    for (const name of names) if (name === surely || this.random.chance(0.5)) harm(provider, name);
    return `${kind} at ${provider}`;
  }

  /** The figure is the same from listings as from a verify, and it is true. */
  async check() {
    const { vault, world, layout } = this;
    const steps = this.steps.join('\n');
    await vault.refresh();
    const listed = await vault.survival();
    const { survives } = await vault.verify();
    if (!this.hasSilentDamage) expect(listed.survives, steps).toBe(survives);
    expect((await vault.survival()).survives, steps).toBe(survives);
    if (!/rollBack|Replace/.test(steps)) {
      const mishaps = this.steps.filter((step) => step.split(' ')[0] in MISHAPS).length;
      expect(survives, steps).toBeGreaterThanOrEqual(layout.r - mishaps);
    }
    if (survives < 0) return;
    const contents = await readEverything(vault);
    for await (const outcome of afterLosing(world, this.file, survives)) {
      expect(outcome, steps).toEqual({ lost: outcome.lost, contents });
    }
  }
}

function put({ vault, random, steps }, options) {
  const text = `step ${steps.length} `.repeat(random.pick([1, 400]));
  return store(vault, { [random.pick(['x', 'y'])]: text }, options);
}

const WORK = {
  put: (story) => put(story, {}),
  putDeduplicated: (story) => put(story, { scheme: 'caont-rs' }),
  trash: async (story) => story.vault.trash.add([await story.someFile()]),
  share: async (story) => story.vault.links.create(await story.someFile(), { app: APP }),
  gc: ({ vault }) => vault.gc(),
};

function lose(story, kinds) {
  return story.spoil(kinds, (provider, name) => story.world.objectsAt(provider).delete(name));
}

function alter(story, kinds) {
  story.hasSilentDamage = true;
  return story.spoil(kinds, (provider, name) => damage(story.world, provider, name));
}

const MISHAPS = {
  losePacks: async (story) => lose(story, ['packs']),
  loseOthers: async (story) => lose(story, ['records', 'roots', 'links']),
  alterPacks: async (story) => alter(story, ['packs']),
  alterOthers: async (story) => alter(story, ['records', 'roots', 'links']),
  wipe: async ({ world, random, names }) => world.objectsAt(random.pick(names)).clear(),
  async outage({ world, random, names }) {
    world.down = new Set([random.pick(names)]);
  },
  async rollBack({ world, random, names, backups }) {
    const chosen = random.chance(0.7)
      ? [random.pick(names)]
      : names.filter(() => random.chance(0.7));
    for (const name of chosen) world.restore(random.pick(backups), [name]);
    return chosen.join();
  },
};

const ATTEMPTS = {
  comeBack: async ({ world }) => world.down.clear(),
  cancelPut: (story) => put(story, story.cancelling()),
  cancelGc: (story) => story.vault.gc(story.cancelling()),
  cancelRepair: (story) => story.vault.repair({ refill: true, ...story.cancelling() }),
  repair: ({ vault }) => vault.repair({ refill: true }),
  addTwice: ({ vault, names }) => vault.changeProviders({ add: configOf(names[0]) }),
  retire: ({ vault, random, names }) => vault.changeProviders({ retire: random.pick(names) }),
  cancelReplace(story) {
    const change = { add: configOf(`new${story.steps.length}`), retire: story.names[0] };
    return story.vault.changeProviders(change, story.cancelling());
  },
};

test.each(range(FIRST, END))('seed %i: any N losses leave everything readable', async (seed) => {
  const story = new Story(seed);
  await story.begin();
  const { vault, random, layout } = story;
  expect(await vault.survival()).toMatchObject({ survives: layout.r, isWeakened: false });

  const mishaps = Object.keys(MISHAPS);
  // The first goes by the seed, so that even a few seeds have every kind.
  const others = range(0, random.between(0, layout.r)).map(() => random.pick(mishaps));
  for (const mishap of [mishaps[seed % mishaps.length], ...others]) {
    await story.play(mishap);
    for (const _ of range(0, random.between(0, 2))) {
      await story.play(random.pick(Object.keys({ ...WORK, ...ATTEMPTS })));
    }
    await story.check();
  }
});
