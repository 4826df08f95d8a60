import { basename } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { THREE } from '../../testing/drive.ts';
import { answerLinkRequests, LINK_ORIGIN } from '../../testing/link-server.ts';
import { MemoryWorld } from '../../testing/memory-world.ts';
import { quickWorker } from '../../testing/quick-worker.ts';
import { startNodeRig, store } from '../../testing/rig.ts';
import { DAY_MS, describeFreed, openLink } from '../index.ts';
import { parseExpiry } from './expiry.ts';

const app = 'https://drive.example.org/';

test('nodes stop serving a link at its expiry, with no device to tell them', async () => {
  const rig = await startNodeRig(3);
  const vault = await rig.create({ k: 2, r: 1 });
  await store(vault, { a: 'one' });
  const link = await vault.links.create(await vault.get('a'), { app, expires: '7d' });
  expect(link.notEnforcedBy).toEqual([]);
  const shared = await openLink(rig.platform, link.url);
  onTestFinished(shared.close);
  expect(shared.expires).toBe(link.expires);
  const urls = (await rig.objects(0, 'links')).map(
    (path) => `${rig.file.providers[0].url}/v1/public/links/${basename(path)}`,
  );
  const statuses = () => Promise.all(urls.map(async (url) => (await fetch(url)).status));

  const clock = vi.spyOn(Date, 'now').mockReturnValue(link.expires - 1);
  onTestFinished(() => clock.mockRestore());
  expect(await statuses()).toEqual([200, 200]);
  clock.mockReturnValue(link.expires);
  expect(await statuses()).toEqual([410, 410]);
  await expect(openLink(rig.platform, link.url)).rejects.toMatchObject({ code: 'expired' });
  await expect(shared.read(shared.entries).next()).rejects.toMatchObject({ code: 'expired' });
  // The nodes' Date headers still tell the true time, so to the owner its own clock is ahead.
  expect(await vault.gc()).toMatchObject({ expiredLinks: 0 });
});

test('elsewhere the link names who cannot enforce it, and maintenance deletes the copy', async () => {
  const world = new MemoryWorld();
  world.publicOrigin = LINK_ORIGIN;
  answerLinkRequests((provider, name) => world.objectsAt(provider).get(name));
  const vault = await world.create(THREE, { k: 2, r: 1 });
  const core = await testCore();
  const visit = async ({ url }) =>
    (await openLink({ workerCount: 1, startWorker: () => quickWorker(core) }, url)).close();
  await store(vault, { a: 'one' });
  const share = async (expires) => vault.links.create(await vault.get('a'), { app, expires });
  const [day, week, lasting] = [await share('1d'), await share('1w'), await share(undefined)];
  expect([day.notEnforcedBy.length, lasting.notEnforcedBy]).toEqual([3, []]);
  expect(await vault.links.revokeExpired()).toBeUndefined();

  vi.setSystemTime(Date.now() + 2 * DAY_MS);
  await expect(visit(day)).rejects.toMatchObject({ code: 'expired' });
  await visit(week);
  expect((await vault.links.list()).find(({ id }) => id === day.id)).toMatchObject({
    state: 'expired',
    url: undefined,
  });
  // What is left of it is no weakness of the vault.
  for (const name of world.names('a', `links/${day.id}`)) world.objectsAt('a').delete(name);
  expect(await vault.verify()).toMatchObject({ isWeakened: false, notes: [] });
  expect(describeFreed(await vault.gc())).toContain('Revoked 1 expired link.');
  expect(world.names('b', 'links')).toHaveLength(4);

  vi.setSystemTime(Date.now() + 6 * DAY_MS);
  expect(await vault.links.revokeExpired()).toMatchObject({ expiredLinks: 1, left: [] });
  expect(await vault.links.list()).toMatchObject([{ id: lasting.id }]);
  await expect(visit(week)).rejects.toMatchObject({ code: 'expired' });
  await visit(lasting);
});

test('an expiry is a duration, a last day or a time, and lies in the future', () => {
  const now = Date.UTC(2027, 0, 1);
  expect(parseExpiry('2W', now)).toBe(now + 14 * DAY_MS);
  expect(parseExpiry('2027-01-31', now)).toBe(new Date(2027, 0, 31, 23, 59, 59).getTime());
  expect(parseExpiry('2027-01-31T14:05Z', now)).toBe(Date.UTC(2027, 0, 31, 14, 5));
  expect(parseExpiry(now + 1, now)).toBe(now + 1000);
  for (const bad of ['', '7', 'soon', '2027-02-30', Number.NaN])
    expect(() => parseExpiry(bad, now)).toThrow('is no expiry');
  for (const past of ['0d', '2026-12-01', now / 1000])
    expect(() => parseExpiry(past, now)).toThrow('in the future');
  expect(() => parseExpiry(now * 1000, now)).toThrow('within 100 years');
});
