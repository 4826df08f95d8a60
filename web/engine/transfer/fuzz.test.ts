import { expect, test, vi } from 'vitest';
import { testCore } from '../../testing/core.ts';
import { FUZZ_CONFIG, fuzz, orRefuse } from '../../testing/fuzz.ts';
import { seededBytes } from '../../testing/rig.ts';
import { decodeChunkList, encodeChunkList } from './chunked-stripe.ts';
import { expandFrames } from './frames.ts';

vi.setConfig(FUZZ_CONFIG);

// Framing that a record states falsely is in ../catalog/fuzz.test.ts.
test('a zstd frame', async () => {
  const zstd = await (await testCore()).zstd();
  const plain = Buffer.from(`${Buffer.from(seededBytes(200)).toString('hex')}, `.repeat(9));
  const room = new Uint8Array(plain.length);
  const sound = room.slice(0, zstd.compress(plain, room, 3));
  const expand = (frame) => {
    const target = new Uint8Array(plain.length);
    const framing = { size: plain.length, frameSize: plain.length, frames: [frame.length] };
    expandFrames(zstd, framing, frame, 0, target);
    return target;
  };
  await fuzz('frame', 300, (mutator) =>
    expand(mutator.bytes(sound, mutator.pick([12, sound.length]))),
  );
  expect(Buffer.compare(expand(sound), plain)).toBe(0);
});

test('a list of chunks', async () => {
  const chunks = [5, 70_000, 1].map((length) => ({ length, fingerprint: seededBytes(16, length) }));
  const sound = encodeChunkList(chunks);
  await fuzz('chunks', 150, (mutator) => {
    const bytes = mutator.bytes(sound);
    const found = decodeChunkList(bytes);
    expect(encodeChunkList(found)).toEqual(bytes.slice(0, bytes.length - (bytes.length % 20)));
    orRefuse(found[0]);
  });
});
