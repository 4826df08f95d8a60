import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hashOf, type ObjectName } from '../../../web/engine/format/names.ts';
import { packHeadBytes } from '../../../web/engine/format/pack.ts';
import { concatBytes } from '../../../web/engine/util/bytes.ts';
import { randomPack, withFlippedBit } from '../../testing/objects.ts';
import { startCheck } from './object-check.ts';

function check(name: ObjectName, bytes: Uint8Array, chunkBytes = bytes.length): void {
  const running = startCheck(name);
  for (let at = 0; at < bytes.length; at += chunkBytes) {
    running.update(bytes.subarray(at, at + chunkBytes));
  }
  running.finish();
}

test('accepts exactly the pack, however it is cut into chunks', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.nat(100), { maxLength: 5 }),
    fc.nat(40),
    fc.integer({ min: 1, max: 800 }),
    fc.nat(),
    async (spanLengths, extraBytes, chunkBytes, seed) => {
      const { name, bytes } = await randomPack(spanLengths, extraBytes);
      check(name, bytes, chunkBytes);
      const at = seed % bytes.length;
      for (const wrong of [
        withFlippedBit(bytes, at),
        bytes.subarray(0, at),
        concatBytes(bytes, new Uint8Array(1)),
      ]) {
        expect(() => check(name, wrong, chunkBytes)).toThrow('do not match their name');
      }
    },
  );
  await fc.assert(property, { numRuns: 500 });
});

test('refuses a wrong head before any span arrives', async () => {
  const [pack, other] = [await randomPack([100]), await randomPack([100])];
  const head = other.bytes.subarray(0, packHeadBytes(0, 1));
  expect(() => startCheck(pack.name).update(head)).toThrow("the pack's head has another hash");
});

test('refuses a rightly named head that claims more than a pack may hold', async () => {
  const head = (await randomPack([1])).bytes.slice(0, packHeadBytes(0, 1));
  new DataView(head.buffer).setUint32(packHeadBytes(0, 0), 2 ** 31);
  const name: ObjectName = `packs/${await hashOf(head)}`;
  expect(() => startCheck(name).update(head)).toThrow('not a valid pack');
});

test('tells a newer pack from a damaged one', async () => {
  const { name, bytes } = await randomPack([1]);
  expect(() => check(name, bytes.with(4, 2))).toThrow('a newer Strew is needed');
});
