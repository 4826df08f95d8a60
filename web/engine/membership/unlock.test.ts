import { readFile, rm } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { fetchFile, flipBit, startNodeRig, startRig, store } from '../../testing/rig.ts';
import { hashOf } from '../format/names.ts';
import { parseProvidersFile } from '../index.ts';
import { utf8 } from '../util/bytes.ts';
import { range } from '../util/lists.ts';

/** As a dishonest provider would: the altered root matches its new name. */
async function alterRoot(rig, index, change, { keepOld = false } = {}) {
  const [path] = await rig.objects(index, 'roots');
  const root = JSON.parse(await readFile(path, 'utf8'));
  const bytes = utf8(JSON.stringify({ ...root, ...change(root) }));
  if (!keepOld) await rm(path);
  await rig.providers[index].put(`roots/${await hashOf(bytes)}`, bytes);
}

const wrongShare = ({ share }) => ({ share: [...share].reverse().join('') });

describe('a keyless vault', () => {
  test('opens from its kit with any k providers, in any order', async () => {
    const rig = await startRig();
    const vault = await rig.create();
    await store(vault, { note: 'hello' });
    const kit = parseProvidersFile(vault.recoveryKit());
    const providers = [5, 0, 4, 2].map((i) => kit.providers[i]);
    const other = await rig.open({ providersFile: { ...kit, providers } });
    expect(other.id).toBe(vault.id);
    expect(String(await fetchFile(other, 'note'))).toBe('hello');
  });

  test('with three off, says how many it needs and which are missing', async () => {
    const rig = await startRig();
    await rig.create();
    await rig.stop(0, 2, 4);
    const error = await rig.open().catch((it) => it);
    expect(error).toMatchObject({ code: 'too-few-providers', needed: 4, available: 3 });
    expect(error.message).toMatch(/Node 1 .*not reachable; Node 3 .*; Node 5 /);
  });

  test('does not wait out a stalled provider', async () => {
    const rig = await startRig();
    await store(await rig.create(), { note: 'hello' });
    rig.providers[0].stalls = () => true;
    const other = await rig.open({ stallMs: 3_600_000 });
    expect(String(await fetchFile(other, 'note'))).toBe('hello');
    expect(other.providers[0].fault).toBe('slow to answer');
  });

  test('is refused when a passphrase is given', async () => {
    const rig = await startRig();
    await rig.create();
    await expect(rig.open({ passphrase: 'secret' })).rejects.toThrow(/this vault is keyless/);
  });
});

describe('a passphrase vault', () => {
  test('opens with either spelling of its passphrase, and with nothing else', async () => {
    const rig = await startNodeRig();
    await store(await rig.create({ passphrase: 'gr\u00fcn' }), { note: 'hello' });
    await expect(rig.open()).rejects.toThrow('This vault needs its passphrase.');
    await expect(rig.open({ passphrase: 'grun' })).rejects.toThrow('The passphrase is wrong.');
    await alterRoot(rig, 0, wrongShare);
    const other = await rig.open({ askPassphrase: async () => 'gru\u0308n' });
    expect(String(await fetchFile(other, 'note'))).toBe('hello');
  });

  test('leaves no name or content readable at a provider or in the cache', async () => {
    const rig = await startRig();
    const cache = new Map();
    const vault = await rig.create({ passphrase: 'secret', k: 1, cache });
    await store(vault, { 'diary/confession': 'confession'.repeat(100) });
    const kinds = ['packs', 'records', 'roots'];
    const paths = await Promise.all(
      range(0, 6).flatMap((i) => kinds.map((it) => rig.objects(i, it))),
    );
    const stored = [
      ...(await Promise.all(paths.flat().map((it) => readFile(it)))),
      ...[...cache].flat(),
    ];
    expect(stored.length).toBeGreaterThan(20);
    for (const bytes of stored)
      expect(Buffer.from(bytes).toString('latin1')).not.toMatch(/diary|confession/);
  });

  test('refuses a root that asks for unbounded Argon2 work', async () => {
    const rig = await startRig();
    await rig.create({ passphrase: 'secret' });
    const greedy = ({ passphrase }) => ({ passphrase: { ...passphrase, memoryKiB: 2 ** 31 } });
    for (const index of range(0, 6)) await alterRoot(rig, index, greedy);
    await expect(rig.open({ passphrase: 'secret' })).rejects.toMatchObject({ code: 'damaged' });
  });
});

describe('bad roots', () => {
  test('two are passed over and named', async () => {
    const rig = await startRig();
    await store(await rig.create(), { note: 'hello' });
    await flipBit((await rig.objects(0, 'roots'))[0], 40);
    await alterRoot(rig, 2, wrongShare);
    const other = await rig.open();
    expect(String(await fetchFile(other, 'note'))).toBe('hello');
    expect(other.problems.map(({ message }) => message)).toEqual([
      expect.stringMatching(/^Node 1 .*its root is damaged/),
      expect.stringMatching(/^Node 3 .*its root is damaged/),
    ]);
  });

  test('three give a clear error', async () => {
    const rig = await startRig();
    await rig.create();
    for (const index of [0, 1, 2]) await alterRoot(rig, index, wrongShare);
    await expect(rig.open()).rejects.toThrow(/roots are damaged: no 4 of the key shares/);
    for (const index of [0, 1, 2]) await flipBit((await rig.objects(index, 'roots'))[0], 40);
    await expect(rig.open()).rejects.toThrow(/needs 4 providers.*Node 1 .*its root is damaged/);
  });

  test('one provider cannot take over with a later generation or a newer version', async () => {
    const rig = await startRig();
    const { id } = await rig.create();
    await alterRoot(rig, 0, () => ({ generation: 9, k: 1 }), { keepOld: true });
    await alterRoot(rig, 1, () => ({ version: 3 }), { keepOld: true });
    expect(await rig.open()).toMatchObject({ id, k: 4 });
  });

  test('nor with a vault config of its own around its share, where that is the whole secret', async () => {
    const rig = await startRig(3);
    await rig.create({ k: 1, r: 2, passphrase: 'secret' });
    const alone = ({ provider, addresses }) => ({
      generation: 9,
      r: 0,
      providers: [provider],
      addresses: addresses.slice(0, 1),
    });
    await alterRoot(rig, 0, alone, { keepOld: true });
    const vault = await rig.open({ passphrase: 'secret' });
    expect(vault).toMatchObject({ r: 2, limits: { providers: 3 } });
    expect(vault.problems).toMatchObject([{ message: expect.stringMatching(/^Node 1 .*damaged/) }]);
  });

  test('a newer format is refused as such', async () => {
    const rig = await startRig();
    await rig.create();
    for (const index of range(1, 6)) await alterRoot(rig, index, () => ({ version: 3 }));
    await expect(rig.open()).rejects.toThrow('its root has a newer format, so update Strew');
    await alterRoot(rig, 0, () => ({ version: 3 }));
    await expect(rig.open()).rejects.toThrow(/format version 3.*Update Strew/);
  });
});

describe('creating', () => {
  test('refuses impossible layouts, used providers and absent ones', async () => {
    const rig = await startRig();
    await expect(rig.open()).rejects.toThrow(/hold no vault/);
    await expect(rig.create({ k: 1 })).rejects.toThrow(/keyless vault needs k of 2/);
    await expect(rig.create({ k: 255, r: 2 })).rejects.toThrow(/makes 257 pieces/);
    await rig.stop(5);
    await expect(rig.create()).rejects.toThrow(/needs 6 providers.*Node 6/);
    await rig.start(5);
    const { id } = await rig.create();
    await expect(rig.create()).rejects.toMatchObject({ code: 'exists' });
    expect((await rig.open()).id).toBe(id);
    const providersFile = { ...rig.file, vault: '0'.repeat(32) };
    await expect(rig.open({ providersFile })).rejects.toThrow(/another vault/);
  });

  test('refuses one provider under two addresses, and leaves nothing behind', async () => {
    const rig = await startNodeRig();
    const [first] = rig.file.providers;
    const alias = { ...first, url: first.url.replace('127.0.0.1', '127.1'), name: 'Alias' };
    const providersFile = { providers: [...rig.file.providers, alias] };
    await expect(rig.create({ providersFile })).rejects.toThrow(
      /Node 1 .* and Alias .* are the same/,
    );
    await rig.create();
    await expect(rig.open({ providersFile })).rejects.toThrow(/are the same provider/);
  });

  test('takes over a provisional vault only while it is empty', async () => {
    const rig = await startRig();
    const page = await rig.create({ provisional: true });
    await expect(rig.create({ provisional: true })).rejects.toMatchObject({ code: 'exists' });
    await rig.create({ k: 3, r: 3, passphrase: 'secret' });
    await store(page, { late: 'from the open page' });
    await expect(rig.open()).rejects.toMatchObject({ code: 'passphrase' });
    const other = await rig.open({ passphrase: 'secret' });
    expect(other).toMatchObject({ k: 3, r: 3, problems: [] });
    expect(String(await fetchFile(other, 'late'))).toBe('from the open page');

    const used = await startRig();
    await store(await used.create({ provisional: true }), { note: '' });
    await expect(used.create()).rejects.toMatchObject({ code: 'exists' });
  });
});
