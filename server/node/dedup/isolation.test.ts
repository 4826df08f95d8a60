import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { hashOf } from '../../../web/engine/format/names.ts';
import { concatBytes, KIB, randomBytes } from '../../../web/engine/util/bytes.ts';
import { at } from '../../../web/engine/util/lists.ts';
import { digest } from '../../../web/testing/rig.ts';
import { objectPath, type TestObject } from '../../testing/objects.ts';
import { type Client, post, sharedNode, WHOLE } from '../../testing/shared-node.ts';
import {
  ALICE_AND_BOB,
  blockPack,
  containerPaths,
  expectWhole,
  physicalBytes,
  putSpans,
  randomSpans,
  spanPack,
} from '../../testing/shared-packs.ts';
import { removeTenant } from '../admin.ts';
import { runMaintenance } from './maintenance-requests.ts';

function put({ url, token }: Client, { name, bytes }: TestObject): Promise<Response> {
  const headers = { authorization: `Bearer ${token}`, 'strew-name': name };
  return fetch(`${url}/v1/object`, { method: 'PUT', headers, body: bytes });
}

test('every reply is the same whether or not another tenant holds the data, up to a full quota', async () => {
  const packs = [
    await spanPack(randomSpans(5)),
    await blockPack(randomSpans(1, 64 * KIB)),
    await spanPack(randomSpans(5)),
  ];
  const transcript = async (bobHoldsThem: boolean) => {
    const { alice, bob, data } = await sharedNode({
      alice: { tenant: 'alice', quota: 200 * KIB },
      bob: { tenant: 'bob' },
    });
    for (const pack of bobHoldsThem ? packs : []) await put(bob, pack);
    const before = await physicalBytes(data);
    const replies = [];
    const note = async (asking: Promise<Response>) => {
      const reply = await asking;
      const headers = [...reply.headers].filter(([name]) => name !== 'date');
      const body = digest(new Uint8Array(await reply.arrayBuffer()));
      replies.push({ status: reply.status, headers, body });
      return reply.status;
    };
    const statuses = [];
    for (const pack of [...packs, at(packs, 0)]) {
      const ask = (path: string) => note(post(alice, path, { name: pack.name, ...WHOLE }));
      for (const path of ['/v1/read', '/v1/check', '/v1/delete']) await ask(path);
      statuses.push(await note(put(alice, pack)));
      for (const path of ['/v1/read', '/v1/check']) await ask(path);
      await note(post(alice, '/v1/list', { kind: 'packs' }));
    }
    expect(statuses).toEqual([204, 204, 507, 204]);
    const headers = { authorization: `Bearer ${alice.token}` };
    expect(await note(fetch(`${alice.url}/metrics`, { headers }))).toBe(403);
    return { replies, growth: (await physicalBytes(data)) - before };
  };
  const [alone, together] = [await transcript(false), await transcript(true)];
  expect(together.replies).toEqual(alone.replies);
  expect(together.growth).toBeLessThan(alone.growth / 20);
});

test('a fingerprint neither fetches another tenant’s span nor poisons it', async () => {
  const { alice, bob, data } = await sharedNode(ALICE_AND_BOB);
  const [secret, future] = [randomBytes(16 * KIB), randomBytes(16 * KIB)];
  const his = await putSpans(bob, [secret]);
  const list = new Uint8Array(
    await readFile(`${objectPath(`${data}/tenants/bob`, his.name)}.list`),
  );
  const container = basename(at(await containerPaths(data), 0));

  for (const span of [secret, future]) {
    const { name, bytes } = await spanPack([span]);
    const head = bytes.slice(0, -span.length);
    for (const body of [head, concatBytes(head, randomBytes(span.length)), list]) {
      await expect(alice.provider.put(name, body)).rejects.toMatchObject({
        refusal: 'wrong-bytes',
      });
    }
  }
  await expect(alice.provider.put(his.name, list)).rejects.toMatchObject({
    refusal: 'wrong-bytes',
  });
  for (const name of [
    his.name,
    `packs/${await hashOf(secret)}`,
    `records/${await hashOf(secret)}`,
  ]) {
    await expect(alice.provider.get(name, WHOLE)).rejects.toMatchObject({ fault: 'absent' });
    await alice.provider.delete(name);
  }
  for (const name of [
    `${his.name}.list`,
    `shared/containers/${container.slice(0, 2)}/${container}`,
  ]) {
    expect((await post(alice, '/v1/read', { name, ...WHOLE })).status).toBe(400);
  }
  await runMaintenance(data, 'reclaim');
  await expectWhole(bob, [his, await putSpans(bob, [future])]);
});

test('deleting a pack, or a whole tenant, frees what is its alone and harms no other', async () => {
  const { alice, bob, watcher, data } = await sharedNode({
    ...ALICE_AND_BOB,
    watcher: { access: 'metrics' },
  });
  const [common, own] = [randomSpans(4), randomSpans(6)];
  const first = await putSpans(alice, [...own, ...common]);
  const second = await putSpans(alice, [...common, ...own.slice(0, 2)]);
  await bob.provider.put(second.name, second.bytes);
  await bob.provider.delete(second.name);
  const his = await putSpans(bob, common);
  const spans = (count: number) => count * 16 * KIB;
  expect(await runMaintenance(data, 'shares')).toEqual({
    tenants: [
      {
        tenant: 'alice',
        referencedBytes: spans(16),
        apportionedBytes: spans(8),
        soleBytes: spans(6),
      },
      { tenant: 'bob', referencedBytes: spans(4), apportionedBytes: spans(2), soleBytes: 0 },
    ],
    unreferencedBytes: 0,
  });
  const headers = { authorization: `Bearer ${watcher.token}` };
  expect(await (await fetch(`${watcher.url}/metrics`, { headers })).text()).toContain(
    `strew_shared_physical_bytes{tenant="bob"} ${spans(2)}\n`,
  );

  // The node reclaims unasked, also what another process has deleted.
  const spansOnDisk = async () => Math.floor((await physicalBytes(data)) / spans(1));
  await alice.provider.delete(first.name);
  await expect.poll(spansOnDisk, { timeout: 30_000 }).toBe(6);
  await expectWhole(alice, [second]);
  await removeTenant(data, 'alice', { deleteData: true });
  await expect.poll(spansOnDisk, { timeout: 30_000 }).toBe(4);
  await expectWhole(bob, [his]);
  await bob.provider.delete(his.name);
  await runMaintenance(data, 'reclaim');
  expect(await physicalBytes(data)).toBe(0);
});
