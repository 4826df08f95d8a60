import { expect, test } from 'vitest';
import { sleep } from '../../../engine/util/async.ts';
import { startDrive } from '../../../testing/drive.ts';
import { collect } from '../../../testing/rig.ts';
import { Random } from '../../../testing/simulation/random.ts';
import { IS_SOAK } from '../../../testing/soak.ts';
import { startBrowser } from '../../../testing/tabs.ts';
import { isOver } from '../transfer.ts';
import { UploadRecord } from './record.ts';

const SEEDS = Array.from({ length: IS_SOAK ? 60 : 8 }, (_, i) => i + 1);
const STEPS = 25;
const OPTIONS = { tuning: { stripeBytes: 4096 } };

test.each(SEEDS)('what is shown is what is stored, after every step of seed %i', async (seed) => {
  const random = new Random(seed);
  const { world, vault: otherDevice } = await startDrive({}, OPTIONS);
  const folders = [{ path: 'A' }, { path: 'B' }];
  for (const { path } of folders) await otherDevice.makeFolder(path);
  let isFrozen = false;
  world.beforeChange = async () => {
    do await sleep(250);
    while (isFrozen);
  };
  /** By the time of each file, which is its own. */
  const asked = new Map();
  const log = [];
  const { openTab } = startBrowser(
    world,
    ({ clashes }) =>
      clashes
        ? new Map(clashes.map(({ path }) => [path, random.pick(['keep-both', 'new-version'])]))
        : 'make-again',
    OPTIONS,
  );
  let tab = await openTab();
  const live = () => tab.transfers.list.get().filter(({ transfer }) => !isOver(transfer.phase));
  const filesOf = (id) => [...asked.values()].filter((it) => it.id === id);
  const resume = (upload, share = 1) => {
    const needed = upload.waiting[0].from;
    const chosen = filesOf(upload.id).filter(
      ({ from }) => from === needed || random.chance(share) || from.startsWith(`${needed}/`),
    );
    // A folder is chosen whole.
    const isNested = chosen[0].from.includes('/');
    tab.uploads.resume(
      upload,
      (isNested ? filesOf(upload.id) : chosen).map(({ file }) => file),
    );
  };
  const isThere = async ({ path }) => {
    await tab.vault.refresh();
    return (await tab.vault.find(path)) !== undefined;
  };

  const steps = {
    async add() {
      const folder = random.pick(folders);
      if (!(await isThere(folder))) return;
      const above = random.pick(['', '', 'sub/']);
      const added = ['a', 'b', 'c', 'd'].slice(random.between(0, 3)).map((name) => {
        const lastModified = 1e12 + asked.size;
        const bytes = random.fill(new Uint8Array(random.pick([10, 3000, 12_000])));
        const file = new File([bytes], name, { lastModified });
        Object.assign(file, { webkitRelativePath: above && above + name });
        return asked
          .set(lastModified, { file, bytes, folder, from: above + name })
          .get(lastModified);
      });
      tab.uploads.start(
        added.map(({ file }) => file),
        folder.path,
      );
      for (const it of added) it.id = tab.views()[0].uploadId;
      // The browser warns of leaving until the record is in storage.
      await sleep(1);
    },
    pause: () => random.pick(live())?.transfer.setPaused(random.chance(0.5)),
    async cancel() {
      const { transfer } = random.pick(live()) ?? {};
      if (!transfer) return;
      transfer.cancel();
      while (!isOver(transfer.phase)) await sleep(10);
      if (transfer.phase !== 'cancelled') return;
      for (const it of filesOf(transfer.view.get().uploadId)) it.isCancelled = true;
    },
    async reload() {
      await tab.close();
      tab = await openTab();
    },
    async resume() {
      const upload = random.pick((await tab.unfinished()).own);
      if (upload) resume(upload, 0.7);
    },
    async rename() {
      const folder = random.pick(folders);
      if (!(await isThere(folder))) return;
      const name = `${folder.path[0]}${log.length}`;
      await tab.vault.rename({ path: folder.path, type: 'folder' }, name);
      folder.path = name;
    },
    async trash() {
      const folder = random.pick(folders);
      if (await isThere(folder)) await tab.vault.trash.add([{ path: folder.path, type: 'folder' }]);
      else
        await tab.vault.makeFolder(folder.path).catch((error) => expect(error.code).toBe('exists'));
    },
    loseProvider() {
      world.down = new Set(world.down.size > 0 ? [] : [random.pick(['a', 'b', 'c'])]);
    },
  };

  /** By time: every version in the vault, with the trash. */
  const storedVersions = async () => {
    const { vault } = tab;
    await vault.refresh();
    const stored = new Map();
    const trashed = (await vault.trash.list()).map(({ entry }) => entry);
    for (const top of [{ path: '' }, ...trashed]) {
      for await (const entry of vault.walk(top)) {
        for (const version of entry.type === 'file' ? [entry, ...entry.earlier] : []) {
          expect(stored.has(version.modified), `${entry.path} is a second copy`).toBe(false);
          stored.set(version.modified, version);
          const { folder } = asked.get(version.modified);
          if (top.path === '') expect(entry.path.split('/')[0], 'its folder').toBe(folder.path);
        }
      }
    }
    return stored;
  };

  const check = async () => {
    isFrozen = true;
    await sleep(300);
    const stored = await storedVersions();
    const { own, others } = await tab.unfinished();
    expect(others).toEqual([]);
    const records = await UploadRecord.load(tab.vault.deviceValues);
    for (const id of new Set([...asked.values()].map((it) => it.id))) {
      const files = filesOf(id);
      const missing = files
        .filter(({ file }) => !stored.has(file.lastModified))
        .map((it) => it.from);
      const shown = own.find((it) => it.id === id)?.waiting.map(({ from }) => from) ?? [];
      const view = tab.views().find(({ uploadId }) => uploadId === id);
      expect(view?.error?.name ?? 'AbortError', String(view?.error?.stack)).toBe('AbortError');
      if (view && !isOver(view.phase)) {
        const record = records.find(({ head }) => head.id === id);
        expect(record.waiting.map(({ from }) => from)).toEqual(expect.arrayContaining(missing));
        expect(view.storedFiles).toBeLessThanOrEqual(files.length - missing.length);
      } else {
        expect(shown).toEqual(files[0].isCancelled ? [] : missing);
        if (view?.phase === 'done') expect(view.missing).toBe(missing.length);
      }
    }
    isFrozen = false;
    return stored;
  };

  try {
    for (let i = 0; i < STEPS; i++) {
      const name = random.pick([...Object.keys(steps), 'add', 'add', 'resume', 'rename']);
      log.push(name);
      await steps[name]();
      await sleep(random.pick([0, 0, 100, 300, 900]));
      await check();
    }
    world.down.clear();
    tab.transfers.resumeAll();
    await tab.untilIdle();
    for (const upload of (await tab.unfinished()).own) resume(upload);
    await tab.untilIdle();
    const stored = await check();
    for (const [time, { bytes, isCancelled }] of asked) {
      if (!isCancelled || stored.has(time))
        expect(await collect(tab.vault.read(stored.get(time)))).toEqual(Buffer.from(bytes));
    }
    await sleep(10_000);
    expect(await tab.unfinished()).toEqual({ own: [], others: [] });
    expect(await tab.vault.pendingUploads()).toEqual([]);
  } catch (error) {
    isFrozen = false;
    throw Object.assign(error, { message: `After ${log.join(', ')}: ${error.message}` });
  }
});
