import { cp, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { FolderProvider } from '../../platform/folder-provider.ts';
import { enrol } from '../../testing/enrol.ts';
import { LACKS_GARAGE } from '../../testing/garage.ts';
import { randomObject, randomPack, withFlippedBit } from '../../testing/objects.ts';
import { scratchFolder } from '../../testing/scratch.ts';
import { garageBuckets } from '../../testing/scratch-bucket.ts';
import {
  type Client,
  clientOf,
  post,
  replyTo,
  sharedNode,
  startPut,
  WHOLE,
} from '../../testing/shared-node.ts';
import { listTenants, listTokens, removeTenant, untilInEffect } from '../admin.ts';
import { startNode } from '../start-node.ts';
import { addTenant } from './tenants.ts';
import { revokeToken } from './tokens.ts';

const newBucket = garageBuckets();
const ALICE_AND_BOB = { alice: { tenant: 'alice' }, bob: { tenant: 'bob' }, owner: {} };

const refusalOf = (request: Promise<unknown>) =>
  request.then(
    () => 'none',
    (error) => error.refusal,
  );
const listing = ({ provider }: Client) => refusalOf(provider.list('packs', undefined));

describe.for(['disk', 'bucket'])('on a %s', (kind) => {
  beforeEach(({ skip }) => skip(kind === 'bucket' && LACKS_GARAGE));
  const storage = async () => (kind === 'bucket' ? { bucket: await newBucket() } : {});

  test("a tenant's replies are the same whether or not others hold an object", async () => {
    const holders = { ...ALICE_AND_BOB, bob: { tenant: 'bob', quota: 30_000 } };
    const { alice, bob, owner } = await sharedNode(holders, await storage());
    const [fits, overflows] = [await randomPack([20_000]), await randomPack([20_000])];
    const { name } = fits;
    const seen = async (response: Response) => {
      const { date: _, ...headers } = Object.fromEntries(response.headers);
      return [response.status, headers, await response.text()];
    };
    const bobsView = async () => [
      await seen(await post(bob, '/v1/read', { name, ...WHOLE, tenant: 'alice' })),
      await seen(await post(bob, '/v1/check', { name })),
      await seen(await post(bob, '/v1/list', { kind: 'packs' })),
      await seen(await post(bob, '/v1/delete', { name })),
      await replyTo(startPut(bob, name).end(withFlippedBit(fits.bytes, 999))),
      await replyTo(startPut(bob, name).end(fits.bytes)),
      await replyTo(startPut(bob, overflows.name).end(overflows.bytes)),
      await seen(await post(bob, '/v1/delete', { name })),
    ];

    const alone = await bobsView();
    expect(alone.map(([status]) => status)).toEqual([404, 404, 200, 204, 422, 204, 507, 204]);
    for (const { provider } of [alice, owner]) {
      for (const pack of [fits, overflows]) await provider.put(pack.name, pack.bytes);
    }
    expect(await bobsView()).toEqual(alone);
    for (const { provider } of [alice, owner]) {
      expect(await provider.get(name, WHOLE)).toEqual(fits.bytes);
    }
    await owner.provider.delete(name);
    expect((await owner.provider.list('packs', undefined)).names).toEqual([overflows.name]);
    expect(await alice.provider.get(name, WHOLE)).toEqual(fits.bytes);
  });

  test('an append-only token can neither destroy nor alter an object', async () => {
    const { backup } = await sharedNode({ backup: { access: 'append' } }, await storage());
    const { provider } = backup;
    for (const { name, bytes } of [await randomPack([900]), await randomObject('roots', 900)]) {
      await provider.put(name, bytes);
      await expect(provider.delete(name)).rejects.toThrow('it is append-only');
      const other = await randomPack([900]);
      const longer = new Uint8Array([...bytes, 0]);
      for (const wrong of [withFlippedBit(bytes, 800), bytes.subarray(0, 0), longer, other.bytes]) {
        expect(await refusalOf(provider.put(name, wrong))).toBe('wrong-bytes');
      }
      const cutOff = startPut(backup, name, bytes.length);
      await new Promise((resolve) => cutOff.write(bytes.subarray(0, 500), resolve));
      expect(await provider.get(name, WHOLE)).toEqual(bytes);
      cutOff.destroy();
      expect(await provider.get(name, WHOLE)).toEqual(bytes);
      await provider.put(name, bytes);
    }
  });

  test('removing a tenant takes a flag, and leaves nothing for the next of that name', async () => {
    const { data, alice, bob } = await sharedNode(ALICE_AND_BOB, await storage());
    const { name, bytes } = await randomPack([5000]);
    for (const { provider } of [alice, bob]) await provider.put(name, bytes);
    await expect(removeTenant(data, 'alice')).rejects.toThrow('holds 1 object. Add --delete-data');
    await expect(removeTenant(data, 'default', { deleteData: true })).rejects.toThrow('cannot be');
    expect((await listTokens(data)).grants).toHaveLength(3);

    await removeTenant(data, 'alice', { deleteData: true });
    await addTenant(data, 'alice');
    expect(await listing(alice)).toBe('bad-token');
    expect(await listTenants(data)).toMatchObject([
      { name: 'default', objects: 0 },
      { name: 'alice', objects: 0 },
      { name: 'bob', objects: 1, bytes: bytes.length },
    ]);
  });
});

test.for([
  ['read', ['none', 'none', 'not-allowed', 'not-allowed'], 403],
  ['append', ['none', 'none', 'none', 'not-allowed'], 403],
  ['full', ['none', 'none', 'none', 'none'], 403],
  ['metrics', Array(4).fill('not-allowed'), 200],
] as const)('a %s token allows that and no more', async ([access, refusals, metricsStatus]) => {
  const { owner, holder } = await sharedNode({ owner: {}, holder: { access } });
  const { name, bytes } = await randomPack([10]);
  await owner.provider.put(name, bytes);
  const { provider, url, token } = holder;
  expect([
    await listing(holder),
    await refusalOf(provider.get(name, WHOLE)),
    await refusalOf(provider.put(name, bytes)),
    await refusalOf(provider.delete(name)),
  ]).toEqual(refusals);
  const headers = { authorization: `Bearer ${token}` };
  expect((await fetch(`${url}/metrics`, { headers })).status).toBe(metricsStatus);
});

test('tokens are issued and revoked while the node runs, and only hashes are kept', async () => {
  const { data, node, alice, bob } = await sharedNode(ALICE_AND_BOB);
  expect(await listing(alice)).toBe('none');
  const { late } = await enrol(data, { late: { tenant: 'carol' } });
  await revokeToken(data, alice.token);
  await untilInEffect();
  expect(await listing(alice)).toBe('bad-token');
  expect(await listing(bob)).toBe('none');
  expect(await listing(clientOf({ url: node.url, token: late }))).toBe('none');

  const entries = await readdir(data, { recursive: true, withFileTypes: true });
  const paths = entries.filter((it) => it.isFile()).map((it) => join(it.parentPath, it.name));
  const stored = [...paths, ...(await Promise.all(paths.map((path) => readFile(path))))].join();
  for (const token of [bob.token, late]) expect(stored).not.toContain(token.slice(-20));
  expect(await readdir(data)).not.toContain('token');
  for (const file of await readdir(join(data, 'tokens'))) {
    expect(await listing(clientOf({ url: node.url, token: file.slice(0, 64) }))).toBe('bad-token');
  }
});

test('the token file can be revoked too, and a restart makes no new one', async () => {
  const data = await scratchFolder();
  const { node } = await sharedNode({}, { data });
  expect(await listing(clientOf(node))).toBe('none');
  await revokeToken(data, 'file');
  await untilInEffect();
  expect(await listing(clientOf(node))).toBe('bad-token');
  const again = await startNode({ data, port: 0 });
  await again.close();
  expect(again.token).toBe('');
});

test("a tenant's missing or damaged folder is unknown, not empty, and harms no other", async () => {
  const holders = { ...ALICE_AND_BOB, carol: { tenant: 'carol' }, dave: { tenant: 'dave' } };
  const { data, alice, bob, carol, dave } = await sharedNode(holders);
  await rename(join(data, 'tenants/alice'), join(data, 'unmounted'));
  await writeFile(join(data, 'tenants/bob/tenant.json'), '{"quo');
  await rm(join(data, 'tenants/dave'), { recursive: true });
  await addTenant(data, 'dave');
  await untilInEffect();
  expect(await Promise.all([alice, bob, carol, dave].map(listing))).toEqual([
    'folder-missing',
    'not-readable',
    'none',
    'bad-token',
  ]);
});

test("a copy of the data folder serves each tenant's objects as a folder provider", async () => {
  const { data, alice, owner } = await sharedNode(ALICE_AND_BOB);
  const [hers, his] = [await randomPack([10]), await randomPack([20])];
  await alice.provider.put(hers.name, hers.bytes);
  await owner.provider.put(his.name, his.bytes);
  const copy = await scratchFolder();
  await cp(data, copy, { recursive: true });
  for (const [path, { name, bytes }] of Object.entries({ '.': his, 'tenants/alice': hers })) {
    const folder = new FolderProvider(join(copy, path));
    expect((await folder.list('packs', undefined)).names).toEqual([name]);
    expect(await folder.get(name, WHOLE)).toEqual(bytes);
  }
});

test.each(['..', '../x', 'a/b', 'Alice', '', 'a'.repeat(64), 'default'])(
  'no tenant can be added as %j',
  async (name) => {
    const data = await scratchFolder();
    await expect(addTenant(data, name)).rejects.toThrow(/cannot be a tenant's name|already/);
    expect(await readdir(data)).toEqual([]);
  },
);
