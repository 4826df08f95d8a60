// Vaults in memory that the real release has written, for tests of the upgrade.

import { expect } from 'vitest';
import { configOf, MemoryWorld } from './memory-world.ts';
import { loadRelease } from './release.ts';
import { collect, store } from './rig.ts';

export const release = await loadRelease();

/** The texts of each file's versions, newest first. A path in the trash starts with "trash:". */
export type Contents = Record<string, string[]>;

export const RELEASED: Contents = {
  kept: ['kept'],
  'notes/plan': ['second', 'first'],
  'trash:draft': ['draft'],
};

/** It holds `RELEASED`, has rows and their removals on both sides of its snapshot, and some garbage. */
export async function releasedVault({ hasSnapshot = true, k = 2, r = 1 } = {}) {
  const world = new MemoryWorld();
  const names = [...'abcdef'].slice(0, k + r);
  const file = { providers: names.map(configOf) };
  const vault = await world.create(file, { engine: release, k, r });
  await store(vault, { kept: 'kept' });
  await store(vault, { 'notes/plan': 'first', draft: 'draft', removed: 'x'.repeat(100) });
  await leave(vault);
  if (hasSnapshot) {
    const maker = await world.open(file, { engine: release, tuning: { tailRecords: 1 } });
    await maker.makeFolder('notes/old');
    await leave(maker);
    expect(world.names('a', 'records')).toHaveLength(1);
  }
  const later = await world.open(file, { engine: release });
  await store(later, { 'notes/plan': 'second' });
  await later.remove(await later.get('removed'));
  await later.trash.add([await later.get('draft')]);
  await leave(later);
  return { world, file, names };
}

export async function leave(vault): Promise<void> {
  await vault.settled();
  await vault.close();
}

export async function contentsIn(vault): Promise<Contents> {
  const contents: Contents = {};
  const add = async (path: string, entry): Promise<void> => {
    if (entry.type !== 'file') return;
    contents[path] = [];
    for (const version of [entry, ...entry.earlier])
      contents[path].push(String(await collect(vault.read(version))));
  };
  for await (const entry of vault.walk()) await add(entry.path, entry);
  for (const { path, entry } of await vault.trash.list()) await add(`trash:${path}`, entry);
  return contents;
}
