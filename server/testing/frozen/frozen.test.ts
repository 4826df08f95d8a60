// If one of these fails, data that users have stored no longer opens. Repair the code, not the set.

import { readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Vault } from '../../../web/engine/index.ts';
import { KitSeal } from '../../../web/engine/membership/kit-seal.ts';
import { StripeShape } from '../../../web/engine/schemes/stripe-shape.ts';
import { readReport } from '../../../web/lab/ui/exchange/read-report.ts';
import { getTenant } from '../../node/access/tenants.ts';
import { runMaintenance } from '../../node/dedup/maintenance-requests.ts';
import { Strew } from '../cli/strew.ts';
import { describeTree } from '../cli/trees.ts';
import {
  described,
  expectLinks,
  expectWhole,
  factsOf,
  filesIn,
  open,
  openKeyless,
  PRIVATE_FILES,
  platform,
  scratchCopy,
  serve,
} from './checks.ts';
import * as frozen from './contents.ts';
import { hashList, readJson, SETS, setFolder } from './sets.ts';
import { currentOf, sourceOf, store } from './story.ts';

describe.each(SETS)('the frozen set %s', (set) => {
  test('is as it was released', async () => {
    expect(await hashList(setFolder(set))).toBe(await readFile(`${setFolder(set)}.sha256`, 'utf8'));
  });

  test('its keyless vault opens whole, and takes changes', async () => {
    const copy = await scratchCopy(set);
    const vault = await openKeyless(copy);
    await expectWhole(vault, frozen.FILES);
    const changed = await change(vault, frozen.FILES);
    expect(await filesIn(await openKeyless(copy))).toEqual(described(changed));
  });

  test('its keyless vault reads with two providers gone', async () => {
    const copy = await scratchCopy(set);
    for (const disk of ['disk-1', 'disk-3'])
      await rm(join(copy, 'disks', disk), { recursive: true });
    expect(await filesIn(await openKeyless(copy))).toEqual(described(frozen.FILES));
  });

  test('its nodes serve the vault with a passphrase, which takes changes and outlasts one of them', async () => {
    const { copy, kit, nodes } = await serve(set);
    const vault = await open(await kit('passphrase-kit.json'), frozen.PASSPHRASE.normalize('NFD'));
    await expectWhole(vault, PRIVATE_FILES);
    expect((await vault.links.list()).map(({ url }) => url)).toEqual([
      (await readJson(copy, 'links.json')).folder,
    ]);
    const changed = await change(vault, PRIVATE_FILES);
    await nodes[0].close();
    expect(await filesIn(vault)).toEqual(described(changed));
  });

  test('its nodes keep their tenants, tokens and shared spans', async () => {
    const { copy, kit, nodes } = await serve(set);
    const data = join(copy, 'nodes', 'node-1');
    expect(await getTenant(data, 'private')).toMatchObject({ quota: 10_000_000 });
    const [token] = await readJson(copy, 'read-tokens.json');
    const reader = platform.connect({ type: 'node', url: nodes[0].url, token });
    const [root] = (await reader.list('roots', undefined)).names;
    await expect(reader.delete(root)).rejects.toMatchObject({ refusal: 'not-allowed' });

    const team = await open(await kit('team-kit.json'));
    expect(await filesIn(team)).toEqual(described(frozen.TEAM_FILES));
    const { id } = await team.zones.current();
    await team.zones.create();
    const zone = await readJson(copy, 'zone.json');
    const map = Object.fromEntries(zone.providers.map(({ address }, i) => [address, nodes[i].url]));
    expect(await team.zones.import(JSON.stringify(zone), { map })).toMatchObject({ id });

    // Its blocks are found in the containers of the set, so only a piece of its metadata, of 4 KiB, is new.
    const before = await sharedBytes(data);
    await store(team, currentOf(frozen.pick(frozen.FILES, 'schemes/lamassu')), {
      scheme: 'lamassu',
    });
    expect((await sharedBytes(data)) - before).toBeLessThan(2 * 4096);
    await runMaintenance(data, 'reclaim');
    expect(await team.verify()).toMatchObject({ verdict: 'sound' });
  });

  test('its links open with a node gone, but for the one that was revoked', async () => {
    const { copy, nodes } = await serve(set);
    await expectLinks(copy, nodes, () => nodes[0].close());
  });

  test('the command line reads its nodes’ folders with no node, and restores and updates its mirror', async () => {
    const strew = new Strew(await scratchCopy(set), { STREW_MIRROR_KEYS: 'mirror-keys.json' });
    const from = ['node-2', 'node-3'].flatMap((node) => [
      '--from',
      join('nodes', node, 'tenants', 'private'),
    ]);
    await strew
      .with({ STREW_PASSPHRASE: frozen.PASSPHRASE })
      .ok('get', 'schemes', 'schemes', ...from);
    await strew.ok('mirror', 'restore', 'mirror', 'restored');
    const facts = async (folder: string) =>
      Object.entries(await describeTree(strew.path(folder))).filter(([, it]) => it !== 'folder');
    const expected = (files: frozen.FrozenFiles, prefix = '') =>
      Object.entries(files).map(([path, [current]]) => [
        join(path.slice(prefix.length)),
        factsOf(current),
      ]);
    expect((await facts('schemes')).sort()).toEqual(expected(frozen.BY_SCHEME, 'schemes/').sort());
    expect((await facts('restored')).sort()).toEqual(expected(frozen.MIRRORED).sort());

    await writeFile(strew.path('restored', 'image.bin'), 'x', { flag: 'r+' });
    expect(await strew.json('mirror', 'restored', 'mirror')).toMatchObject({
      updatedFiles: 1,
      dataBlocks: 1,
    });
  });

  test('its sealed kit and its lab report open', async () => {
    const text = (name: string) => readFile(join(setFolder(set), name), 'utf8');
    const { kit } = await KitSeal.open(platform, await text('sealed-kit.json'), frozen.PASSPHRASE);
    expect(Buffer.from(kit).toString()).toBe(await text('passphrase-kit.json'));
    const report = await readReport(new File([await text('lab-report.json')], 'report.json'));
    expect(report.devices[0].codings[0].encode.oneWorker.value).toBe(100);
  });
});

// Readers refuse a longer stripe, and a small set would not show that the limit had shrunk.
test.each([
  ['aes-rs', 4, 2, 0, 64],
  ['aes-rs', 10, 6, 0, 47],
  ['chacha-rs', 10, 6, 0, 47],
  ['ssms', 10, 6, 0, 47],
  ['aont-rs', 10, 6, 0, 47],
  ['shamir', 4, 6, 6, 47],
  ['secure-raid', 4, 6, 6, 47],
  ['caont-rs', 10, 6, 0, 47],
  ['lamassu', 4, 2, 0, 64],
  ['lamassu', 200, 55, 0, 2],
  ['rs', 10, 6, 0, 47],
  ['ida', 10, 6, 0, 47],
] as const)('the longest %s stripe at %i+%i+%i still has %i chunks', (scheme, k, r, z, chunks) => {
  expect(StripeShape.full({ scheme, k, r, z }).length).toBe(chunks * k * 65_536);
});

/** Builds on what the set holds, and gives the files that the vault should then have. */
async function change(vault: Vault, files: frozen.FrozenFiles): Promise<frozen.FrozenFiles> {
  const { path, doneBytes, ...unfinished } = frozen.UNFINISHED;
  expect(await store(vault, [sourceOf(path, unfinished)])).toMatchObject({
    reusedBytes: doneBytes,
  });
  // Nothing is new only if the zone's key and the cuts are still the same.
  const copy = frozen.FILES['schemes/caont-rs'];
  expect(await store(vault, currentOf({ copy }), { scheme: 'caont-rs' })).toMatchObject({
    newBytes: 0,
  });
  await vault.trash.restore(await vault.trash.list());
  expect(await vault.gc()).toMatchObject({ left: [] });
  await vault.settled();
  return { ...files, ...frozen.TRASHED, [path]: [unfinished], copy };
}

async function sharedBytes(data: string): Promise<number> {
  const entries = await readdir(join(data, 'shared', 'containers'), {
    recursive: true,
    withFileTypes: true,
  });
  let bytes = 0;
  for (const it of entries)
    if (it.isFile()) bytes += (await stat(join(it.parentPath, it.name))).size;
  return bytes;
}
