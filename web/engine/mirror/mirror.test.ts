import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  BLOCK,
  distinctBlocks,
  keyring,
  keysOf,
  MemoryStore,
  mirrorOf,
  redundantBytes,
  restored,
  updated,
} from '../../testing/mirrors.ts';
import { seededBytes } from '../../testing/rig.ts';
import { fewer } from '../../testing/soak.ts';
import { formatKeyFile, keyringOf, parseKeyFile } from './keys.ts';
import { MirrorFile } from './mirror-file.ts';
import { checkMirror, type MirrorCheckDepth } from './read.ts';

const KEYS = keysOf('team', 'own');
const keys = await keyring(KEYS);
/** With R = 60. */
const SEGMENT = 65 * BLOCK;
const plain = seededBytes(140.5 * BLOCK);
const stored = await mirrorOf(plain, keys, 60);

async function faultsOf(bytes: Uint8Array, depth: MirrorCheckDepth): Promise<string> {
  return (await checkMirror(await MirrorFile.open(new MemoryStore(bytes), keys), depth)).join(' ');
}

function flipped(bytes: Uint8Array, offset: number): Buffer {
  const copy = Buffer.from(bytes);
  copy[offset] ^= 1;
  return copy;
}

test('any run of edits comes back, and each writes exactly the blocks that differ', async () => {
  const edge = fc.tuple(fc.constantFrom(0, 1, 63, 64, 65, 128), fc.integer({ min: -1, max: 1 }));
  const size = edge.map(([blocks, off]) => Math.max(0, blocks * BLOCK + off));
  const edit = fc.record({ size, flips: fc.array(fc.nat(128 * BLOCK), { maxLength: 4 }) });
  const property = fc.asyncProperty(fc.array(edit, { maxLength: 4 }), async (edits) => {
    let content = Buffer.alloc(0);
    let mirror = await mirrorOf(content, keys, 60);
    for (const { size, flips } of edits) {
      const next = Buffer.from(plain.subarray(0, size));
      for (const offset of flips) next[offset] ^= 1;
      const [was, is] = [content, next].map((it) =>
        Buffer.concat([it], Math.ceil(it.length / BLOCK) * BLOCK),
      );
      let differing = 0;
      for (let at = 0; at < is.length; at += BLOCK) {
        if (!is.subarray(at, at + BLOCK).equals(was.subarray(at, at + BLOCK))) differing += 1;
      }
      const { store, written } = await updated(mirror, next, keys);
      [content, mirror] = [next, store.bytes];
      expect(written.data).toBe(differing);
      expect(mirror.length).toBe(is.length + Math.max(1, Math.ceil(size / 64 / BLOCK)) * BLOCK);
      expect((await restored(mirror, keys)).equals(next)).toBe(true);
    }
  });
  await fc.assert(property, { seed: 6, numRuns: fewer(25) });
});

test('an unchanged file takes no write, and none of its data blocks is read', async () => {
  const { store } = await updated(stored, plain, keys);
  expect(store.steps).toEqual([]);
  expect(store.readBytes).toBeLessThan(10 * BLOCK);
});

test('R blocks share a commit, and segments share its syncs', async () => {
  const syncsWith = async (reserved: number, blocks: number[]) => {
    const next = blocks.reduce((bytes, block) => flipped(bytes, block * BLOCK), plain);
    const { store } = await updated(await mirrorOf(plain, keys, reserved), next, keys);
    return store.steps.filter((step) => step === 'sync').length;
  };
  const once = await syncsWith(1, [0]);
  expect(await syncsWith(1, [0, 1, 2, 3])).toBe(once + 3 * 2);
  expect(await syncsWith(4, [0, 1, 2, 3, 130, 131])).toBe(once);
});

test('a truncation leaves no key of the blocks that it drops', async () => {
  const { store } = await updated(stored, plain.subarray(0, 66 * BLOCK), keys);
  const segment = await (await MirrorFile.open(store, keys)).readSegment(1);
  expect(segment.keys.filter((key) => key.some(Boolean))).toHaveLength(2);
});

test('one inner key shares every data block, and another shares none', async () => {
  const own = distinctBlocks(stored);
  const sharedWith = async (other) =>
    [...distinctBlocks(await mirrorOf(plain, other))].filter((hash) => own.has(hash)).length;
  // By WebCrypto, where `stored` is by Node's own calls.
  expect(await sharedWith(await keyringOf([keysOf('team', 'colleague')]))).toBe(141);
  expect(await sharedWith(await keyring(keysOf('strangers', 'own')))).toBe(0);
  expect([...distinctBlocks(plain)].filter((hash) => own.has(hash))).toEqual([]);
});

test.each([0.1, 0.5])(
  'at redundancy %d it deduplicates to within 2 percent of plain data',
  async (it) => {
    const data = redundantBytes(8 * 116, BLOCK, it);
    const ratio = distinctBlocks(await mirrorOf(data, keys)).size / distinctBlocks(data).size;
    expect(ratio).toBeGreaterThan(1);
    expect(ratio).toBeLessThan(1.02);
  },
);

test('the full check finds a bad data block, which the other does not read', async () => {
  const bad = flipped(stored, SEGMENT + 3 * BLOCK + 9);
  expect(await faultsOf(bad, 'full')).toContain(`1 bad data block, from byte ${66 * BLOCK} `);
  await expect(restored(bad, keys)).rejects.toMatchObject({ code: 'damaged' });
  const store = new MemoryStore(bad);
  const file = await MirrorFile.open(store, keys);
  expect(await checkMirror(file, 'metadata')).toEqual([]);
  expect(store.readBytes).toBe(4 * BLOCK);

  const repair = await updated(bad, plain, keys, { repair: true });
  expect(repair.written.data).toBe(1);
  expect(await faultsOf(repair.store.bytes, 'full')).toBe('');
});

const withSegment = (from: Buffer, index = 1): Buffer =>
  Buffer.concat([
    stored.subarray(0, SEGMENT),
    from.subarray(index * SEGMENT, (index + 1) * SEGMENT),
    stored.subarray(2 * SEGMENT),
  ]);
const edit = flipped(plain, 70 * BLOCK);

test.each([
  ['a flipped bit', async () => flipped(stored, SEGMENT + 99), 'metadata block 1 fails'],
  ['one in a key’s id', async () => flipped(stored, SEGMENT + 9), 'metadata block 1 fails'],
  ['a segment from another place', async () => withSegment(stored, 0), 'metadata block 1 fails'],
  [
    'a segment from another file',
    async () => withSegment(await mirrorOf(plain, keys, 60)),
    '1 fails',
  ],
  [
    'a segment from another version',
    async () => withSegment((await updated(stored, edit, keys)).store.bytes),
    'different versions',
  ],
  ['a cut between segments', async () => stored.subarray(0, 2 * SEGMENT), 'bytes too short'],
])('both checks find %s, and a repair repairs it', async (_, damage, fault) => {
  const bad = await damage();
  expect(await faultsOf(bad, 'metadata')).toContain(fault);
  expect(await faultsOf(bad, 'full')).toContain(fault);
  await expect(restored(bad, keys)).rejects.toThrow(fault);
  await expect(updated(bad, plain, keys)).rejects.toThrow(fault);
  const { store } = await updated(bad, plain, keys, { repair: true });
  expect((await restored(store.bytes, keys)).equals(plain)).toBe(true);
});

test('a wrong key, a newer version and a stranger are told apart', async () => {
  const under = async (inner, outer) => restored(stored, await keyring(keysOf(inner, outer)));
  await expect(under('team', 'colleague')).rejects.toThrow('another outer key');
  await expect(under('strangers', 'own')).rejects.toThrow('another inner key');
  const newer = Buffer.from(stored).fill(2, 4, 5);
  await expect(restored(newer, keys)).rejects.toMatchObject({ code: 'newer-format' });
  await expect(restored(plain, keys)).rejects.toThrow('not a mirror');
});

test('a key file reads back, also with a byte-order mark, and a bad one is refused', () => {
  const text = formatKeyFile(KEYS);
  expect(parseKeyFile(`\ufeff${text.replaceAll('\n', '\r\n')}`)).toEqual(KEYS);
  expect(parseKeyFile(formatKeyFile({ inner: KEYS.inner }))).toEqual({ inner: KEYS.inner });
  expect(() => parseKeyFile(text.replace('"version": 1', '"version": 2'))).toThrow('Update Strew');
  expect(() => parseKeyFile(text.replace(/"outer": "./, '"outer": "'))).toThrow('damaged');
  expect(() => parseKeyFile('{"providers": []}')).toThrow('not a key file');
});
