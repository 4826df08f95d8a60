import { expect, onTestFinished, test, vi } from 'vitest';
import { MemoryCache } from '../../../server/platform/memory-cache.ts';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { store } from '../../testing/rig.ts';
import { Catalog, KEYS, SnapshotMaker } from '../catalog/index.ts';
import { ProviderError } from '../errors.ts';
import { decodePackHead } from '../format/index.ts';
import { Damage, MOST_SUBJECTS } from './shared-findings.ts';

const FILE = { providers: [...'ABCDEF'].map(configOf) };
const signal = new AbortController().signal;

/** A 4+2 vault with one file, and so one pack at each provider. */
async function setUp() {
  const world = new MemoryWorld();
  const opened = vi.spyOn(Catalog, 'open');
  const vault = await world.create(FILE);
  const catalog = await opened.mock.results.at(-1).value;
  opened.mockRestore();
  await store(vault, { file: 'content' });
  await vault.settled();
  const packAt = (provider: string) => world.names(provider, 'packs')[0];
  const flip = (provider: string, name = packAt(provider)) => {
    const bytes = world.objectsAt(provider).get(name).slice();
    bytes[bytes.length - 2] ^= 1;
    world.objectsAt(provider).set(name, bytes);
  };
  const damageKeys = async () => {
    await vault.refresh();
    return (await catalog.view.rows(KEYS.values('findings/damage/'))).map(({ key }) => key);
  };
  const changesDuring = async (task: () => Promise<unknown>) => {
    const changes = [];
    world.beforeChange = async (_, verb, name) =>
      void changes.push(`${verb} ${name.split('/')[0]}`);
    await task();
    world.beforeChange = async () => {};
    return [...new Set(changes)];
  };
  const forge = (values: Record<string, unknown>) =>
    catalog.commit(
      { values: Object.entries(values).map(([key, value]) => ({ key, value, records: [] })) },
      { signal },
    );
  const { stripeId } = decodePackHead(world.objectsAt('A').get(packAt('A')));
  const open = (options = {}) => world.open(FILE, options);
  const { ids } = catalog.providerSet;
  return { world, vault, catalog, open, flip, damageKeys, changesDuring, forge, stripeId, ids };
}

const survives = async (vault) => (await vault.survival()).survives;

function refuseWrites(world: MemoryWorld): void {
  world.beforeChange = async () => {
    throw new ProviderError('permanent', 'read-only');
  };
}

test('another device shows what a verify found, and its quick repair clears it everywhere', async () => {
  const { vault, open, flip, damageKeys } = await setUp();
  expect(await vault.lastVerify()).toBeUndefined();
  flip('B');
  expect(await vault.verify()).toMatchObject({ verdict: 'damaged', notes: [] });

  const other = await open();
  const last = await other.lastVerify();
  expect(last).toMatchObject({ depth: 'full', found: ['B (/B): 1 pack damaged.'] });
  expect(last).toMatchObject({ fullTime: last.time, repairedTime: undefined });
  expect(await survives(other)).toBe(1);
  expect(await other.repair({ quick: true })).toMatchObject({ repaired: { packs: 1 } });

  expect(await damageKeys()).toEqual([]);
  for (const device of [vault, other, await open()]) {
    expect(await survives(device)).toBe(2);
    expect((await device.lastVerify()).repairedTime).toBeGreaterThanOrEqual(last.time);
  }
  await other.verify({ depth: 'quick' });
  expect(await (await open()).lastVerify()).toMatchObject({
    depth: 'quick',
    verdict: 'sound',
    fullTime: last.time,
    repairedTime: undefined,
  });
});

test('a quick repair replaces a record that another device found damaged', async () => {
  const { world, vault, open, flip, damageKeys } = await setUp();
  flip('C', world.names('C', 'records')[0]);
  await vault.verify();
  expect(await damageKeys()).toHaveLength(1);
  const report = await (await open()).repair({ quick: true });
  expect(report.repaired.records).toBe(1);
  expect(await damageKeys()).toEqual([]);
});

test('a verify that finds the same again writes nothing for an hour', async () => {
  const { vault, open, flip, changesDuring } = await setUp();
  await vault.verify({ depth: 'quick' });
  expect(await changesDuring(() => vault.verify())).toEqual(['put records']);
  flip('A');
  await vault.verify();
  const other = await open();
  expect(await changesDuring(() => other.verify())).toEqual([]);
  expect(await changesDuring(() => other.verify({ depth: 'quick' }))).toEqual([]);
  const now = Date.now;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + 3_600_000);
  const changes = await changesDuring(() => other.verify()).finally(() => clock.mockRestore());
  expect(changes).toEqual(['put records']);
});

test('a forged finding causes a check and no write of data, and one that is garbled is ignored', async () => {
  const { open, forge, damageKeys, changesDuring, stripeId, ids } = await setUp();
  await forge({
    ...Object.fromEntries(ids.map((id) => [`findings/damage/${id}/1`, { subjects: [stripeId] }])),
    [`findings/damage/${ids[0]}/2`]: { subjects: [], allStripes: true },
    'findings/damage/nobody/3': 7,
    'findings/last': { time: 'never' },
  });
  const other = await open();
  expect(await other.lastVerify()).toBeUndefined();
  expect(await survives(other)).toBe(-4);
  expect(await changesDuring(() => other.gc())).not.toContain('delete packs');
  expect(await changesDuring(() => other.repair({ quick: true }))).toEqual(['put records']);
  expect(await survives(other)).toBe(2);
  expect(await damageKeys()).toEqual([]);
});

test('a forged repair does not raise the figure of the device that saw the damage', async () => {
  const { vault, flip, forge, damageKeys } = await setUp();
  flip('B');
  await vault.verify();
  const [key] = await damageKeys();
  await forge({ [key]: undefined, 'findings/repair': { time: 1, after: '0'.repeat(16) } });
  expect(await damageKeys()).toEqual([]);
  expect(await survives(vault)).toBe(1);
});

test('a finding outlasts a verify and a repair that cannot reach its provider', async () => {
  const { world, vault, open, flip } = await setUp();
  flip('B');
  await vault.verify();
  world.down.add('B');
  const cache = new MemoryCache();
  const other = await open({ cache });
  await other.verify();
  await other.repair({ quick: true });
  world.down.clear();
  expect(await survives(await open())).toBe(1);
  await (await open()).repair({ quick: true });
  // The hint never became a finding of its own.
  expect(await cache.scan('flaws/')).toEqual([]);
  expect(await survives(await open())).toBe(2);
});

test('a provider that was away during a verify is sound afterwards', async () => {
  const { world, vault, open } = await setUp();
  world.down.add('F');
  await vault.verify();
  world.down.clear();
  const other = await open();
  expect(await other.lastVerify()).toMatchObject({ verdict: 'unknown' });
  expect((await other.verify({ depth: 'known' })).verdict).toBe('sound');
  expect((await other.verify()).verdict).toBe('sound');
  expect(world.names('F', 'records')).toEqual(world.names('A', 'records'));
});

test('what a verify finds during a repair on another device stays', async () => {
  const { world, vault, open, flip, damageKeys } = await setUp();
  flip('A');
  await vault.verify();
  const repairer = await open();
  world.beforeChange = async (_provider, _verb, name) => {
    if (!name.startsWith('packs/')) return;
    flip('F');
    await vault.verify();
  };
  await repairer.repair({ quick: true });
  world.beforeChange = async () => {};
  expect(await damageKeys()).toHaveLength(1);
  const third = await open();
  expect(await third.lastVerify()).toMatchObject({ verdict: 'damaged', repairedTime: undefined });
  expect(await survives(third)).toBe(1);
  expect(await third.repair({ quick: true })).toMatchObject({ repaired: { packs: 1 } });
});

test('two verifies at once agree on the last, and the next joins their findings', async () => {
  const { vault, open, flip, damageKeys } = await setUp();
  flip('A');
  const other = await open();
  await Promise.all([vault.verify(), other.verify({ depth: 'quick' })]);
  expect(await damageKeys()).toHaveLength(2);
  await other.refresh();
  expect((await other.lastVerify()).depth).toBe((await vault.lastVerify()).depth);
  await other.verify();
  expect(await damageKeys()).toHaveLength(1);
});

test('collecting a stripe drops its findings', async () => {
  const { world, vault, open, flip, damageKeys } = await setUp();
  flip('A');
  await vault.verify();
  await vault.remove(await vault.get('file'));
  await (await open()).gc({ now: true });
  expect(world.names('A', 'packs')).toEqual([]);
  expect(await damageKeys()).toEqual([]);
});

test('a device that may not write keeps its findings, and overrules a stale one', async () => {
  const { world, open, flip, forge, stripeId, ids } = await setUp();
  await forge({ [`findings/damage/${ids[0]}/1`]: { subjects: [stripeId] } });
  const reader = await open();
  refuseWrites(world);
  expect(await reader.verify({ depth: 'quick' })).toMatchObject({ survives: 2, notes: [] });
  expect(await survives(reader)).toBe(2);
  flip('B');
  expect((await reader.verify()).notes).toEqual([expect.stringContaining('other devices do not')]);
  expect(await reader.lastVerify()).toMatchObject({ verdict: 'damaged' });
  expect(await survives(reader)).toBe(1);
  expect(await (await open()).lastVerify()).toBeUndefined();
});

test('nothing is written to copies, or with too few providers', async () => {
  const { world, open, changesDuring } = await setUp();
  const copies = await open({ fromCopies: true });
  expect(await changesDuring(() => copies.verify())).toEqual([]);
  const vault = await open();
  for (const name of 'ABC') world.down.add(name);
  expect(await changesDuring(() => vault.verify())).toEqual([]);
  expect(await vault.lastVerify()).toMatchObject({ verdict: 'unknown' });
});

test('a format 1 vault gets no findings, and a repair on the same device acts on them', async () => {
  const { vault, flip, changesDuring } = await setUp();
  const format = vi.spyOn(Catalog.prototype, 'format', 'get').mockReturnValue(1);
  onTestFinished(() => format.mockRestore());
  flip('B');
  expect(await changesDuring(() => vault.verify())).toEqual([]);
  expect(await changesDuring(() => vault.repair({ quick: true }))).toEqual(['put packs']);
  expect(await vault.lastVerify()).toMatchObject({ repairedTime: expect.any(Number) });
});

test('a segment that one device found damaged is replaced by another’s quick repair', async () => {
  const { world, vault, catalog, open, flip, damageKeys } = await setUp();
  await new SnapshotMaker(catalog, () => vault.k).make(signal);
  await vault.settled();
  const [segment] = catalog.view.objects.filter((hash) => !catalog.view.records.has(hash));
  const sound = world.objectsAt('C').get(`records/${segment}`);
  flip('C', `records/${segment}`);
  await vault.verify();
  expect(await damageKeys()).toHaveLength(1);
  await (await open()).repair({ quick: true });
  expect(world.objectsAt('C').get(`records/${segment}`)).toEqual(sound);
  expect(await damageKeys()).toEqual([]);
});

test('the damage at one provider stays small however many stripes it has', () => {
  const damage = new Damage();
  const stripe = (index: number) => index.toString(16).padStart(32, '0');
  damage.add('link-1');
  for (let index = 1; index < MOST_SUBJECTS; index++) damage.add(stripe(index));
  expect(JSON.stringify(damage).length).toBeLessThan(20_000);
  expect(damage.has(stripe(0))).toBe(false);
  damage.add(stripe(MOST_SUBJECTS));
  expect(damage.toJSON()).toEqual({ subjects: ['link-1'], allStripes: true });
  expect([damage.has(stripe(0)), damage.has('link-2')]).toEqual([true, false]);
});
