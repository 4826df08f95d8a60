import { Readable } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { digest, seededBytes } from '../../../web/testing/rig.ts';
import { scratchFolder } from '../../testing/scratch.ts';
import { Spool } from './spool.ts';

test('any range of a spool reads back, however the input was cut', async () => {
  const bytes = seededBytes(200_000);
  const spool = await Spool.open(await scratchFolder());
  onTestFinished(() => spool.close());
  const parts = [bytes.subarray(0, 7), bytes.subarray(7, 70_001), bytes.subarray(70_001)];
  await spool.take(Readable.from(parts), new AbortController().signal, () => {});
  for (const [offset, length] of [
    [0, 200_000],
    [15, 2],
    [4099, 140_000],
    [199_999, 1],
  ]) {
    const target = new Uint8Array(length);
    await spool.sourceAt('x').read(offset, target);
    expect(digest(target)).toBe(digest(bytes.subarray(offset, offset + length)));
  }
});
