// Every provider holds the whole catalog, so one sound copy of each part is enough.

import { expect, test } from 'vitest';
import { contentsOf, startDrive, THREE } from '../../testing/drive.ts';
import { store } from '../../testing/rig.ts';
import { keyHolder } from '../../testing/roots.ts';
import { hashOf } from '../format/index.ts';
import { seal } from '../membership/keys.ts';
import { concatBytes, utf8 } from '../util/bytes.ts';
import { levelsOf } from './changes.ts';
import { associatedData, FORMAT, isSnapshotName, openRecord } from './record.ts';

/** Its snapshot has "kept", and in its history "gone". A record after it has "late". */
async function start() {
  const drive = await startDrive({ kept: 'kept', gone: 'gone' });
  const { world, vault } = drive;
  await vault.settled();
  const maker = await world.open(THREE, { tuning: { tailRecords: 1 } });
  await maker.remove(await maker.get('gone'));
  await maker.settled();
  const last = await drive.open();
  await store(last, { late: 'late' });
  await last.settled();

  const { keys } = await keyHolder(world, 'abc');
  const hashes = world.names('a', 'records').map((name) => name.slice('records/'.length));
  const snapshot = hashes.find(isSnapshotName);
  const [level] = levelsOf(await openRecord(keys, world.objectsAt('a').get(`records/${snapshot}`)));
  const parts = {
    'a record': { hash: (await last.get('late')).records[0], offset: 30 },
    'a snapshot’s record': { hash: snapshot, offset: 30 },
    'a page': { hash: level.live[0].hash, offset: level.live[0].top[1] },
    'a page of history': { hash: level.past[0].hash, offset: level.past[0].top[1] },
  };
  return { ...drive, keys, parts };
}

const DAMAGE = {
  'a flipped bit': (bytes, offset) => bytes.with(offset, bytes[offset] ^ 1),
  'its end cut off': (bytes, offset) => bytes.slice(0, offset + 1),
};

test.for(
  ['a record', 'a snapshot’s record', 'a page', 'a page of history'].flatMap((part) =>
    Object.keys(DAMAGE).map((damage) => [part, damage]),
  ),
)('%s with %s names its provider, and is read from another', async ([part, damage]) => {
  const { world: sound, parts } = await start();
  const { hash, offset } = parts[part];
  const name = `records/${hash}`;
  const bytes = sound.objectsAt('a').get(name);
  const named = new Set<string>();
  // Whichever provider a reader asks first, two of these meet damage.
  for (const damaged of ['ab', 'bc', 'ac']) {
    const world = sound.copy();
    for (const it of damaged) world.objectsAt(it).set(name, DAMAGE[damage](bytes, offset));
    const vault = await world.open(THREE);
    expect(await contentsOf(vault)).toEqual({ kept: 'kept', late: 'late' });
    const removal = (await vault.history.list()).find(({ kind }) => kind === 'removed');
    const past = await vault.history.at(`before:${removal.id}`);
    expect(await contentsOf(past)).toEqual({ kept: 'kept', gone: 'gone' });
    for (const { provider, message } of vault.problems) {
      expect(damaged).toContain(provider[0]);
      expect(message).toMatch(`is damaged at ${provider}`);
      named.add(provider);
    }

    const other = await world.open(THREE);
    expect(await other.verify()).toMatchObject({ verdict: 'damaged' });
    expect(await other.repair()).toMatchObject({ repaired: { records: 2 }, remaining: [] });
    for (const it of damaged) expect(world.objectsAt(it).get(name)).toEqual(bytes);
  }
  expect(named.size).toBeGreaterThanOrEqual(2);
});

test('a newer format is refused by a new device and an open one, and neither writes', async () => {
  const { world, vault, keys, open } = await start();
  await vault.refresh();
  const header = concatBytes(utf8('STRR'), Uint8Array.of(FORMAT + 1, 1));
  const bytes = concatBytes(
    header,
    await seal(keys.record, associatedData(keys, header), utf8('?')),
  );
  for (const it of 'abc') world.objectsAt(it).set(`records/${await hashOf(bytes)}`, bytes);
  const changes = [];
  world.beforeChange = async (...change) => void changes.push(change);
  for (const task of [
    open,
    () => vault.refresh(),
    () => vault.makeFolder('new'),
    () => store(vault, { file: 'text' }),
    () => vault.gc({ now: true }),
    () => vault.repair(),
  ]) {
    await expect(task()).rejects.toMatchObject({
      code: 'newer-format',
      message: expect.stringContaining('version 3, which is newer than this Strew can read'),
    });
  }
  expect(changes).toEqual([]);
});
