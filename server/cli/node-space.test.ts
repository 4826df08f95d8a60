import { execFileSync } from 'node:child_process';
import { cp, rm } from 'node:fs/promises';
import { expect, onTestFinished, test } from 'vitest';
import { KIB, MIB } from '../../web/engine/util/bytes.ts';
import { at, sum } from '../../web/engine/util/lists.ts';
import {
  digest,
  fetchFile,
  flipBit,
  seededBytes,
  startNodeRig,
  store,
} from '../../web/testing/rig.ts';
import { Strew } from '../testing/cli/strew.ts';
import { hashFile } from '../testing/cli/trees.ts';
import { enrol } from '../testing/enrol.ts';
import { scratchFolder } from '../testing/scratch.ts';
import { ALICE_AND_BOB, containerPaths, physicalBytes } from '../testing/shared-packs.ts';

test('two tenants in one zone store the same files once, and either can do without the other', async () => {
  const rig = await startNodeRig(3);
  const tokens = await Promise.all(rig.nodes.map(({ data }) => enrol(data, ALICE_AND_BOB)));
  const vaultOf = (tenant: 'alice' | 'bob') => {
    // At the rig's own addresses, it would use the default tenant's tokens.
    const providers = rig.file.providers.map((it, i) => ({
      ...it,
      url: it.url.replace('127.0.0.1', 'localhost'),
      token: at(tokens, i)[tenant],
    }));
    return rig.create({ providersFile: { providers }, k: 2, r: 1 });
  };
  const onNodes = async () =>
    sum(await Promise.all(rig.nodes.map(({ data }) => physicalBytes(data))));
  const files = { 'caont-rs': seededBytes(MIB), lamassu: seededBytes(MIB + 5) };
  const [alice, bob] = [await vaultOf('alice'), await vaultOf('bob')];
  await bob.zones.import(await alice.zones.export());
  const growth = [];
  for (const vault of [alice, bob]) {
    const before = await onNodes();
    for (const [scheme, bytes] of Object.entries(files))
      await store(vault, { [scheme]: bytes }, { scheme });
    growth.push((await onNodes()) - before);
  }
  expect(growth[0]).toBeGreaterThan(3 * MIB);
  // Records, heads, and the blocks that hold each vault's own keys.
  expect(growth[1]).toBeLessThan(64 * KIB);

  const strew = new Strew(await scratchFolder());
  const { data } = at(rig.nodes, 0);
  const usage = await strew.json('provider', 'usage', '--data', data);
  expect(usage.logicalBytes / usage.physicalBytes).toBeCloseTo(2, 0);
  expect(usage.tenants).toMatchObject(['default', 'alice', 'bob'].map((name) => ({ name })));
  expect(usage.tenants[2].physicalBytes / MIB).toBeCloseTo(0.5, 1);
  expect(usage.tenants[2].unsharedBytes).toBeLessThan(24 * KIB);

  for (const path of await containerPaths(data)) await flipBit(path, -100);
  await bob.repair();
  await strew.ok('provider', 'tenant', 'rm', 'alice', '--delete-data', '--data', data);
  expect((await strew.json('provider', 'reindex', '--data', data)).indexedBytes).toBeGreaterThan(
    MIB,
  );
  expect(digest(await fetchFile(bob, 'lamassu'))).toBe(digest(files.lamassu));

  // From just k nodes: a read-only copy of the repaired one, and an export of another.
  await rig.stop(0, 1, 2);
  await cp(data, strew.path('rescue/copy'), { recursive: true });
  await rm(strew.path('rescue/copy/shared/index'), { recursive: true });
  execFileSync('chmod', ['-R', 'a-w', strew.path('rescue/copy')]);
  onTestFinished(() => void execFileSync('chmod', ['-R', 'u+w', strew.path('rescue')]));
  await strew.ok(
    'provider',
    'tenant',
    'export',
    'bob',
    'rescue/export',
    '--data',
    at(rig.nodes, 2).data,
  );
  await strew.ok('get', '/', 'out', '--from', 'rescue');
  for (const [name, bytes] of Object.entries(files)) {
    expect(await hashFile(strew.path('out', name))).toBe(digest(bytes));
  }
});
