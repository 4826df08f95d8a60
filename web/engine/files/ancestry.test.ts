import { describe, expect, test } from 'vitest';
import { MemoryCache } from '../../../server/platform/memory-cache.ts';
import { contentsOf, startDrive, THREE } from '../../testing/drive.ts';
import { collect } from '../../testing/rig.ts';
import { publicVault } from '../api/public-vault.ts';
import { blobSource } from '../transfer/source.ts';

const local = (text: string, modified: number, path = 'plan') =>
  blobSource(path, new Blob([text]), modified);

/** Whether it became the current version. */
async function put(vault, text: string, modified: number, options = {}): Promise<boolean> {
  const { notCurrent } = await publicVault(vault).upload([local(text, modified)], options);
  return notCurrent.length === 0;
}

async function get(vault): Promise<string> {
  await vault.refresh();
  return String(await collect(publicVault(vault).read('plan')));
}

/** Two devices, which both have "first" as of the time 100. */
async function startTwo() {
  const { world, vault: a, open } = await startDrive();
  const b = await open();
  await put(a, 'first', 100);
  await get(b);
  return { world, a, b, open, stored: async () => (await contentsOf(await open())).plan };
}

/**
 * Runs `meanwhile` as the record with an upload's file, which follows its checkpoint, is on its
 * way.
 */
function beforeFileRecord(world, meanwhile): void {
  const names = new Set<string>();
  let done: Promise<unknown> | undefined;
  world.beforeChange = async (_provider, verb, name) => {
    if (verb !== 'put' || !name.startsWith('records/')) return;
    if ([...names.add(name)][1] !== name) return;
    done ??= Promise.resolve().then(meanwhile);
    await done;
  };
}

describe('an upload', () => {
  test('that leaves a version current records only that version again', async () => {
    const { a, b } = await startTwo();
    await put(b, 'edit', 200);
    expect(await put(a, 'old copy', 100)).toBe(false);
    await put(b, 'last', 300, { onClash: 'new-version' });
    const fields = (await b.get('plan')).earlier.flatMap(Object.keys);
    expect(fields.filter((it) => ['earlier', 'records', 'name'].includes(it))).toEqual([]);
  });

  test.each(['aes-rs', 'caont-rs'])(
    'of an old copy goes behind another device’s edit, unless it insists (%s)',
    async (scheme) => {
      const { a, b, stored } = await startTwo();
      expect(await put(b, 'edit', 50, { scheme })).toBe(true);
      expect(await put(a, 'old', 100, { scheme })).toBe(false);
      expect(await put(a, 'rival', 900, { scheme })).toBe(false);
      expect(await stored()).toBe('edit<rival<old<first');
      // Its version has moved to the top twice, and is still the one that it stored.
      expect(await put(b, 'more', 40, { scheme })).toBe(true);
      expect(await put(a, 'mine', 10, { scheme, onClash: 'new-version' })).toBe(true);
      expect(await stored()).toBe('mine<more<edit<rival<old<first');
    },
  );

  test('replaces what this device last stored or fetched, whatever the times', async () => {
    const { a, b, stored } = await startTwo();
    expect(await put(a, 'second', 50)).toBe(true);
    await get(a);
    expect(await put(a, 'first', 100)).toBe(true);
    await get(b);
    expect(await put(b, 'third', 1)).toBe(true);
    expect(await stored()).toBe('third<first<second<first');
  });

  test('goes by times on a device that knows nothing of the file', async () => {
    const { open, stored } = await startTwo();
    expect(await put(await open(), 'older', 99)).toBe(false);
    expect(await put(await open(), 'first', 98)).toBe(true);
    expect(await put(await open(), 'newer', 101)).toBe(true);
    expect(await stored()).toBe('newer<first<first<older');
  });

  test('tells an edit from the same content stored again, also at one size and time', async () => {
    const { a, b } = await startTwo();
    await put(b, 'first', 100);
    expect(await put(a, 'edit!', 100)).toBe(true);
    expect(await put(b, 'first', 100)).toBe(false);
  });

  test('of an untouched old copy stays behind, though the edit was fetched elsewhere', async () => {
    const { a, b } = await startTwo();
    await put(b, 'edit', 200);
    expect(await get(a)).toBe('edit');
    expect(await put(a, 'first', 100)).toBe(false);
    expect(await put(a, 'merged', 150)).toBe(true);
  });

  test('follows a move, and yields to a version that another device restored', async () => {
    const { a, b } = await startTwo();
    await publicVault(b).move('plan', 'away');
    await publicVault(b).move('away', 'plan');
    expect(await put(a, 'second', 50)).toBe(true);
    await b.refresh();
    const file = await b.get('plan');
    await b.versions.restore(file, file.earlier[0]);
    expect(await put(a, 'third', 300)).toBe(false);
    expect(await put(b, 'fourth', 1)).toBe(true);
  });

  test('replaces only the version that the user agreed to replace', async () => {
    const { a, b } = await startTwo();
    await put(b, 'shown', 200);
    await a.refresh();
    await a.ancestry.allowReplacing([await a.get('plan')]);
    expect(await a.ancestry.isNewerThan(await a.get('plan'), local('first', 100))).toBe(false);
    await put(b, 'later', 300);
    expect(await put(a, 'first', 100)).toBe(false);
  });

  test('takes no account of a remembered version that the providers have lost', async () => {
    const { world, vault } = await startDrive();
    const cache = new MemoryCache();
    await put(vault, 'first', 100);
    const backup = world.copy();
    await put(await world.open(THREE, { cache }), 'lost', 200);
    const memories = await cache.scan('seen');
    const putAfterRollback = async (modified: number) => {
      const kept = new MemoryCache();
      await kept.write(memories);
      return put(await backup.copy().open(THREE, { cache: kept }), 'again', modified);
    };
    expect(memories).not.toEqual([]);
    expect([await putAfterRollback(200), await putAfterRollback(50)]).toEqual([true, false]);
  });

  test('that goes behind does not hide an edit which is stored at the same time', async () => {
    const { world, a, b, stored } = await startTwo();
    await put(b, 'second', 200);
    await a.refresh();
    // It saw neither the checkpoint nor the file, so its record is no deeper than theirs.
    const unaware = world.copy();
    const c = await unaware.open(THREE);
    await publicVault(c).upload([local('', 300)]);
    beforeFileRecord(world, () => {
      for (const { name } of THREE.providers)
        for (const [key, bytes] of unaware.objectsAt(name)) world.objectsAt(name).set(key, bytes);
    });
    expect(await put(a, 'old', 100)).toBe(false);
    expect(await stored()).toBe('<second<old<first');
  });

  test('becomes current if the newer version is removed and freed at the same time', async () => {
    const { world, a, b, stored } = await startTwo();
    await put(b, 'second', 200);
    beforeFileRecord(world, async () => {
      await publicVault(b).remove('plan');
      await b.gc({ now: true });
    });
    expect(await put(a, 'mine', 100)).toBe(true);
    expect(await stored()).toBe('mine');
  });
});

describe('a local file gives way to a stored version', () => {
  const isOutdated = async (vault, text: string, modified: number, nth = 0) => {
    await vault.refresh();
    const file = await vault.get('plan');
    return vault.ancestry.isOutdated(local(text, modified), file, [file, ...file.earlier][nth]);
  };

  test('if it is older, where this device has seen nothing before that version', async () => {
    const { a, open } = await startTwo();
    for (const vault of [a, await open()]) {
      const answers = [99, 100, 101].map((modified) => isOutdated(vault, 'other', modified));
      expect(await Promise.all(answers)).toEqual([true, false, false]);
    }
  });

  test('if it is an unchanged copy of the one before, and never if it was edited since', async () => {
    const { a, b } = await startTwo();
    await put(a, 'slow clock', 50);
    expect(await isOutdated(b, 'first', 100)).toBe(true);
    expect(await isOutdated(b, 'fiRst', 100)).toBe(false);
    await put(a, 'later', 500);
    expect(await isOutdated(b, 'my edit', 200)).toBe(false);
    await put(b, 'my edit', 200);
    expect(await isOutdated(b, 'my edit', 200)).toBe(true);
  });

  test('but not to one that came before it', async () => {
    const { a } = await startTwo();
    await put(a, 'second', 200);
    expect(await isOutdated(a, 'second', 200, 1)).toBe(false);
  });
});
