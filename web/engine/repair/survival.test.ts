import { describe, expect, test } from 'vitest';
import { MemoryCache } from '../../../server/platform/memory-cache.ts';
import { catalogOf } from '../../testing/forger.ts';
import { configOf, lastingCache, MemoryWorld } from '../../testing/memory-world.ts';
import { collect, seededBytes, store } from '../../testing/rig.ts';
import { APP, afterLosing, damage, readLink, serveLinks } from '../../testing/survival.ts';
import { eventually } from '../../testing/virtual-time.ts';
import { tombstoneOf } from '../catalog/index.ts';
import { isSegment } from '../catalog/record.ts';
import { ProviderError } from '../errors.ts';
import { range } from '../util/lists.ts';

const SIX = { providers: [...'abcdef'].map(configOf) };

/** A 4+2 vault. `reload` opens it again with the same cache. */
async function start(files = { file: 'text' }, tuning = {}) {
  const world = new MemoryWorld();
  serveLinks(world);
  const cache = new MemoryCache();
  const vault = await world.create(SIX, { cache, tuning });
  await store(vault, files);
  return { world, vault, reload: () => world.open(SIX, { cache, tuning }) };
}

function remove(world, provider, names) {
  for (const name of names) world.objectsAt(provider).delete(name);
}

/** The most losses after which everything always reads, found by trying them. */
async function truthOf(world) {
  for (let losses = 0; ; losses++) {
    for await (const { error } of afterLosing(world, SIX, losses)) if (error) return losses - 1;
  }
}

/** What the badge of the vault, that of a file, its details, and a verify each say. */
async function figuresOf(vault, path = 'file') {
  const file = await vault.get(path);
  return [
    (await vault.health(file)).survivesNow,
    (await vault.survival()).survives,
    (await vault.totals(file)).survivesNow,
    (await vault.verify({ depth: 'known' })).survives,
    (await vault.verify()).survives,
  ];
}

const all = (figure) => Array(5).fill(figure);

describe('the catalog', () => {
  test('a provider that went back past a snapshot costs no loss, since each holds it whole', async () => {
    const { world, vault } = await start(undefined, { tailRecords: 4 });
    const backup = world.copy();
    for (const _ of range(0, 5)) await vault.setCoding({});
    await vault.settled();
    world.restore(backup, ['c']);
    const other = await world.open(SIX);
    expect(await figuresOf(other)).toEqual(all(2));
    expect(await truthOf(world)).toBe(2);
    await other.repair();
    expect(world.names('c', 'records')).toEqual(
      expect.arrayContaining(world.names('a', 'records')),
    );
  });

  test('a segment that only two providers hold costs one loss, until a repair', async () => {
    const { world, vault } = await start(undefined, { tailRecords: 1 });
    await vault.settled();
    const segments = world
      .names('a', 'records')
      .filter((it) => isSegment(world.objectsAt('a').get(it)));
    for (const provider of 'abcd') remove(world, provider, segments);
    const other = await world.open(SIX);
    expect(await figuresOf(other)).toEqual(all(1));
    expect(await truthOf(world)).toBe(1);
    expect(await other.verify()).toMatchObject({
      limitedBy: 'catalog',
      keySurvives: 2,
      catalogSurvives: 1,
    });
    expect((await store(other, { new: 'text' })).survives).toBe(1);
    await other.repair();
    expect(await figuresOf(other)).toEqual(all(2));
  });

  test('copies of a record that were found damaged stay so, until any device repairs them', async () => {
    const { world, vault, reload } = await start();
    for (const name of world.names('a', 'records')) {
      for (const provider of 'abcd') damage(world, provider, name);
    }
    expect(await vault.verify()).toMatchObject({ survives: 1, limitedBy: 'catalog' });
    expect(await (await reload()).survival()).toMatchObject({ survives: 1 });
    await (await world.open(SIX)).repair();
    expect(await (await reload()).survival()).toMatchObject({ survives: 2, isWeakened: false });
  });

  test('a record that no provider holds leaves the vault below 0, and its other files readable', async () => {
    const { world, vault } = await start();
    const before = world.names('a', 'records');
    await store(vault, { lost: 'text' });
    const lost = world.names('a', 'records').filter((name) => !before.includes(name));
    await store(vault, { later: 'text' });
    for (const provider of 'abcdef') remove(world, provider, lost);
    const other = await world.open(SIX);
    expect(await other.survival()).toMatchObject({ survives: -1, limitedBy: 'catalog' });
    expect(await other.health(await other.get('file'))).toMatchObject({ survivesNow: 2 });
  });
});

describe.each([
  ['versions', (vault) => store(vault, { 'old/file': 'newer' })],
  ['trash', async (vault) => vault.trash.add([await vault.get('old')])],
])('damage to the %s alone', (part, putAway) => {
  test.each(['missing', 'damaged'])(
    'counts, and is named apart, when packs are %s',
    async (how) => {
      const { world, vault, reload } = await start({ 'old/file': 'older' });
      const [pack] = world.names('b', 'packs');
      await store(vault, { file: 'text' });
      await putAway(vault);
      if (how === 'missing') remove(world, 'b', [pack]);
      else damage(world, 'b', pack);
      const weakened = { survives: 1, limitedBy: part, isWeakened: true };
      if (how === 'missing') expect(await (await world.open(SIX)).survival()).toEqual(weakened);
      expect(await vault.verify()).toMatchObject({
        ...weakened,
        files: { weakened: 0 },
        [part]: { total: 1, weakest: [{ path: 'old/file', survives: 1, r: 2 }] },
      });
      expect(await (await reload()).survival()).toEqual(weakened);
      await vault.repair();
      expect(await vault.survival()).toMatchObject({ survives: 2, isWeakened: false });
    },
  );
});

test('a weak file stays in the figure when it is replaced, and leaves it when it is erased', async () => {
  const { world, vault } = await start();
  remove(world, 'b', world.names('b', 'packs'));
  expect(await vault.survival()).toMatchObject({ survives: 1, limitedBy: 'files' });
  await store(vault, { file: 'newer' });
  expect(await vault.survival()).toMatchObject({ survives: 1, limitedBy: 'versions' });
  await vault.remove(await vault.get('file'));
  expect(await vault.survival()).toMatchObject({ survives: 1, limitedBy: 'history' });
  await vault.gc({ now: true });
  expect(await vault.survival()).toMatchObject({ survives: 2 });
});

test.each([
  { where: 'records', tailRecords: 100, snapshots: 0 },
  { where: 'a snapshot', tailRecords: 4, snapshots: 1 },
])(
  'an earlier version in $where whose data has been freed counts as lost',
  async ({ tailRecords, snapshots }) => {
    const { world, vault } = await start(undefined, { tailRecords });
    const [{ stripe }] = (await vault.get('file')).extents;
    await store(vault, { file: 'newer' });
    for (const _ of range(0, 5)) await vault.setCoding({});
    await vault.settled();
    const cache = lastingCache();
    const other = await world.open(SIX, { cache });
    expect(catalogOf(cache).view.snapshots).toHaveLength(snapshots);
    expect(await other.survival()).toMatchObject({ survives: 2 });
    world.hidePacks(stripe, [...'abcdef']);
    const { signal } = new AbortController();
    await catalogOf(cache).commit({ verdicts: [tombstoneOf(stripe, 'unlinked')] }, { signal });
    const lost = { survives: -1, limitedBy: 'versions' };
    expect(await other.survival()).toMatchObject(lost);
    expect(await (await world.open(SIX)).survival()).toMatchObject(lost);
    expect(await other.verify()).toMatchObject(lost);
  },
);

test('a lost list of extents counts like the data', async () => {
  const tuning = { stripeBytes: 4096, inlineExtents: 2 };
  const { world, vault } = await start({ file: seededBytes(20_000) }, tuning);
  const [{ stripe }] = (await vault.get('file')).extents;
  world.hidePacks(stripe, ['a', 'b']);
  expect(await figuresOf(await world.open(SIX))).toEqual(all(0));
});

test('a damaged root and a lost pack at another provider add up', async () => {
  const { world, vault } = await start();
  damage(world, 'a', world.names('a', 'roots')[0]);
  remove(world, 'b', world.names('b', 'packs'));
  expect(await vault.verify()).toMatchObject({ survives: await truthOf(world), keySurvives: 1 });
});

test('damage that a download meets counts, with no verify', async () => {
  const { world, vault } = await start();
  const file = await vault.get('file');
  const { shares } = await vault.details(file);
  const [provider] = shares[0].provider;
  damage(world, provider, world.names(provider, 'packs')[0]);
  // With two away, the read cannot do without the damaged pack.
  world.down = new Set(shares.slice(4).map(({ provider }) => provider[0]));
  await expect(collect(vault.read(file))).rejects.toThrow(/damaged/);
  world.down.clear();
  await vault.refresh();
  expect(await vault.survival()).toMatchObject({ survives: 1, limitedBy: 'files' });
});

describe('a wiped provider', () => {
  async function cancelRepair(vault) {
    const controller = new AbortController();
    const onProgress = ({ stage }) => stage === 'repairing' && controller.abort();
    await vault.repair({ refill: true, signal: controller.signal, onProgress });
  }

  test.each([
    ['a cancelled repair', cancelRepair],
    ['a refused retirement', (vault) => vault.changeProviders({ retire: 'a' })],
    ['a refused addition', (vault) => vault.changeProviders({ add: configOf('a') })],
  ])('stays weakened after %s, on every device', async (_, attempt) => {
    const { world, vault, reload } = await start();
    expect(await vault.survival()).toMatchObject({ survives: 2 });
    world.objectsAt('c').clear();
    await expect(attempt(vault)).rejects.toThrow();
    for (const device of [vault, await reload(), await world.open(SIX)]) {
      expect(await figuresOf(device)).toEqual(all(1));
    }
    await (await world.open(SIX)).repair({ refill: true });
    await vault.refresh();
    expect(await figuresOf(vault)).toEqual(all(2));
  });

  test('that keeps its root and records shows at the next refresh', async () => {
    const { world, vault } = await start();
    await vault.survival();
    const changes = [];
    vault.subscribe((change) => changes.push(change));
    remove(world, 'c', world.names('c', 'packs'));
    await vault.refresh();
    expect(await vault.survival()).toMatchObject({ survives: 1 });
    await eventually(() => changes).toContainEqual(expect.objectContaining({ health: true }));
  });
});

describe('an upload', () => {
  test('counts the providers that are down, also for data that it did not send', async () => {
    const { world, vault } = await start();
    const [bytes, options] = [seededBytes(20_000), { scheme: 'caont-rs' }];
    expect((await store(vault, { first: bytes }, options)).survives).toBe(2);
    world.down.add('a');
    expect((await store(vault, { new: 'text' })).survives).toBe(1);
    expect((await store(vault, { empty: '' })).survives).toBe(1);
    expect(await store(vault, { again: bytes }, options)).toMatchObject({
      newBytes: 0,
      survives: 1,
    });
  });

  test('looks for the packs that it reuses, and rebuilds them', async () => {
    const { world, vault } = await start();
    const [bytes, options] = [seededBytes(20_000), { scheme: 'caont-rs' }];
    await store(vault, { first: bytes }, options);
    remove(world, 'a', world.names('a', 'packs'));
    expect(await store(vault, { again: bytes }, options)).toMatchObject({
      newBytes: 0,
      survives: 2,
    });
    expect(world.names('a', 'packs')).toHaveLength(1);
  });
});

describe('a link', () => {
  const share = async (vault) => vault.links.create(await vault.get('file'), { app: APP });
  const figureOf = async (vault) => (await vault.links.list())[0].survives;

  test('that is made while a provider is down survives what it says', async () => {
    const { world, vault } = await start();
    world.down.add('a');
    await vault.refresh();
    const { survives, url } = await share(vault);
    expect(survives).toBe(2);
    world.down = new Set('abc');
    expect(await readLink(url)).toBe('text');
    world.down = new Set('abcd');
    await expect(readLink(url)).rejects.toMatchObject({ code: 'too-few-providers' });
  });

  test('loses a provider that is down, lacks a part or holds a damaged one', async () => {
    const { world, vault, reload } = await start();
    expect(await share(vault)).toMatchObject({ survives: 2 });
    world.down.add('a');
    expect(await figureOf(await reload())).toBe(1);
    world.down.clear();
    const isPack = (name) => !world.objectsAt('a').has(name);
    remove(world, 'b', world.names('b', 'links').filter(isPack));
    expect(await figureOf(await reload())).toBe(1);
    for (const name of world.names('c', 'links')) damage(world, 'c', name);
    expect(await vault.verify()).toMatchObject({ survives: 0, limitedBy: 'links' });
    expect(await truthOf(world)).toBe(0);
    expect(await figureOf(await reload())).toBe(0);
    await vault.repair({ quick: true });
    expect([await figureOf(vault), (await vault.survival()).survives]).toEqual([2, 2]);
  });

  test('is repaired at the other providers while one refuses its part', async () => {
    const { world, vault } = await start();
    await share(vault);
    for (const id of 'bc') remove(world, id, world.names(id, 'links'));
    world.beforeChange = async (provider, verb) => {
      if (provider === 'b' && verb === 'put') throw new ProviderError('permanent', 'it is full');
    };
    expect(await vault.repair()).toMatchObject({
      repaired: { packs: 2 },
      // Having refused its pack, b counts as down and is not asked for the manifest.
      remaining: [expect.stringContaining('1 lost or damaged pack.')],
    });
    expect(await figureOf(vault)).toBe(1);
  });
});
