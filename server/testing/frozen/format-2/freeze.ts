// Made the set v2. To run it: npm run setup, then npx tsx <this file> NAME. It needs Apache, and rclone on PATH.

import { ok } from 'node:assert';
import * as fs from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { mock } from 'node:test';
import { SnapshotMaker } from '../../../../web/engine/catalog/snapshot-maker.ts';
import { createVault, type Vault } from '../../../../web/engine/index.ts';
import { blobSource } from '../../../../web/engine/transfer/source.ts';
import { startNode } from '../../../node/start-node.ts';
import { startApache } from '../../webdav-servers.ts';
import { type FrozenFiles, LINK_PASSWORD, PASSPHRASE, pick } from '../contents.ts';
import { APP, freezeSet, platform, visitor } from '../freezing.ts';
import { NODES, readJson, setFolder } from '../sets.ts';
import { currentOf, NO_SNAPSHOT, sourceOf, store, storeByScheme, type Visit } from '../story.ts';
import * as frozen from './contents.ts';

const SNAPSHOT = { tailRecords: 1, pageCharacters: 8000 };

await freezeSet(async () => {
  await freezeFolders();
  await freezeUpgrades();
  await freezeLinks();
  await freezeFileServers();
});
// rclone's process would keep this one alive.
process.exit();

/** Its key is shared afresh for one provider more, one less, 2+2, and a passphrase. */
async function freezeFolders(): Promise<void> {
  const disk = (i: number) => ({ type: 'folder' as const, path: `disks/disk-${i}` });
  const [before, after] = [
    [0, 1, 2, 3],
    [1, 2, 3, 4],
  ].map((it) => ({ providers: it.map(disk) }));
  for (const i of [0, 1, 2, 3, 4]) await fs.mkdir(disk(i).path, { recursive: true });
  await (await createVault(platform, before, { k: 3, r: 1 })).close();
  await beforeRecode(visitor(before));
  for (const name of ['disk-0', 'disk-1'])
    await fs.cp(join('disks', name, 'roots'), join('first-roots', name, 'roots'), {
      recursive: true,
    });
  await visitor(before)(async (vault) => {
    await fs.writeFile('first-kit.json', vault.recoveryKit());
    await vault.changeProviders({ add: disk(4), retire: disk(0).path });
  });
  await fs.rm(disk(0).path, { recursive: true });
  const visit = visitor(after);
  await visit((vault) => recode(vault, { k: 2, r: 2 }));
  await afterRecode(visit);
  await afterSnapshots(visit);
  await visit(async (vault) => {
    await vault.changePassphrase(PASSPHRASE);
    await leaveFindings(vault, 'disks/disk-2/packs');
    await fs.writeFile('kit.json', vault.recoveryKit());
  }, NO_SNAPSHOT);
}

async function beforeRecode(visit: Visit): Promise<void> {
  const moved = (name: string) => currentOf(pick(frozen.RECODED, `moved/${name}`));
  await visit(async (vault) => {
    await vault.retention.set(frozen.RETENTION);
    await repack(vault, pick(frozen.RECODED, 'moved/twice'));
    await store(vault, moved('in parts'));
    await store(vault, [...moved('compressed'), ...currentOf(frozen.PHOTOS)]);
    await store(vault, moved('caont-rs'), { scheme: 'caont-rs' });
    await attach(vault, 'photos/picture.jpg');
  });
  await visit((it) => store(it, moved('indirect')), { fixedChunkBytes: 1024, inlineExtents: 2 });
  await visit((it) => recode(it, { path: 'moved/in parts', scheme: 'ssms' }), {
    stripeBytes: 2000,
  });
}

async function afterRecode(visit: Visit): Promise<void> {
  const [, second, first] = frozen.PLAN['plan.txt'];
  const [many, fewer] = frozen.LEVELS;
  await visit(async (vault) => {
    for (const [path, versions] of Object.entries(frozen.REVISED))
      for (const version of versions.toReversed()) await store(vault, [sourceOf(path, version)]);
    await repack(vault, frozen.REPACKED);
    for (const source of currentOf(frozen.COMPRESSED)) await store(vault, [source]);
    await storeByScheme(vault, frozen.BY_SCHEME);
    const unix = Object.entries(frozen.UNIX).map(([path, [text, meta]]) => ({
      ...blobSource(path, new Blob([text])),
      ...meta,
    }));
    await store(vault, [{ type: 'folder', ...frozen.UNIX_FOLDER }, ...unix]);
    await store(vault, currentOf({ ...many, ...frozen.TRASHED, ...frozen.REMOVED }));
    await vault.remove(await vault.get('early'));
  }, NO_SNAPSHOT);
  await visit((vault) => store(vault, [sourceOf('plan.txt', first)]), SNAPSHOT);
  await visit(async (vault) => {
    await vault.trash.add([await vault.get('old')]);
    await vault.setCoding(frozen.CODING);
    await store(vault, currentOf(fewer));
  }, NO_SNAPSHOT);
  await visit((vault) => store(vault, [sourceOf('plan.txt', second)]), SNAPSHOT);
}

function afterSnapshots(visit: Visit): Promise<void> {
  return visit(async (vault) => {
    await vault.compression.set(false);
    await store(vault, currentOf(frozen.PLAN));
    await vault.trash.add([await vault.get('draft')]);
    await vault.remove(await vault.get('late'));
    await attach(vault, 'photos/film.mp4', 'photos/odd.heic');
  }, NO_SNAPSHOT);
}

/** The last verify finds a damaged pack. Its bytes are then put back, so that the set is sound. */
async function leaveFindings(vault: Vault, packs: string): Promise<void> {
  const entries = await fs.readdir(packs, { recursive: true, withFileTypes: true });
  const [path] = entries.filter((it) => it.isFile()).map((it) => join(it.parentPath, it.name));
  const sound = await fs.readFile(path);
  const damage = async (): Promise<void> => {
    await fs.writeFile(path, sound.with(-1, ~sound[sound.length - 1]));
    ok((await vault.verify()).verdict === 'damaged');
  };
  await damage();
  await vault.repair();
  await damage();
  await vault.settled();
  await fs.writeFile(path, sound);
}

/** The keyless vault of v1: with records of format 2 on its old snapshot, then a new snapshot, and then new roots. */
async function freezeUpgrades(): Promise<void> {
  const kit = await readJson(setFolder('v1'), 'keyless-kit.json');
  const copy = async (from: string, to: string): Promise<Visit> => {
    await fs.cp(join(from, 'disks'), join(to, 'disks'), { recursive: true });
    await fs.writeFile(join(to, 'keyless-kit.json'), JSON.stringify(kit, null, 2));
    const providers = kit.providers.map((it) => ({ ...it, path: join(to, it.path) }));
    return visitor({ ...kit, providers });
  };
  const first = await copy(setFolder('v1'), 'upgrading');
  // As if the device were switched off before the snapshot that follows an upgrade.
  const stopped = mock.method(SnapshotMaker.prototype, 'makeIfDue', async () => {});
  await first((vault) => store(vault, currentOf(frozen.ADDED)));
  stopped.mock.restore();
  const second = await copy('upgrading', 'upgraded');
  await second((vault) => vault.setCoding({}));
  const third = await copy('upgraded', 'upgraded-fully');
  await third(async (vault) => {
    await vault.changePassphrase(PASSPHRASE);
    await vault.changePassphrase(undefined);
    await vault.gc();
  });
}

async function freezeLinks(): Promise<void> {
  const nodes = [];
  for (const name of NODES) nodes.push(await startNode({ data: join('nodes', name), port: 0 }));
  const providers = nodes.map(({ url, token }) => ({ type: 'node' as const, url, token }));
  await (await createVault(platform, { providers }, { k: 2, r: 1 })).close();
  await visitor({ providers })(async (vault) => {
    await store(vault, currentOf({ ...frozen.NOTES, ...frozen.PHOTOS }));
    await attach(vault, ...Object.keys(frozen.THUMBNAILS));
    const entries = await Promise.all(frozen.SELECTION.map((path) => vault.get(path)));
    const selection = await vault.links.create(entries, { app: APP });
    const options = { app: APP, password: LINK_PASSWORD, expires: '7d' };
    const { url, expires } = await vault.links.create(await vault.get('notes'), options);
    const links = { selection: selection.url, expiring: url, expires };
    await fs.writeFile('links.json', JSON.stringify(links, null, 2));
    await fs.writeFile('nodes-kit.json', vault.recoveryKit());
  });
  for (const node of nodes) await node.close();
}

/** 1+1, so that each folder opens alone. */
async function freezeFileServers(): Promise<void> {
  const apache = await startApache();
  try {
    const { config, folder } = await apache.createFolder();
    await fs.mkdir('rclone');
    const remote = `:local:${resolve('rclone')}`;
    const file = { providers: [config, { type: 'rclone' as const, remote }] };
    await (await createVault(platform, file, { k: 1, r: 1, passphrase: PASSPHRASE })).close();
    await visitor(file, PASSPHRASE)((vault) => store(vault, currentOf(frozen.NOTES)));
    await fs.cp(folder, 'webdav', { recursive: true });
  } finally {
    await apache.close();
  }
}

async function recode(vault: Vault, request: Parameters<Vault['recode']>[0]): Promise<void> {
  const { movedBytes, remaining } = await vault.recode(request);
  ok(movedBytes > 0 && remaining.length === 0, remaining.join(' '));
}

/** Leaves the files in a stripe that is mostly dead, and collects. */
async function repack(vault: Vault, files: FrozenFiles): Promise<void> {
  const filler = blobSource('filler', new Blob([crypto.getRandomValues(new Uint8Array(3000))]));
  await store(vault, [filler, ...currentOf(files)]);
  await vault.remove(await vault.get(filler.path));
  ok((await vault.gc({ now: true })).repackedStripes > 0);
}

async function attach(vault: Vault, ...paths: string[]): Promise<void> {
  const made = [];
  for (const path of paths) made.push([await vault.get(path), frozen.THUMBNAILS[path]]);
  ok(await vault.thumbnails.save(made));
}
