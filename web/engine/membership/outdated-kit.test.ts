import { expect, test } from 'vitest';
import { configOf, MemoryWorld } from '../../testing/memory-world.ts';
import { fetchFile, store } from '../../testing/rig.ts';
import { publicVault } from '../api/public-vault.ts';
import { parseProvidersFile } from '../index.ts';

const kitOf = (vault) => parseProvidersFile(vault.recoveryKit());
const X = configOf('X');

async function start(layout = { k: 2, r: 2 }) {
  const world = new MemoryWorld();
  const first = await world.create({ providers: [...'ABCDE'].map(configOf) }, layout);
  await store(first, { note: 'hello' });
  return { world, first, old: kitOf(first) };
}

test.for([
  { what: 'adding', change: { add: X }, down: '', lacks: 1, retired: [] },
  { what: 'retiring', change: { retire: 'C' }, down: '', lacks: 0, retired: ['C (/C)'] },
  { what: 'replacing', change: { add: X, retire: 'C' }, down: '', lacks: 1, retired: ['C (/C)'] },
  { what: 'a death', change: { add: X, retire: 'C' }, down: 'C', lacks: 1, retired: ['C (/C)'] },
])('after $what, the old kit is out of date until it is renewed', async (it) => {
  const { world, first, old } = await start();
  const openAtTheTime = await world.open(old);
  world.down = new Set(it.down);
  await first.changeProviders(it.change);
  expect(first.outdatedKit).toBeUndefined();
  await openAtTheTime.refresh();
  for (const device of [openAtTheTime, await world.open(old)]) {
    const api = publicVault(device);
    expect(device.outdatedKit).toMatchObject({ lacks: it.lacks, retired: it.retired });
    expect(api.outdatedKit).toMatch(/^The recovery kit is out of date: it /);
    expect(device.problems).toEqual([]);
    expect((await device.repair()).remaining.join()).not.toMatch(/replace/i);

    await device.adoptKit(kitOf(first));
    expect(api.outdatedKit).toBeUndefined();
    expect(device.recoveryKit()).toBe(first.recoveryKit());
    expect((await store(device, { late: 'news' })).survives).toBe(2);
  }
});

test('a provider that is down, wiped or has moved does not outdate the kit', async () => {
  const { world, first } = await start();
  await first.changeProviders({ add: X, retire: 'C' });
  const kit = kitOf(first);
  const moved = (config) =>
    'AB'.includes(config.name) ? { ...config, path: `/new${config.path}` } : config;
  world.down = new Set('A');
  world.objectsAt('X').clear();
  const device = await world.open({ ...kit, providers: kit.providers.map(moved) });
  expect(device.outdatedKit).toBeUndefined();
});

test('an older kit, or that of another vault, is not taken for a newer one', async () => {
  const { world, first, old } = await start();
  await first.changeProviders({ add: X, retire: 'C' });
  const newest = first.recoveryKit();
  const other = kitOf(await world.create({ providers: [...'PQR'].map(configOf) }));
  await expect(first.adoptKit(old)).rejects.toThrow(/no newer/);
  await expect(first.adoptKit(other)).rejects.toThrow(/another vault/);
  await expect(first.adoptKit({ providers: other.providers })).rejects.toThrow(/no newer/);
  expect(first.recoveryKit()).toBe(newest);
});

test('a kit with too few of the providers left is named as the likely cause', async () => {
  const { world, first, old } = await start({ k: 4, r: 1 });
  const openAtTheTime = await world.open(old);
  for (const [retire, add] of ['AX', 'BY'])
    await first.changeProviders({ add: configOf(add), retire });
  await expect(world.open(old)).rejects.toThrow(/needs 4 providers.*kit may be out of date/);
  await openAtTheTime.refresh();
  expect(openAtTheTime.outdatedKit).toMatchObject({ lacks: 2 });
  await openAtTheTime.adoptKit(kitOf(first));
  await openAtTheTime.refresh();
  expect(openAtTheTime.readOnly).toBeUndefined();
  expect(String(await fetchFile(openAtTheTime, 'note'))).toBe('hello');
});
