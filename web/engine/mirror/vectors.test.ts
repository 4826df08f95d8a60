import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { restored } from '../../testing/mirrors.ts';
import { readMirrorIndependently } from '../../testing/vectors/independent-mirror.ts';
import vector from '../../testing/vectors/mirror.json' with { type: 'json' };
import { keyringOf } from './keys.ts';

const [inner, outer] = [vector.inner, vector.outer].map((hex) => Buffer.from(hex, 'hex'));

test.each(vector.files)('$name: the engine and an independent reader agree', async (file) => {
  const stored = Buffer.from(file.blocks.map((index) => vector.blocks[index]).join(''), 'hex');
  const plain = await restored(stored, await keyringOf([{ inner, outer }]));
  expect(plain.length).toBe(file.size);
  expect(createHash('sha256').update(plain).digest('hex')).toBe(file.sha256);
  expect(readMirrorIndependently(stored, inner, outer).equals(plain)).toBe(true);
});
