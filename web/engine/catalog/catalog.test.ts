import { rm } from 'node:fs/promises';
import { basename } from 'node:path';
import { describe, expect, test } from 'vitest';
import { randomObject } from '../../../server/testing/objects.ts';
import { startDrive } from '../../testing/drive.ts';
import { collect, fetchFile, flipBit, namesIn, startRig, store } from '../../testing/rig.ts';
import { deriveKeys, seal } from '../membership/keys.ts';
import { concatBytes, fromHex, randomBytes, utf8 } from '../util/bytes.ts';
import { range } from '../util/lists.ts';
import { noChanges } from './changes.ts';
import { openRecord, sealRecord } from './record.ts';

const EVERY_NODE = range(0, 6);

async function copyOf(rig, index, hash) {
  return (await rig.objects(index, 'records')).find((path) => path.endsWith(hash));
}

describe('two devices', () => {
  test('that write at once lose nothing, and agree on the order of versions', async () => {
    const rig = await startRig();
    const [one, two] = [await rig.create(), await rig.open()];
    await Promise.all([store(one, { a: 'a', same: 'one' }), store(two, { b: 'b', same: 'two' })]);
    await Promise.all([one.refresh(), two.refresh()]);
    expect(await one.list()).toEqual(await two.list());
    expect(await namesIn(one)).toEqual(['a', 'b', 'same']);
    const file = await one.get('same');
    const texts = await Promise.all([file, ...file.earlier].map((it) => collect(one.read(it))));
    expect(texts.map(String).sort()).toEqual(['one', 'two']);
    await store(one, { same: 'later' }, { alwaysCurrent: true });
    expect(String(await fetchFile(await rig.open(), 'same'))).toBe('later');
  });

  test('a removal takes only what its device had seen', async () => {
    const rig = await startRig();
    const one = await rig.create();
    await store(one, { 'dir/old': 'x', 'dir/sub/deep': 'x', 'dir/edited': 'first', keep: 'x' });
    const two = await rig.open();
    await store(one, { 'dir/edited': 'second', 'dir/new': 'x' });
    expect(await two.remove(await two.get('dir'))).toBe(3);
    const other = await rig.open();
    expect(await namesIn(other, 'dir')).toEqual(['edited', 'new']);
    expect(await other.get('dir/edited')).toMatchObject({ size: 6, earlier: [] });
    await other.remove(await other.get('dir'));
    await store(other, { 'dir/again': 'x' });
    expect(await namesIn(await rig.open(), 'dir')).toEqual(['again']);
    await expect(other.remove(await other.get('/'))).rejects.toThrow(/top folder/);
  });

  test('a device reads each record once, and then from its cache', async () => {
    const rig = await startRig();
    await store(await rig.create(), { note: 'x' });
    const cache = new Map();
    await rig.open({ cache });
    rig.forgetRequests();
    expect(await namesIn(await rig.open({ cache }))).toEqual(['note']);
    const requests = rig.providers.flatMap((provider) => provider.requests);
    expect(requests.filter(({ name }) => name.startsWith('records/'))).toEqual([]);
  });
});

describe('the quorum', () => {
  test('without a majority the vault opens read-only', async () => {
    const rig = await startRig();
    await store(await rig.create({ k: 2, r: 4 }), { note: 'hello' });
    await rig.stop(0, 1);
    const other = await rig.open();
    expect(String(await fetchFile(other, 'note'))).toBe('hello');
    expect(other.readOnly).toMatchObject({ needed: 5, available: 4 });
    await expect(other.remove(await other.get('note'))).rejects.toThrow(
      /Changing the vault needs 5/,
    );
    await rig.start(0);
    await other.remove(await other.get('note'));
    expect(other.readOnly).toBeUndefined();
  });

  test('a file whose record reaches too few is not reported as stored', async () => {
    const rig = await startRig();
    const vault = await rig.create();
    for (const provider of rig.providers.slice(3)) {
      provider.fails = (verb, name) => verb === 'put' && name.startsWith('records/');
    }
    await expect(store(vault, { note: 'x' })).rejects.toMatchObject({ needed: 4, available: 3 });
    expect(await rig.objects(0, 'records')).toHaveLength(1);
  });

  test('a record is brought to a majority before another builds on it', async () => {
    const rig = await startRig();
    const vault = await rig.create();
    await store(vault, { first: '' });
    const [hash] = (await vault.get('first')).records;
    for (const index of EVERY_NODE.slice(1)) await rm(await copyOf(rig, index, hash));
    await store(await rig.open(), { second: '' });
    await rig.stop(0, 1);
    expect(await namesIn(await rig.open())).toEqual(['first', 'second']);
  });
});

describe('bad records', () => {
  test('a damaged copy is replaced from another provider, and named', async () => {
    const rig = await startRig();
    await store(await rig.create(), { note: '' });
    for (const index of range(0, 5)) await flipBit((await rig.objects(index, 'records'))[0], 30);
    const other = await rig.open();
    expect(await namesIn(other)).toEqual(['note']);
    for (const { message } of other.problems) expect(message).toMatch(/is damaged at Node [1-5]/);
  });

  test('one that is damaged everywhere is reported, and the others still read', async () => {
    const rig = await startRig();
    const vault = await rig.create();
    await store(vault, { lost: '' });
    await store(vault, { kept: 'hello' });
    const [hash] = (await vault.get('lost')).records;
    for (const index of EVERY_NODE) await flipBit(await copyOf(rig, index, hash), 30);
    const other = await rig.open();
    expect(String(await fetchFile(other, 'kept'))).toBe('hello');
    expect(other.problems.filter(({ provider }) => provider)).toHaveLength(6);
    await expect(other.get('lost')).rejects.toThrow(
      /record is damaged or missing, and may have held it/,
    );
  });

  test('a missing ancestor and a rollback both show, and a device that has the record repairs it', async () => {
    const rig = await startRig();
    const vault = await rig.create();
    await store(vault, { first: '' });
    await store(vault, { second: '' });
    const [hash] = (await vault.get('first')).records;
    for (const index of EVERY_NODE) await rm(await copyOf(rig, index, hash));
    expect((await rig.open()).problems[0].message).toMatch(`${hash.slice(0, 12)} is missing`);
    await store(vault, { third: '' });
    expect(vault.problems[0].message).toMatch(/is gone from the providers/);
    expect(await namesIn(await rig.open())).toEqual(['first', 'second', 'third']);
  });

  test('one that a provider planted is reported and ignored, and never copied on', async () => {
    const rig = await startRig();
    const vault = await rig.create();
    const planted = await randomObject('records', 100);
    await rig.nodes[2].put(planted.name, planted.bytes);
    await store(vault, { note: '' });
    expect(vault.problems[0].message).toMatch(
      /at Node 3 .* is ignored: it is not sealed by this vault/,
    );
    expect(await copyOf(rig, 0, basename(planted.name))).toBeUndefined();
  });

  test('a sealed record is still checked field by field, and a newer one refused', async () => {
    const keys = await deriveKeys(randomBytes(32));
    const base = { parents: [], depth: 1, time: 0, ...noChanges() };
    const file = { path: 'a', size: 0, modified: 0, extents: [] };
    const open = async (changes) =>
      openRecord(keys, await sealRecord(keys, { ...base, ...changes }));
    expect((await open({ files: [file] })).files).toEqual([file]);
    await expect(open({ files: [{ ...file, path: '../a' }] })).rejects.toThrow(/files.0.path/);
    await expect(open({ folders: [{ path: '/etc' }] })).rejects.toThrow(/folders.0/);
    await expect(open({ files: [{ ...file, size: 1 }] })).rejects.toMatchObject({
      code: 'damaged',
    });
    const header = concatBytes(utf8('STRR'), Uint8Array.of(3, 1));
    const sealed = await seal(keys.record, concatBytes(header, fromHex(keys.id)), utf8('?'));
    await expect(openRecord(keys, concatBytes(header, sealed))).rejects.toMatchObject({
      code: 'newer-format',
    });
    await expect(openRecord(keys, header)).rejects.toMatchObject({ code: 'damaged' });
  });
});

test('a change that readers would refuse is not committed', async () => {
  const { world, vault } = await startDrive({ file: 'text' });
  const before = world.names('a', 'records');
  const unsound = { ...(await vault.get('file')), records: ['no row’s id'] };
  await expect(vault.remove(unsound)).rejects.toThrow(/cannot be recorded: its removals/);
  expect(world.names('a', 'records')).toEqual(before);
});
