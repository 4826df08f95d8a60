import { expect, test } from 'vitest';
import { splitName } from '../../../web/engine/format/names.ts';
import { PublicProvider } from '../../../web/engine/providers/public.ts';
import { KIB, utf8 } from '../../../web/engine/util/bytes.ts';
import { randomLinkPack, randomObject, randomPack } from '../../testing/objects.ts';
import { sharedNode, WHOLE } from '../../testing/shared-node.ts';

test('anyone reads a link object, inertly, and nothing else', async () => {
  const { user } = await sharedNode({ user: {} });
  const link = await randomLinkPack([1000]);
  const secrets = [await randomPack([10]), await randomObject('roots', 10)];
  for (const { name, bytes } of [link, ...secrets]) await user.provider.put(name, bytes);
  const address = await user.provider.publicAddress();

  const headers = { origin: 'https://drive.example.org', range: 'bytes=4-13' };
  const part = await fetch(`${address}/${link.name}`, { headers });
  expect(part.status).toBe(206);
  expect(new Uint8Array(await part.arrayBuffer())).toEqual(link.bytes.slice(4, 14));
  expect(Object.fromEntries(part.headers)).toMatchObject({
    'access-control-allow-origin': '*',
    'cache-control': expect.stringContaining('no-store'),
    'content-range': 'bytes 4-13/*',
    'content-security-policy': expect.stringContaining('sandbox'),
    'content-type': 'application/octet-stream',
    'x-content-type-options': 'nosniff',
  });
  const whole = await fetch(`${address}/${link.name}`);
  expect(new Uint8Array(await whole.arrayBuffer())).toEqual(link.bytes);

  const paths = secrets.flatMap(({ name }) => [name, `links/..%2F${name.replace('/', '%2F')}`]);
  for (const path of [...paths, 'links', 'links/', `links/${link.name.slice(6, 38)}`]) {
    expect([400, 401]).toContain((await fetch(`${address}/${path}`)).status);
  }
  for (const method of ['PUT', 'DELETE']) {
    expect((await fetch(`${address}/${link.name}`, { method })).status).toBe(401);
  }
});

test('only a pack can be a link object', async () => {
  const { user } = await sharedNode({ user: {} });
  const { name } = await randomLinkPack([10]);
  await expect(user.provider.put(name, utf8('<script>'.repeat(9)))).rejects.toMatchObject({
    refusal: 'wrong-bytes',
  });
});

test('each tenant serves its own link objects, and pays for them', async () => {
  const { alice, bob } = await sharedNode({
    alice: { tenant: 'alice' },
    bob: { tenant: 'bob', quota: 100 * KIB },
  });
  const { name, bytes } = await randomLinkPack([200 * KIB]);
  await alice.provider.put(name, bytes);
  await expect(bob.provider.put(name, bytes)).rejects.toMatchObject({ refusal: 'over-quota' });
  await bob.provider.delete(name);

  const address = await alice.provider.publicAddress();
  expect(address).not.toContain('alice');
  expect(Buffer.compare(await new PublicProvider(address).get(name, WHOLE), bytes)).toBe(0);
  const bobs = new PublicProvider(await bob.provider.publicAddress());
  await expect(bobs.get(name, WHOLE)).rejects.toMatchObject({ fault: 'absent' });
  const nobodys = new PublicProvider(address.slice(0, -16) + splitName(name).hash.slice(0, 16));
  await expect(nobodys.get(name, WHOLE)).rejects.toMatchObject({ fault: 'permanent' });
});

test('strangers have a rate of their own, and an operator can serve no links', async () => {
  const { user } = await sharedNode({ user: {} }, { limits: { linkReadsPerSecond: 2 } });
  const { name, bytes } = await randomLinkPack([10]);
  await user.provider.put(name, bytes);
  const url = `${await user.provider.publicAddress()}/${name}`;
  const replies = await Promise.all(Array.from({ length: 12 }, () => fetch(url)));
  expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([200, 429]));
  expect(await user.provider.get(name, WHOLE)).toEqual(bytes);

  const closed = await sharedNode({ user: {} }, { limits: { linkReadsPerSecond: 0 } });
  await closed.user.provider.put(name, bytes);
  await expect(closed.user.provider.publicAddress()).rejects.toMatchObject({ refusal: 'no-links' });
  expect((await fetch(`${closed.node.url}/v1/public/${name}`)).status).toBe(403);
});
