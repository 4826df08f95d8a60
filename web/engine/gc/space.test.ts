import { expect, test, vi } from 'vitest';
import { THREE } from '../../testing/drive.ts';
import { answerLinkRequests, LINK_ORIGIN } from '../../testing/link-server.ts';
import { MemoryWorld } from '../../testing/memory-world.ts';
import { seededBytes, store } from '../../testing/rig.ts';
import { DAY_MS } from '../index.ts';
import { sum } from '../util/lists.ts';

test('each part of the space is counted once, and what can be freed is what gc then frees', async () => {
  const world = new MemoryWorld();
  world.publicOrigin = LINK_ORIGIN;
  answerLinkRequests((provider, name) => world.objectsAt(provider).get(name));
  const vault = await world.create(THREE, { k: 2, r: 1 });
  let seed = 0;
  const kB = (amount) => seededBytes(amount * 1000, ++seed);
  /** In kB of data, of which the providers hold one and a half times as much. */
  const parts = async () => {
    const { space, heldBytes } = await vault.usage();
    expect(sum(Object.values(space))).toBe(heldBytes);
    const { other, ...rest } = space;
    expect(other).toBeLessThan(heldBytes / 50);
    return Object.fromEntries(
      Object.entries(rest).map(([id, it]) => [id, Math.round(it / 15_000) * 10]),
    );
  };
  const kept = kB(100);
  await store(vault, { kept, removed: kB(400) });
  await store(vault, { edited: kB(60), binned: kB(30), twin: kept });
  await store(vault, { edited: kB(20) });
  await store(vault, { alone: kB(200) });
  await vault.trash.add(await Promise.all([vault.get('binned'), vault.get('twin')]));
  for (const path of ['removed', 'alone']) await vault.remove(await vault.get(path));
  await vault.links.create(await vault.get('kept'), { app: LINK_ORIGIN, expires: '1d' });
  await vault.retention.set({ trashDays: null, versionDays: null });
  const staying = { files: 120, versions: 60, trash: 30, thumbnails: 0 };
  expect(await parts()).toEqual({ ...staying, history: 600, links: 100, freeable: 0 });
  expect((await vault.gc()).freedBytes).toBe(0);

  vi.setSystemTime(Date.now() + 31 * DAY_MS);
  expect(await parts()).toEqual({ ...staying, history: 0, links: 0, freeable: 700 });
  const { freeable } = (await vault.usage()).space;
  expect((await vault.gc()).freedBytes / freeable).toBeCloseTo(1, 1);
  expect(await parts()).toEqual({ ...staying, history: 0, links: 0, freeable: 0 });
});
