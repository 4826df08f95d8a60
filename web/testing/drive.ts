import { vi } from 'vitest';
import { DAY_MS } from '../engine/catalog/index.ts';
import { configOf, MemoryWorld } from './memory-world.ts';
import { collect, store } from './rig.ts';

export const THREE = { providers: ['a', 'b', 'c'].map(configOf) };

/** A vault of these files on three providers in memory, and a way to open it as another device. */
export async function startDrive(files = {}, options = {}) {
  const world = new MemoryWorld();
  const vault = await world.create(THREE, { k: 2, r: 1, ...options });
  await store(vault, files);
  return { world, vault, open: () => world.open(THREE, options) };
}

/** Each file's versions as text, newest first and joined by "<", and each empty folder. */
export async function contentsOf(vault, top = '') {
  const contents = {};
  for await (const entry of vault.walk({ path: top })) {
    const path = entry.path.slice(top && top.length + 1);
    if (entry.type === 'file') {
      const texts = [];
      for (const version of [entry, ...entry.earlier])
        texts.push(await collect(vault.read(version)));
      contents[path] = texts.join('<');
    } else if ((await vault.list(entry)).length === 0) {
      contents[`${path}/`] = '';
    }
  }
  return contents;
}

/** In virtual time: a plain collection, once all that has happened so far has left history. */
export async function gcAfterWindow(vault, options?) {
  await vault.refresh();
  vi.setSystemTime(Date.now() + 31 * DAY_MS);
  return vault.gc(options);
}

/** Holds the next record that anyone writes until `meanwhile` has run. */
export function beforeNextRecord(world, meanwhile) {
  let held: { name: string; done: Promise<unknown> } | undefined;
  world.beforeChange = async (_provider, verb, name) => {
    if (verb !== 'put' || !name.startsWith('records/')) return;
    held ??= { name, done: Promise.resolve().then(meanwhile) };
    if (name === held.name) await held.done;
  };
}
