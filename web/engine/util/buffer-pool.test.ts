import { expect, test } from 'vitest';
import { BufferPool } from './buffer-pool.ts';
import { MIB } from './bytes.ts';

test('idle buffers are reused, and freed when one of another size needs their room', () => {
  const pool = new BufferPool(8 * MIB, () => MIB);
  const [older, newer] = [pool.take(MIB), pool.take(MIB)];
  pool.give(older);
  pool.give(newer);
  expect(pool.take(4 * MIB)).toHaveLength(4 * MIB);
  expect(older).toHaveLength(0);
  expect(pool.take(MIB).buffer === newer.buffer).toBe(true);
});
