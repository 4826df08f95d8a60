import { expect, test } from 'vitest';
import { IS_SOAK } from '../../testing/soak.ts';
import { foldersAbove, isWithin } from '../format/paths.ts';
import { range } from '../util/lists.ts';
import { conflictPath } from './conflict-name.ts';
import { mostlyGone } from './gone.ts';
import { planSync, versionsToRead } from './plan.ts';
import { beginSending, beginTrashing, emptyState, markSynced, settle } from './state.ts';

// Three devices sync with a model of a vault. Their steps interleave with each other and with the
// users' edits, a sync may be killed after any step, and the vault may go back in time.

const PATHS = ['a', 'A', 'b.txt', 'é', 'e\u0301', 'a/x', 'a/y', 'd/x', 'd/x/z', 'd'];
const ACTIONS = 80;
/** The last ones are rare: a conflict copy's folder or name is going, or a trashed file comes back. */
const SEEDS = [...range(1, IS_SOAK ? 5000 : 400), 4110, 5426, 6088, 33230];

function randomOf(seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  return { below, pick: (items) => items[below(items.length)] };
}

/** Files and folders, as a disk and a vault both have them. */
function treeOf() {
  return { files: new Map(), folders: new Set() };
}

function isBlocked({ files, folders }, path) {
  return folders.has(path) || [...foldersAbove(path)].some((it) => files.has(it));
}

function addFolders(tree, path) {
  for (const above of foldersAbove(path)) tree.folders.add(above);
}

function isEmpty({ files, folders }, folder) {
  return ![...files.keys(), ...folders].some((it) => it.startsWith(`${folder}/`));
}

function listingsOf({ vault }, { disk }, state) {
  const unread = ({ key, record, size }) => ({ key, record, size });
  const files = new Map();
  for (const path of new Set([...vault.files.keys(), ...vault.past.keys()])) {
    const [current, ...earlier] = (vault.files.get(path) ?? []).map(unread);
    files.set(path, { current, others: [...earlier, ...(vault.past.get(path) ?? []).map(unread)] });
  }
  const records = [...state.files.values()].map(({ record }) => record);
  return {
    local: {
      files: new Map([...disk.files].map(([path, content]) => [path, { content, size: 8 }])),
      folders: new Set(disk.folders),
      leftOut: new Set(),
    },
    vault: {
      files,
      folders: new Set(vault.folders),
      formerFolders: new Set(vault.formerFolders),
      lostRecords: new Set(records.filter((it) => !vault.records.has(it))),
    },
    state,
  };
}

/** One round. It pauses wherever something else may happen, and gives the number of its steps. */
function* round(world, device) {
  const { disk } = device;
  const state = structuredClone(device.state);
  const listings = listingsOf(world, device, state);
  for (const version of versionsToRead(listings).keys())
    version.content = world.data.get(version.key);
  const steps = planSync(listings);
  const isAsScanned = (path) => disk.files.get(path) === listings.local.files.get(path)?.content;
  const hasFolder = (path) => [...foldersAbove(path)].every((it) => disk.folders.has(it));
  const write = (path, { key }) => {
    if (!isAsScanned(path) || isBlocked(disk, path) || !hasFolder(path)) return false;
    disk.files.set(path, world.data.get(key));
    return true;
  };
  const isHeld = ({ path, held }) => world.data.get(held.key) === disk.files.get(path);
  const run = {
    adopt: ({ path, version, file }) => markSynced(listings, path, version, file),
    forget: ({ path }) => state.files.delete(path),
    'adopt-folder': ({ path }) => state.folders.add(path),
    'forget-folder': ({ path }) => state.folders.delete(path),
    'upload-folder'({ path }) {
      if (isBlocked(world.vault, `${path}/.`)) return;
      addFolders(world.vault, `${path}/.`);
      state.folders.add(path);
    },
    upload({ path, file }) {
      const { vault } = world;
      if (isBlocked(vault, path) || !isAsScanned(path)) return;
      const key = `version ${world.data.size}`;
      world.data.set(key, file.content);
      const versions = vault.files.get(path) ?? [];
      const isRaced =
        versions[0] && versions[0].key !== listings.vault.files.get(path)?.current?.key;
      world.races += isRaced ? 1 : 0;
      const place = isRaced ? world.random.below(2) : 0;
      vault.files.set(path, versions.toSpliced(place, 0, { key, record: key, size: 8 }));
      vault.records.add(key);
      addFolders(vault, path);
    },
    trash({ path, version }) {
      const { files, past } = world.vault;
      if (disk.files.has(path) || files.get(path)?.[0].key !== version.key) return;
      past.set(path, [...files.get(path), ...(past.get(path) ?? [])]);
      files.delete(path);
      state.files.delete(path);
    },
    'remove-folder'({ path }) {
      if (!isEmpty(world.vault, path)) return;
      world.vault.folders.delete(path);
      world.vault.formerFolders.add(path);
      state.folders.delete(path);
    },
    delete(step) {
      if (!isAsScanned(step.path) || !isHeld(step)) return;
      disk.files.delete(step.path);
      state.files.delete(step.path);
    },
    'delete-folder'({ path }) {
      if (isEmpty(disk, path) && disk.folders.delete(path)) state.folders.delete(path);
    },
    'make-folder'({ path }) {
      if (disk.files.has(path) || !hasFolder(path)) return;
      disk.folders.add(path);
      state.folders.add(path);
    },
    'set-aside'({ path, to }) {
      if (!isAsScanned(path) || disk.files.has(to)) return;
      disk.files.set(to, disk.files.get(path));
      disk.files.delete(path);
      state.files.delete(path);
    },
    settle({ path, own, copies }) {
      if (copies.every(({ to, version }) => write(to, version))) settle(listings, path, own);
    },
    'give-way'({ path, version, file, copies }) {
      if (copies.every((it) => write(it.to, it.version))) markSynced(listings, path, version, file);
    },
    download(step) {
      const { path, version } = step;
      if ((step.held && !isHeld(step)) || !write(path, version)) return;
      markSynced(listings, path, version, { content: world.data.get(version.key), size: 8 });
    },
  };
  for (const [type, carryOut] of Object.entries(run)) {
    const some = steps.filter((it) => it.type === type);
    if (type === 'upload' && some.length > 0) {
      for (const { path, file } of some) beginSending(listings, path, file);
      device.state = structuredClone(state);
    }
    if (type === 'trash' && some.length > 0) {
      for (const { path } of some) beginTrashing(listings, path);
      device.state = structuredClone(state);
    }
    for (const step of /^(remove|delete)-folder/.test(type) ? some.reverse() : some) {
      yield;
      carryOut(step);
    }
  }
  yield;
  device.state = state;
  return steps.length;
}

function finish(running) {
  for (let it = running.next(); ; it = running.next()) if (it.done) return it.value;
}

/** Whatever the user overwrites or deletes is no longer owed. */
function edit(world, { disk }) {
  const { random, owed } = world;
  const path = random.pick([...PATHS, ...disk.files.keys()]);
  const inTheWay = (it) => isWithin(it, path) || isWithin(path, it);
  const kind = random.below(10);
  const moved =
    kind === 0 ? random.pick([...disk.files.keys()].filter((it) => !inTheWay(it))) : undefined;
  for (const [it, content] of disk.files) {
    if (!inTheWay(it)) continue;
    owed.delete(content);
    disk.files.delete(it);
  }
  for (const it of disk.folders) if (isWithin(it, path)) disk.folders.delete(it);
  if (kind > 6) return;
  const content = moved ? disk.files.get(moved) : String(world.edits++).padStart(8, '0');
  if (moved) disk.files.delete(moved);
  else owed.add(content);
  disk.files.set(path, content);
  addFolders(disk, path);
}

function play(seed) {
  const random = randomOf(seed);
  const vault = { ...treeOf(), past: new Map(), formerFolders: new Set(), records: new Set() };
  const world = {
    random,
    vault,
    data: new Map(),
    owed: new Set(),
    edits: 0,
    races: 0,
    rollbacks: 0,
  };
  const devices = [1, 2, 3].map(() => ({
    disk: treeOf(),
    state: emptyState(),
    running: undefined,
  }));
  const settleDown = () => {
    for (let turns = 0; devices.map((it) => finish(round(world, it))).some(Boolean); turns++)
      expect(turns, `seed ${seed} never ends`).toBeLessThan(20);
  };
  let backup = structuredClone(vault);
  for (let i = 0; i < ACTIONS; i++) {
    const device = random.pick(devices);
    const kind = random.below(100);
    if (kind < 35) edit(world, device);
    else if (kind < 88) {
      device.running ??= round(world, device);
      for (let steps = 1 + random.below(12); steps > 0 && device.running; steps--)
        if (device.running.next().done) device.running = undefined;
    } else if (kind < 94) device.running = undefined;
    else if (kind < 97) backup = structuredClone(world.vault);
    else if (kind < 99 && seed % 2 === 0) {
      // An edit that only the vault holds would go with it, so uploads end first.
      for (const it of devices) it.running = undefined;
      for (const it of devices) while (it.state.sending.size > 0) finish(round(world, it));
      world.vault = structuredClone(backup);
      world.rollbacks += 1;
    } else if (device.state.sending.size === 0 && !device.running) device.state = emptyState();
  }
  settleDown();
  return { world, devices };
}

test('three devices end alike, and no edit is lost', () => {
  const seen = { races: 0, rollbacks: 0, conflicts: 0 };
  for (const seed of SEEDS) {
    const { world, devices } = play(seed);
    const files = new Map(
      [...world.vault.files].map(([path, [{ key }]]) => [path, world.data.get(key)]),
    );
    for (const { disk } of devices)
      expect(disk, `seed ${seed}`).toEqual({ files, folders: world.vault.folders });
    const contents = new Set(files.values());
    expect(
      [...world.owed].filter((it) => !contents.has(it)),
      `seed ${seed}`,
    ).toEqual([]);
    seen.races += world.races;
    seen.rollbacks += world.rollbacks;
    seen.conflicts += [...files.keys()].filter((it) => it.includes('(conflict ')).length;
  }
  for (const amount of Object.values(seen)) expect(amount).toBeGreaterThan(50);
});

test('a side is mostly gone when its files are missing, and not when they are renamed', () => {
  const filesOf = (names, value) => new Map([...names].map((it) => [it, value]));
  const goneWith = (here, stored = 'abcdefgh') =>
    mostlyGone({
      local: { files: filesOf(here, { size: 1 }), leftOut: new Set() },
      vault: { files: filesOf(stored, { current: { size: 1 } }) },
      state: { files: filesOf('abcdefgh', { size: 1 }) },
    });
  expect(goneWith('')).toEqual({ side: 'local', gone: 8, total: 8 });
  expect(goneWith('abc')).toEqual({ side: 'local', gone: 5, total: 8 });
  expect(goneWith('abcdefgh', 'a')).toEqual({ side: 'vault', gone: 7, total: 8 });
  for (const here of ['abcd', 'ABCDEFGH']) expect(goneWith(here)).toBeUndefined();
  expect(goneWith('', '')).toBeUndefined();
});

test('a conflict name keeps the extension, and fits a disk', () => {
  expect(conflictPath('a/plan.txt', '3fa1c09b77')).toBe('a/plan (conflict 3fa1c09b).txt');
  expect(conflictPath('.profile', '3fa1c09b77', 2)).toBe('.profile (conflict 3fa1c09b 2)');
  expect(Buffer.byteLength(conflictPath('é'.repeat(127), '3fa1c09b'))).toBeLessThanOrEqual(255);
});
