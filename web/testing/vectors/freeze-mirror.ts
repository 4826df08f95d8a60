// Writes mirror.json unless it is there: npx tsx <this file>, then npm run format.
// Equal blocks are listed once, and a file is the positions of its blocks in that list.

import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { blocksOf } from '../../engine/schemes/parts/lamassu-blocks.ts';
import { toHex } from '../../engine/util/bytes.ts';
import { BLOCK, keyring, keysOf, MemoryStore, mirrorOf, restored, updated } from '../mirrors.ts';

const { inner, outer } = keysOf('frozen', 'frozen');
const keys = await keyring({ inner, outer });
const before = Buffer.alloc(65.5 * BLOCK, 'old ');
const after = Buffer.alloc(66.25 * BLOCK, 'old ').fill('new ', 63 * BLOCK);
const stored = await mirrorOf(before, keys, 60);
const { steps } = (await updated(stored, after, keys)).store;
const writing = (block: number) =>
  steps.findIndex(
    (step) => typeof step === 'object' && 'offset' in step && step.offset === block * BLOCK,
  );

const cuts = {
  'two settled segments': 0,
  'cut between the data blocks of one commit': writing(64) + 1,
  'cut while growing, before the block at the edge': writing(67),
  'cut while growing, after the block at the edge': writing(67) + 1,
};
const blocks: string[] = [];
const files = [];
for (const [name, end] of Object.entries(cuts)) {
  const { bytes } = new MemoryStore(stored, steps.slice(0, end));
  const hexes = blocksOf(new Uint8Array(bytes), BLOCK).map(toHex);
  blocks.push(...new Set(hexes.filter((hex) => !blocks.includes(hex))));
  const plain = await restored(bytes, keys);
  const sha256 = createHash('sha256').update(plain).digest('hex');
  files.push({ name, size: plain.length, sha256, blocks: hexes.map((it) => blocks.indexOf(it)) });
}
const vector = { inner: toHex(inner), outer: toHex(outer), files, blocks };
writeFileSync(new URL('mirror.json', import.meta.url), JSON.stringify(vector), { flag: 'wx' });
