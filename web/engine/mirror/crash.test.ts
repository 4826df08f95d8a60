import { describe, expect, test } from 'vitest';
import {
  BLOCK,
  keyring,
  keysOf,
  MemoryStore,
  mirrorOf,
  restored,
  type Step,
  updated,
} from '../../testing/mirrors.ts';
import { seededBytes } from '../../testing/rig.ts';
import { range } from '../util/lists.ts';
import { recoverMirror, rekeyMirror } from './maintenance.ts';
import { MirrorFile } from './mirror-file.ts';
import { checkMirror } from './read.ts';

const OLD_KEYS = keysOf('a', 'old');
const NEW_KEYS = keysOf('a', 'new');
const keys = await keyring(OLD_KEYS);

/**
 * The steps that may have reached the disk when the power fails after each step. All before the
 * last sync have. Of the rest: all, as when only the process dies; the last alone; all but the first.
 */
function* cutsOf(steps: Step[]): Generator<Step[]> {
  for (let end = 0; end <= steps.length; end++) {
    if (steps[end - 1] === 'sync') continue;
    const durable = steps.slice(0, steps.slice(0, end).lastIndexOf('sync') + 1);
    const pending = steps.slice(durable.length, end);
    yield [...durable, ...pending];
    if (pending.length > 1) yield [...durable, ...pending.slice(-1)];
    if (pending.length > 2) yield [...durable, ...pending.slice(1)];
  }
}

/** With their lengths: a last block is as long as it was in the version that it is from. */
function strayBlocks(mixed: Buffer, versions: Uint8Array[]): number[] {
  expect(versions.map(({ length }) => length)).toContain(mixed.length);
  const blockOf = (bytes: Uint8Array, i: number) => bytes.subarray(i * BLOCK, (i + 1) * BLOCK);
  return range(0, Math.ceil(mixed.length / BLOCK)).filter((i) =>
    versions.every((version) => Buffer.compare(blockOf(version, i), blockOf(mixed, i)) !== 0),
  );
}

function edited(plain: Uint8Array, length: number, blocks: number[], seed = 'edit'): Uint8Array {
  const bytes = seededBytes(length, seed);
  bytes.set(plain.subarray(0, length));
  for (const block of blocks) bytes[block * BLOCK] ^= seed.length;
  return bytes;
}

async function isSettled(stored: Uint8Array): Promise<boolean> {
  return (await MirrorFile.open(new MemoryStore(stored), keys)).summary.state === 'settled';
}

// With R = 60 a segment has 64 data blocks, the fewest.
describe.each([
  { name: 'one block a commit', R: 1, from: 4, to: 4, changed: [0, 1, 3] },
  { name: 'several commits in a segment', R: 2, from: 7.5, to: 7.5, changed: [0, 1, 2, 5, 7] },
  { name: 'two segments', R: 60, from: 66, to: 66, changed: [1, 63, 64] },
  { name: 'growth from nothing', R: 8, from: 0, to: 2.5, changed: [] },
  { name: 'growth within the last block', R: 8, from: 1.25, to: 1.75, changed: [1] },
  { name: 'growth into a new segment', R: 60, from: 62.5, to: 65.25, changed: [3, 62] },
  { name: 'truncation that drops a segment', R: 60, from: 65, to: 2.5, changed: [0, 2] },
  { name: 'truncation in a later segment', R: 60, from: 66, to: 64.5, changed: [64] },
  { name: 'truncation to nothing', R: 8, from: 3, to: 0, changed: [] },
])('an update with $name', ({ R, from, to, changed }) => {
  test('leaves each block wholly old or wholly new, wherever it is cut', async () => {
    const before = seededBytes(from * BLOCK);
    const after = edited(before, to * BLOCK, changed);
    const stored = await mirrorOf(before, keys, R);
    const { store } = await updated(stored, after, keys);
    expect(store.steps.at(-1)).toBe('sync');
    const outcomes = new Set<string>();
    for (const cut of cutsOf(store.steps)) {
      const crashed = new MemoryStore(stored, cut);
      const mixed = await restored(crashed.bytes, keys);
      expect(strayBlocks(mixed, [before, after])).toEqual([]);
      const outcome = mixed.equals(before) ? 'old' : mixed.equals(after) ? 'new' : 'mixed';
      outcomes.add(outcome);
      if (outcome === 'mixed') expect(await isSettled(crashed.bytes)).toBe(false);

      const finished = (await updated(crashed.bytes, after, keys)).store.bytes;
      expect((await restored(finished, keys)).equals(after)).toBe(true);
      expect([finished.length, await isSettled(finished)]).toEqual([store.bytes.length, true]);

      const file = await MirrorFile.open(crashed, keys);
      await recoverMirror(file);
      expect((await restored(crashed.bytes, keys)).equals(mixed)).toBe(true);
      expect(crashed.bytes.length).toBe(file.geometry.storedBytes(mixed.length));
      expect(await recoverMirror(await MirrorFile.open(crashed, keys))).toBe(0);
    }
    expect([...outcomes].sort()).toEqual([...(changed.length > 1 ? ['mixed'] : []), 'new', 'old']);
  });
});

test('a killed update, then another that loses power, still leaves only whole blocks', async () => {
  const first = seededBytes(2.5 * BLOCK);
  const second = edited(first, 3.25 * BLOCK, [0, 2]);
  const third = edited(first, 2.25 * BLOCK, [0, 2], 'another edit');
  const stored = await mirrorOf(first, keys, 1);
  const { steps } = (await updated(stored, second, keys)).store;
  for (const end of range(1, steps.length).filter((it) => steps[it - 1] !== 'sync')) {
    // What the killed one wrote is seen by the next, but is not on the disk until that one syncs.
    const killed = steps.slice(0, end);
    const next = (await updated(new MemoryStore(stored, killed).bytes, third, keys)).store.steps;
    for (const cut of cutsOf([...killed, ...next])) {
      const mixed = await restored(new MemoryStore(stored, cut).bytes, keys);
      expect(strayBlocks(mixed, [first, second, third])).toEqual([]);
    }
  }
});

test('a change of outer key writes only metadata, and survives being cut anywhere', async () => {
  const plain = seededBytes(130 * BLOCK);
  const stored = await mirrorOf(plain, keys, 60);
  const [both, newAlone] = [await keyring(NEW_KEYS, OLD_KEYS), await keyring(NEW_KEYS)];
  const store = new MemoryStore(stored);
  await rekeyMirror(await MirrorFile.open(store, both));
  expect(store.steps.map((it) => it.offset ?? it)).toEqual([130 * BLOCK, 65 * BLOCK, 0, 'sync']);
  await expect(restored(store.bytes, keys)).rejects.toThrow('under another outer key');

  const halfway = new MemoryStore(stored, store.steps.slice(0, 1)).bytes;
  await expect(updated(halfway, seededBytes(9), keys)).rejects.toThrow('was cut short');
  for (const cut of cutsOf(store.steps)) {
    const crashed = new MemoryStore(stored, cut);
    expect((await restored(crashed.bytes, both)).equals(plain)).toBe(true);
    await rekeyMirror(await MirrorFile.open(crashed, both));
    expect(await checkMirror(await MirrorFile.open(crashed, newAlone), 'full')).toEqual([]);
  }
});

test('a change of outer key keeps what a crashed update left', async () => {
  const before = seededBytes(2.5 * BLOCK);
  const stored = await mirrorOf(before, keys, 1);
  const { steps } = (await updated(stored, edited(before, 4 * BLOCK, [0, 2]), keys)).store;
  const [both, newAlone] = [await keyring(NEW_KEYS, OLD_KEYS), await keyring(NEW_KEYS)];
  for (const cut of cutsOf(steps)) {
    const crashed = new MemoryStore(stored, cut);
    const mixed = await restored(crashed.bytes, keys);
    await rekeyMirror(await MirrorFile.open(crashed, both));
    expect((await restored(crashed.bytes, newAlone)).equals(mixed)).toBe(true);
  }
});
