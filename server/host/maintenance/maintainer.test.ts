import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { decodePackHead } from '../../../web/engine/format/pack.ts';
import { DAY_MS } from '../../../web/engine/index.ts';
import { sleep } from '../../../web/engine/util/async.ts';
import { contentsOf, THREE } from '../../../web/testing/drive.ts';
import { answerLinkRequests, LINK_ORIGIN } from '../../../web/testing/link-server.ts';
import { lastingCache, MemoryWorld } from '../../../web/testing/memory-world.ts';
import { store } from '../../../web/testing/rig.ts';
import { scratchFolder } from '../../testing/scratch.ts';
import { Maintainer } from './maintainer.ts';
import { PassphraseStore } from './passphrase-store.ts';

async function start({ passphrase = undefined, files = { a: 'one', b: 'two' } } = {}) {
  const data = await scratchFolder();
  const world = new MemoryWorld();
  const vault = await world.create(THREE, { k: 2, r: 1, passphrase });
  await store(vault, files);
  await vault.settled();
  const cache = lastingCache();
  const told: string[] = [];
  const restart = () =>
    new Maintainer({
      data,
      open: (passphrase, signal) => world.open(THREE, { cache, passphrase, signal }),
      passphrases: new PassphraseStore(data, undefined, undefined),
      intervalMs: 100_000,
      channels: {},
      log: (line) => told.push(line),
    });
  const host = restart();
  const kinds = (of = host) => of.status.alerts.map(({ kind }) => kind);
  const pass = (days) => vi.setSystemTime(Date.now() + days * DAY_MS);
  return { data, world, vault, host, restart, told, kinds, pass };
}

function flipLastByte(world, provider, name) {
  const bytes = world.objectsAt(provider).get(name).slice();
  bytes[bytes.length - 1] ^= 1;
  world.objectsAt(provider).set(name, bytes);
}

test('puts a lost pack back at its next look, with nobody present, and says so once', async () => {
  const { world, host, told, kinds } = await start();
  host.start();
  onTestFinished(() => host.stop());
  await sleep(10_000);
  const [name] = world.names('b', 'packs');
  const bytes = world.objectsAt('b').get(name);
  world.objectsAt('b').delete(name);
  await sleep(250_000);
  expect(world.objectsAt('b').get(name)).toEqual(bytes);
  expect(told).toEqual([expect.stringContaining('Repaired 1 pack')]);
  expect(kinds()).toEqual([]);
  await host.stop();
});

test('a pack that is lost during a repair does not wait for the next day', async () => {
  const { world, host } = await start();
  await host.round();
  const [[first], [second]] = [world.names('b', 'packs'), world.names('c', 'packs')];
  const objects = world.objectsAt('b');
  objects.delete(first);
  vi.spyOn(objects, 'set').mockImplementationOnce((name, bytes) => {
    world.objectsAt('c').delete(second);
    return Map.prototype.set.call(objects, name, bytes);
  });
  await host.round();
  expect([objects.has(first), world.objectsAt('c').has(second)]).toEqual([true, false]);
  await host.round();
  expect(world.objectsAt('c').has(second)).toBe(true);
});

test('deletes an expired link’s copy at its next look, without waiting for the daily check', async () => {
  const { world, host, told, pass } = await start();
  world.publicOrigin = LINK_ORIGIN;
  answerLinkRequests((provider, name) => world.objectsAt(provider).get(name));
  const vault = await world.open(THREE);
  await vault.links.create(await vault.get('a'), { app: LINK_ORIGIN, expires: '1h' });
  await host.round();
  expect(world.names('a', 'links')).toHaveLength(2);
  pass(0.1);
  await host.round();
  expect(world.names('a', 'links')).toEqual([]);
  expect(told).toEqual(['Revoked 1 expired link.']);
});

test('finds altered bytes in the daily check, and a restart does not bring that forward', async () => {
  const { world, host, restart, pass } = await start();
  await host.round();
  const [name] = world.names('a', 'packs');
  const bytes = world.objectsAt('a').get(name);
  flipLastByte(world, 'a', name);
  pass(0.9);
  await restart().round();
  expect(world.objectsAt('a').get(name)).not.toEqual(bytes);
  pass(0.2);
  await restart().round();
  expect(world.objectsAt('a').get(name)).toEqual(bytes);
});

test('a verify reads whole just the stripes that it is asked to', async () => {
  const { world, vault } = await start({ files: {} });
  const random = () => new Uint8Array(2 ** 21).map(() => Math.random() * 256);
  for (const name of ['x', 'y']) await store(vault, { [name]: random() });
  await vault.settled();
  const pack = world.objectsAt('a').get(world.names('a', 'packs')[0]);
  const { stripeId } = decodePackHead(pack);
  // A sample is a span chosen at random, and spans differ in length.
  const dice = vi.spyOn(Math, 'random').mockReturnValue(0.5);
  onTestFinished(() => dice.mockRestore());
  const read = async (readsWhole) =>
    (await vault.verify({ depth: 'quick', readsWhole })).downloadedBytes;
  const [none, one, all] = [
    await read(() => false),
    await read((id) => id === stripeId),
    await read(() => true),
  ];
  expect(none).toBeLessThan(all / 2);
  expect(one).toBeCloseTo((none + all) / 2, -4);
});

test('leaves an empty mount point and a dead provider as they are, and reminds of them daily', async () => {
  const { world, vault, host, restart, told, kinds, pass } = await start();
  await vault.remove(await vault.get('a'));
  await vault.settled();
  await host.round();
  const backup = world.copy();
  world.objectsAt('c').clear();
  const packs = world.names('a', 'packs');
  for (let day = 0; day < 3; day++) {
    pass(20);
    for (const each of [host, host, restart()]) await each.round();
  }
  expect([...world.objectsAt('c').keys()]).toEqual([]);
  expect(world.names('a', 'packs')).toEqual(expect.arrayContaining(packs));
  expect(kinds()).toEqual(['protection', 'late']);
  expect(told).toEqual(
    Array(3).fill(expect.stringMatching(/^Protection has dropped\..* c \(\/c\)/)),
  );

  world.restore(backup, ['c']);
  pass(1);
  await host.round();
  expect(kinds()).toEqual([]);
  expect(told.at(-1)).toBe('All is well again.');
  expect(host.condition.report).toMatchObject({ verdict: 'sound', survives: 1 });

  world.down.add('b');
  await host.round();
  expect(told.at(-1)).toContain('b (/b): not reachable');
  expect(host.condition.report.providers).toHaveLength(3);
  world.down.add('a');
  await host.round();
  expect(kinds()).toEqual(['failed']);
  expect(host.condition).toBeUndefined();
});

test('frees what has left history, and nothing sooner', async () => {
  const { world, vault, host, pass } = await start({ files: { kept: 'kept' } });
  const before = world.names('a', 'packs');
  await store(vault, { gone: 'gone' });
  await vault.settled();
  const [pack] = world.names('a', 'packs').filter((it) => !before.includes(it));
  await vault.remove(await vault.get('gone'));
  await vault.settled();
  for (let day = 0; day <= 35; day += 5) {
    await host.round();
    if (day < 30) expect(world.names('a', 'packs'), `day ${day}`).toContain(pack);
    pass(5);
  }
  expect(world.names('a', 'packs')).not.toContain(pack);
  expect(await contentsOf(await world.open(THREE))).toEqual({ kept: 'kept' });
});

test('says when a check is overdue, though no round has ended', async () => {
  const { host, kinds, pass } = await start();
  await host.round();
  pass(2.9);
  expect(kinds()).toEqual([]);
  pass(0.2);
  expect(host.status.alerts).toMatchObject([
    { kind: 'late', details: ['The vault has not been checked for 3 days.'] },
  ]);
});

test('keeps a passphrase in memory or in a file, as it is asked, and only the right one', async () => {
  const passphrase = ' seven quiet herons ';
  const { data, host, restart, kinds } = await start({ passphrase });
  const file = join(data, 'passphrase');
  const kindsAfterRestart = async () => {
    const next = restart();
    await next.round();
    return kinds(next);
  };
  await host.round();
  expect(kinds()).toEqual(['locked']);
  await expect(host.unlock('wrong', true)).rejects.toThrow('The passphrase is wrong');
  await host.unlock(passphrase, false);
  await host.round();
  expect(host.status).toMatchObject({
    alerts: [],
    passphrase: { place: 'memory, until it stops' },
  });
  expect(await kindsAfterRestart()).toEqual(['locked']);

  await host.unlock(passphrase, true);
  expect((await stat(file)).mode & 0o777).toBe(0o600);
  expect(await kindsAfterRestart()).toEqual([]);
  await host.lock();
  await expect(readFile(file)).rejects.toThrow('ENOENT');
  await host.round();
  expect(kinds()).toEqual(['locked']);
});
