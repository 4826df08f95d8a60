import { describe, expect, test } from 'vitest';
import { beforeNextRecord, gcAfterWindow } from '../../testing/drive.ts';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { digest, fetchFile, seededBytes, store } from '../../testing/rig.ts';
import { zoneIdOf, zoneKeyOf } from '../catalog/zone.ts';
import { ProviderError } from '../errors.ts';
import { decodePackHead } from '../format/pack.ts';
import { parseProvidersFile } from '../index.ts';
import { KIB, toHex } from '../util/bytes.ts';

const BYTES = seededBytes(300 * KIB);
const SCHEMES = ['caont-rs', 'lamassu'];
const fileOf = (names: string) => ({ providers: [...names].map(configOf) });

/** Each world has its own objects, as each tenant of a node has, under the same addresses. */
async function member(names: string, layout = { k: 2, r: 1 }) {
  const world = new MemoryWorld();
  return { world, vault: await world.create(fileOf(names), layout) };
}

function headsAt(world, provider: string) {
  const objects = world.objectsAt(provider);
  return world.names(provider, 'packs').map((name) => decodePackHead(objects.get(name)));
}

function spansAt(world, provider: string): string[] {
  return headsAt(world, provider).flatMap(({ spans }) => spans.map(({ sha256 }) => toHex(sha256)));
}

/** For each provider, the indexes of the pieces that it holds. */
function piecesIn(world, providers: string): string[] {
  return [...providers].map((it) =>
    [...new Set(headsAt(world, it).map(({ index }) => index))].join(),
  );
}

async function expectFile(vault, path = 'file') {
  expect(digest(await fetchFile(vault, path))).toBe(digest(BYTES));
}

test('the keys of a zone are frozen, and depend on all of it', async () => {
  const slots = ['00', '11', '22'].map((byte) => ({ id: byte.repeat(8) }));
  const zone = { secret: '5a'.repeat(32), k: 2, r: 1, slots };
  expect(await zoneIdOf(zone)).toBe('b4abf0fa1270001e');
  expect(toHex(await zoneKeyOf(zone, 'caont-rs'))).toBe(
    '8005597f7107f2806a6a2a96d708df6a830308845a54d2f5f2daa912160a00a2',
  );
  const others = [{ k: 3, r: 0 }, { slots: slots.toReversed() }, { secret: '5b'.repeat(32) }];
  const keys = await Promise.all([
    ...SCHEMES.map((scheme) => zoneKeyOf(zone, scheme)),
    ...others.map((change) => zoneKeyOf({ ...zone, ...change }, 'caont-rs')),
  ]);
  expect(new Set(keys.map(toHex)).size).toBe(5);
});

describe.each(SCHEMES)('%s', (scheme) => {
  test('vaults share pieces once they share a zone, and keep their old files', async () => {
    const ann = await member('ABC');
    const bob = await member('DCBA', { k: 3, r: 1 });
    const sharedAt = (provider: string) =>
      spansAt(bob.world, provider).filter((it) => spansAt(ann.world, provider).includes(it));
    await store(ann.vault, { file: BYTES }, { scheme });
    await bob.vault.setCoding({ scheme });
    await store(bob.vault, { old: BYTES });
    expect([...'ABC'].flatMap(sharedAt)).toEqual([]);

    const zone = await bob.vault.zones.import(`\uFEFF${await ann.vault.zones.export()}`);
    expect(zone).toEqual({ ...(await ann.vault.zones.current()), origin: 'imported' });
    const device = await bob.world.open(fileOf('DCBA'));
    expect(device.coding).toEqual({ scheme, k: 2, r: 1, z: 0 });
    expect(() => device.chooseCoding({ k: 3 })).toThrow(/layout of the vault’s zone.*k = 2, r = 1/);
    expect((await store(device, { file: BYTES })).newBytes).toBe(BYTES.length);
    for (const provider of 'ABC') {
      // All but the vault's own metadata.
      const own = scheme === 'lamassu' ? 1 : 0;
      expect(sharedAt(provider)).toHaveLength(spansAt(ann.world, provider).length - own);
    }
    await expectFile(device);
    await expectFile(device, 'old');
  });

  test('a piece goes to its own provider or its heir, and never to a spare', async () => {
    const { world, vault } = await member('ABCDE');
    world.down.add('B');
    await expect(store(vault, { file: BYTES }, { scheme })).rejects.toThrow(/needs 3 providers/);
    await store(vault, { file: BYTES }, { scheme, threshold: 2 });
    expect((await vault.repair()).remaining).not.toEqual([]);
    expect(piecesIn(world, 'ABCDE')).toEqual(['0', '', '2', '', '']);
    world.down.clear();
    expect((await vault.repair()).remaining).toEqual([]);

    const { id } = await vault.zones.current();
    const before = { A: spansAt(world, 'A'), C: spansAt(world, 'C') };
    await vault.changeProviders({ retire: 'A' });
    await vault.changeProviders({ add: configOf('X'), retire: 'C' });
    expect({ A: spansAt(world, 'D'), C: spansAt(world, 'X') }).toEqual(before);
    const device = await world.open(parseProvidersFile(vault.recoveryKit()));
    const files = { copy: BYTES, other: seededBytes(999) };
    const { duplicateBytes } = await store(device, files, { scheme });
    expect(duplicateBytes).toBe(scheme === 'caont-rs' ? BYTES.length : 0);
    expect(piecesIn(world, 'DBXE')).toEqual(['0', '1', '2', '']);
    const exported = JSON.parse(await device.zones.export());
    expect(exported.providers.map(({ address }) => address)).toEqual(['/D', '/B', '/X']);
    expect(await device.zones.current()).toMatchObject({ id });
    expect(await device.verify()).toMatchObject({ verdict: 'sound' });
  });

  test('a repack after a change of zone keeps the old one’s key and providers', async () => {
    const { world, vault } = await member('ABCD');
    const small = BYTES.subarray(0, 9000);
    await store(vault, { small, large: BYTES.toReversed() }, { scheme });
    await vault.zones.import(await (await member('DCB')).vault.zones.export());
    await vault.remove(await vault.get('large'));
    expect(await gcAfterWindow(vault)).toMatchObject({ repackedStripes: 1, left: [] });
    expect(piecesIn(world, 'ABCD')).toEqual(['0', '1', '2', '']);
    world.down.add('A');
    expect(digest(await fetchFile(vault, 'small'))).toBe(digest(small));
  });
});

test('a zone that cannot be joined is refused, with the cause', async () => {
  const text = await (await member('ABC')).vault.zones.export();
  const { vault } = await member('ABX');
  const before = await vault.zones.current();
  const changed = (fields) => JSON.stringify({ ...JSON.parse(text), ...fields });
  const refusals = [
    ['', {}, /it is not JSON/],
    [vault.recoveryKit(), {}, /not a zone that Strew exported/],
    [changed({ version: 2 }), {}, /version 2, which is newer/],
    [changed({ secret: 'ab' }), {}, /its secret is not valid/],
    [changed({ k: 3 }), {}, /must list 4 providers/],
    [changed({ k: 1, r: 2 }), {}, /more than this vault’s r = 1/],
    [text, {}, /does not have: "\/C"/],
    [text, { '/Q': 'X' }, /no provider at "\/Q"/],
    [text, { '/C': 'A' }, /cannot stand for two/],
  ];
  for (const [file, map, cause] of refusals) {
    await expect(vault.zones.import(file, { map })).rejects.toThrow(cause);
  }
  expect(await vault.zones.current()).toEqual(before);

  await vault.zones.import(text, { map: { '/C/': 'X' } });
  const swapped = vault.zones.import(text, { map: { '/A': 'X', '/C': 'A' } });
  await expect(swapped).rejects.toThrow(/has had another place in this zone/);
});

test('a new zone has its own layout, and one with k = 1 is not for caont-rs', async () => {
  const { world, vault } = await member('ABC');
  const stale = await world.open(fileOf('ABC'));
  expect(await vault.zones.create({ k: 1 })).toMatchObject({ k: 1, r: 1, origin: 'created' });
  expect(() => vault.chooseCoding({ scheme: 'caont-rs' })).toThrow(/one provider alone/);
  await expect(vault.zones.create({ r: 2 })).rejects.toThrow(/more than the vault’s own r/);
  const storing = () => store(stale, { file: BYTES }, { scheme: 'lamassu' });
  await expect(storing()).rejects.toThrow(/Another device has changed the vault’s zone/);
  await storing();
  await expectFile(stale);
});

test('a slot is remembered, though a change made at the same time undoes its handing over', async () => {
  const { world, vault } = await member('ABCDE');
  const scheme = 'lamassu';
  await store(vault, { file: BYTES }, { scheme });
  const other = await world.open(fileOf('ABCDE'));
  beforeNextRecord(world, async () => {
    // The second is deeper than the held record, and so holds.
    for (const fixed of [true, false])
      await other.zones.setChunking({ averageBytes: 8 * KIB, fixed });
    world.beforeChange = async (_provider, _verb, name) => {
      if (name.startsWith('roots/')) throw new ProviderError('permanent', 'its disk is full');
    };
  });
  await expect(vault.changeProviders({ retire: 'A' })).rejects.toThrow(/disk is full/);
  world.beforeChange = async () => {};
  expect(piecesIn(world, 'D')).toEqual(['0']);
  await other.remove(await other.get('file'));
  await other.changeProviders({ retire: 'B' });
  await store(other, { file: BYTES }, { scheme });
  expect(piecesIn(world, 'DE')).toEqual(['0', '1']);
});

test('a spare that two retirements choose at once gets the pieces of one slot at most', async () => {
  const { world, vault } = await member('ABCDEF');
  const scheme = 'lamassu';
  await store(vault, { file: BYTES }, { scheme });
  const other = await world.open(fileOf('ABCDEF'));
  beforeNextRecord(world, () => other.changeProviders({ retire: 'B' }));
  await expect(vault.changeProviders({ retire: 'A' })).rejects.toThrow(
    /different place in the zone/,
  );
  await vault.changeProviders({ retire: 'A' });
  await store(vault, { copy: BYTES }, { scheme });
  expect(piecesIn(world, 'EFCD')).toEqual(['0', '1', '2', '1']);
  await expectFile(vault);
});
