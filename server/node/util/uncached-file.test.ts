import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KIB, MIB } from '../../../web/engine/util/bytes.ts';
import { randomPack } from '../../testing/objects.ts';
import { scratchFolder } from '../../testing/scratch.ts';
import { slicesOf } from '../objects/object-store.ts';
import { FolderStore } from '../storage/folder-store.ts';
import { fileBuffers } from './spare-buffers.ts';
import { UncachedFile } from './uncached-file.ts';

test('any range of a large pack comes back, whatever blocks it cuts', async () => {
  const store = new FolderStore(await scratchFolder());
  const { name, bytes } = await randomPack([MIB, MIB + 1, 700 * KIB]);
  await store.put(name, [bytes.subarray(0, 1001), bytes.subarray(1001)]);
  const place = fc.oneof(fc.nat(bytes.length), fc.constantFrom(0, 4 * KIB, MIB, bytes.length));
  const property = fc.asyncProperty(place, place, async (offset, length) => {
    const slices = await store.read(name, { offset, length }, async (reader) => {
      const copies = [];
      for await (const slice of slicesOf(reader)) copies.push(Buffer.from(slice));
      return copies;
    });
    expect(Buffer.concat(slices).equals(bytes.subarray(offset, offset + length))).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('it says how much it moved, and leaves the rest to the caller', async () => {
  const path = join(await scratchFolder(), 'pack');
  const batch = fileBuffers.take().fill(7);
  const missing = new UncachedFile(path, 'writing');
  expect(await missing.write(batch, 0)).toBe(0);
  await missing.close();

  await writeFile(path, '');
  const file = new UncachedFile(path, 'writing');
  const whole = await file.write(batch, 0);
  const crooked = await file.write(batch.subarray(1, 1000), whole);
  await file.close();
  expect(whole).toBe(process.platform === 'linux' ? MIB : 0);
  expect((await readFile(path)).equals(Buffer.alloc(whole + crooked, 7))).toBe(true);
});
