import { readdir } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { range } from '../../web/engine/util/lists.ts';
import { digest, seededBytes } from '../../web/testing/rig.ts';
import { Strew } from '../testing/cli/strew.ts';
import { writeTree } from '../testing/cli/trees.ts';
import { strewWith } from '../testing/cli/vaults.ts';
import { scratchFolder } from '../testing/scratch.ts';
import { post, sharedNode } from '../testing/shared-node.ts';
import { byteSize } from './arguments.ts';

test('an operator adds a tenant and a token to a running node, and revokes it', async () => {
  const { node, data } = await sharedNode({});
  const strew = new Strew(await scratchFolder());
  const admin = (line: string) => ['provider', ...line.split(' '), '--data', data];
  await strew.ok(...admin('tenant add alice --quota 1.5GB'));
  const issued = await strew.ok(...admin('token add --tenant alice --access read --label laptop'));
  const token = issued.stdout.trim();
  const status = async () => (await post({ ...node, token }, '/v1/list', { kind: 'roots' })).status;
  expect(await status()).toBe(200);

  const tenants = await strew.json(...admin('tenant ls'));
  const tokens = await strew.ok(...admin('token ls'));
  expect(tenants).toMatchObject({ tenants: [{}, { name: 'alice', quotaBytes: 1.5e9 }] });
  const [, id] = /^(\w+) +alice +read +[\d-]+ +laptop$/m.exec(tokens.stdout);
  expect(tokens.stdout + issued.stderr).not.toContain(token);
  await strew.ok(...admin(`token revoke ${id}`));
  expect(await status()).toBe(401);
});

test('mistakes get a cause and change nothing', async () => {
  const strew = new Strew(await scratchFolder());
  const mistakes = {
    'token ls': "is not a node's data folder",
    'tenant add bob --port 1': '--port is only for running a node',
    '--tls-cert cert.pem': 'needs both',
    '--rate 0': '1 or more',
  };
  for (const [line, cause] of Object.entries(mistakes)) {
    expect(await strew.fails('provider', ...line.split(' '), '--data', 'new')).toContain(cause);
  }
  expect(await readdir(strew.folder)).toEqual([]);
});

test('sizes are read in both kinds of unit', () => {
  const sizes = ['0', '512', '10 kb', '1.5GB', '2TiB', '3M'];
  expect(sizes.map(byteSize)).toEqual([0, 512, 1e4, 1.5e9, 2 ** 41, 3e6]);
  for (const text of ['', '-1', '1e3', '1,5GB', 'GB', '10PB']) {
    expect(() => byteSize(text)).toThrow('must be a size');
  }
});

test('when providers are full, put says so, and what was stored stays whole', async () => {
  const nodes = await Promise.all(
    range(0, 3).map(() => sharedNode({ user: { tenant: 'user', quota: 400_000 } })),
  );
  const strew = await strewWith(
    nodes.map(({ user: { url, token } }) => ({ type: 'node', url, token })),
  );
  const kept = seededBytes(500_000);
  await writeTree(strew.folder, { kept, more: seededBytes(500_001) });
  await strew.ok('init', '--keyless', '--k', '2', '--r', '1');
  await strew.ok('put', 'kept');
  expect(await strew.fails('put', 'more')).toMatch(
    /http:\S+ your quota there is full \(2\d\d kB of 400 kB is used/,
  );
  expect(digest((await strew.ok('get', 'kept', '-', '--cache', 'new')).bytes)).toBe(digest(kept));
  await strew.ok('rm', 'kept');
});

test('gc fails when append-only tokens keep it from freeing anything', async () => {
  const nodes = await Promise.all(
    range(0, 3).map(() => sharedNode({ user: { tenant: 'user', access: 'append' } })),
  );
  const strew = await strewWith(
    nodes.map(({ user: { url, token } }) => ({ type: 'node', url, token })),
  );
  await writeTree(strew.folder, { file: 1000 });
  await strew.ok('init', '--keyless', '--k', '2', '--r', '1');
  await strew.ok('put', 'file');
  await strew.ok('rm', 'file');
  const { code, stdout, stderr } = await strew.run('gc');
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^Nothing was freed.\nHistory keeps/)]);
  expect(stderr).toMatch(/strew: Unused packs may remain at .*append-only/);
  expect(await strew.fails('gc', '--now')).toContain('credentials that may delete');
});
