// If one of these fails, data that users have stored no longer opens. Repair the code, not the set.

import { cp, lstat, readFile, readlink, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { thumbnailOf } from '../../../../web/engine/files/index.ts';
import { openLink, parseProvidersFile, type Vault } from '../../../../web/engine/index.ts';
import { formatLinkUrl, parseLinkUrl } from '../../../../web/engine/links/ticket.ts';
import { collect } from '../../../../web/testing/rig.ts';
import * as api from '../../../platform/api.ts';
import { withFoldersFrom } from '../../../platform/local-providers.ts';
import { Strew } from '../../cli/strew.ts';
import { fileServers, LACKS_APACHE, LACKS_RCLONE } from '../../file-servers.ts';
import { scratchFolder } from '../../scratch.ts';
import {
  described,
  expectStored,
  factsOf,
  filesIn,
  open,
  openKeyless,
  platform,
} from '../checks.ts';
import * as v1 from '../contents.ts';
import { hashList, readJson, serveNodes, setFolder } from '../sets.ts';
import { currentOf, store } from '../story.ts';
import * as frozen from './contents.ts';

const SET = setFolder('v2');
const servers = fileServers();

/** Only these parts of the set, since copying takes most of a test's time. */
async function copyOf(...names: string[]): Promise<string> {
  const copy = await scratchFolder();
  for (const name of names) await cp(join(SET, name), join(copy, name), { recursive: true });
  return copy;
}

async function kitIn(copy: string, name = 'kit.json') {
  return withFoldersFrom(copy, parseProvidersFile(await readFile(join(SET, name))));
}

function setDate(time: number): void {
  vi.setSystemTime(time);
  onTestFinished(() => void vi.useRealTimers());
}

async function expectThumbnails(vault: Vault): Promise<void> {
  for (const [path, { bytes, ...facts }] of Object.entries(frozen.THUMBNAILS)) {
    const file = await vault.get(path);
    expect(thumbnailOf(file)).toEqual({ ...facts, size: bytes.length });
    expect(await vault.thumbnails.read([file])).toEqual([bytes.length > 0 ? bytes : undefined]);
  }
}

test('the frozen set v2 is as it was released', async () => {
  expect(await hashList(SET)).toBe(await readFile(`${SET}.sha256`, 'utf8'));
});

test('its vault opens whole, decades later, and takes changes', async () => {
  setDate(Date.UTC(2090, 0));
  const copy = await copyOf('disks');
  const vault = await open(await kitIn(copy), v1.PASSPHRASE);
  expect(await filesIn(vault)).toEqual(described(frozen.FILES));
  expect(vault).toMatchObject({ format: 2, k: 2, r: 2, coding: frozen.CODING });
  expect(await vault.retention.get()).toEqual(frozen.RETENTION);
  expect(await vault.compression.get()).toBe(false);
  expect(await vault.get('moved/indirect')).toMatchObject({ indirect: true });
  expect(await vault.get('unix')).toMatchObject(frozen.UNIX_FOLDER);
  for (const [path, [, meta]] of Object.entries(frozen.UNIX))
    expect(await vault.get(path)).toMatchObject(meta);
  await expectThumbnails(vault);

  expect(await vault.lastVerify()).toMatchObject({ verdict: 'damaged' });
  expect(await vault.survival()).toMatchObject({ survives: 1 });
  expect(await vault.verify()).toMatchObject({ verdict: 'sound', survives: 2, faults: [] });
  expect(vault.problems).toEqual([]);

  for (const path of Object.keys(frozen.REMOVED)) {
    const [removal] = await vault.history.list({ path });
    expect(removal).toMatchObject({ kind: 'removed', path });
    const past = await vault.history.at(`before:${removal.id}`);
    await vault.history.restore(past, [await past.get(path)]);
  }
  await vault.trash.restore(await vault.trash.list());
  // Nothing is new only if the lists of chunks, the chunk key and the cuts are still the same.
  const again = { again: frozen.COMPRESSED['logs/first'] };
  const stored = await store(vault, currentOf(again), { scheme: 'aes-rs' });
  expect(stored).toMatchObject({ newBytes: 0 });
  expect(await vault.gc({ now: true })).toMatchObject({ left: [] });
  expect(await filesIn(vault)).toEqual(
    described({ ...frozen.FILES, ...frozen.TRASHED, ...frozen.REMOVED, ...again }),
  );
  await expectThumbnails(vault);
});

test('its vault opens from two providers, with the first kit and roots of the first generation', async () => {
  setDate(Date.UTC(2001, 0));
  const copy = await copyOf('disks/disk-1', 'disks/disk-3');
  await rm(join(copy, 'disks/disk-1/roots'), { recursive: true });
  // This also brings back the retired provider.
  await cp(join(SET, 'first-roots'), join(copy, 'disks'), { recursive: true });
  const vault = await open(await kitIn(copy, 'first-kit.json'), v1.PASSPHRASE);
  expect(JSON.stringify(vault.outdatedKit)).toContain('disk-0');
  expect(await filesIn(vault)).toEqual(described(frozen.FILES));
});

test('the public API reads every version', async () => {
  const vault = await api.openVault(await kitIn(await copyOf('disks')), {
    passphrase: v1.PASSPHRASE,
  });
  onTestFinished(() => vault.close());
  const found = {};
  for await (const { type, path } of vault.walk()) {
    if (type !== 'file') continue;
    found[path] = [];
    for (const { id, modified } of await vault.versions.list(path))
      found[path].push(factsOf({ modified, bytes: await collect(vault.versions.read(path, id)) }));
  }
  expect(found).toEqual(described(frozen.FILES));
});

// Other systems refuse a name that is not UTF-8.
test.runIf(process.platform === 'linux')(
  'the command line restores it, with attributes',
  async () => {
    const strew = new Strew(await copyOf('disks/disk-3', 'disks/disk-4'), {
      STREW_PASSPHRASE: v1.PASSPHRASE,
    });
    await strew.ok('get', '/', 'out', '--from', 'disks/disk-3', '--from', 'disks/disk-4');
    const onDisk = (path: string) =>
      Buffer.concat([
        Buffer.from(strew.path('out/')),
        Buffer.from(path.replace('\udce9', '\xe9'), 'latin1'),
      ]);
    const { 'unix/symbolic': _, ...files } = frozen.FILES;
    for (const [path, [current]] of Object.entries(files)) {
      const modified = Math.floor((await lstat(onDisk(path))).mtimeMs + 0.01);
      const bytes = await readFile(onDisk(path));
      expect(factsOf({ bytes, modified }), path).toBe(factsOf(current));
    }
    expect(await readlink(onDisk('unix/symbolic'), 'latin1')).toBe('caf\xe9');
    const [one, other] = [await lstat(onDisk('unix/hard 1')), await lstat(onDisk('unix/hard 2'))];
    expect(one).toMatchObject({ ino: other.ino, nlink: 2, mode: 0o100640 });
    expect((await lstat(onDisk('unix'))).mode).toBe(0o41750);
  },
);

test.each(['upgrading', 'upgraded', 'upgraded-fully'])(
  'its vault "%s" has all that release 1 stored',
  async (name) => {
    const vault = await openKeyless(join(await copyOf(name), name));
    expect(vault.format).toBe(2);
    await expectStored(vault, { ...v1.FILES, ...frozen.ADDED });
  },
);

test('its links open with a node gone, and one expires', async () => {
  const { selection, expiring, expires } = await readJson(SET, 'links.json');
  setDate(expires - 1000);
  const { nodes, kit, close } = await serveNodes(await copyOf('nodes', 'nodes-kit.json'));
  onTestFinished(close);
  const vault = await open(await kit('nodes-kit.json'));
  expect(await vault.links.list()).toMatchObject([
    { url: expiring, state: 'live', expires },
    { url: selection, state: 'live', expires: undefined },
  ]);
  await nodes[0].close();
  const visit = async (url: string, password?: string) => {
    const ticket = await parseLinkUrl(url);
    const addresses = ticket.addresses.map((it, i) => nodes[i].url + new URL(it).pathname);
    const moved = await formatLinkUrl('', { ...ticket, addresses });
    const link = await openLink(platform, moved, { password });
    onTestFinished(() => link.close());
    const found = {};
    for (const entry of link.below('')) {
      if (entry.type !== 'file') continue;
      found[entry.path] = [factsOf({ ...entry, bytes: await collect(link.read([entry])) })];
      const { bytes } = frozen.THUMBNAILS[entry.path] ?? {};
      expect(await link.readThumbnails([entry])).toEqual([bytes?.length ? bytes : undefined]);
    }
    return found;
  };
  const { 'notes/a': a, 'notes/b': b } = frozen.NOTES;
  expect(await visit(selection)).toEqual(described({ a, ...frozen.PHOTOS }));
  expect(await visit(expiring, v1.LINK_PASSWORD)).toEqual(described({ a, b }));
  setDate(expires + 1000);
  await expect(visit(expiring, v1.LINK_PASSWORD)).rejects.toMatchObject({ code: 'expired' });
});

test.skipIf(LACKS_APACHE || LACKS_RCLONE).each([
  ['webdav', servers.apache],
  ['rclone', servers.rcloneLocal],
])('its %s folder opens through a server, and as a copy', async (name, createPlace) => {
  const { config, folder } = await createPlace();
  await cp(join(SET, name), folder, { recursive: true });
  expect(await filesIn(await open({ providers: [config] }, v1.PASSPHRASE))).toEqual(
    described(frozen.NOTES),
  );
  const strew = new Strew(await copyOf(name), { STREW_PASSPHRASE: v1.PASSPHRASE });
  expect((await strew.ok('get', 'notes/b', '-', '--from', name)).stdout).toBe('Stove');
});
