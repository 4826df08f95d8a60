import * as fs from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../testing/scratch.ts';
import { scanFile } from './scan.ts';

const PART = 20_000;
const TEXT = 'a line of the log..\n'.repeat(3000);

/** Lists a file that was last written long ago. `read` takes one third of it. */
async function listed() {
  const path = join(await scratchFolder(), 'log');
  await fs.writeFile(path, TEXT);
  await fs.utimes(path, 1e9, 1e9);
  const { sources, notes } = await scanFile(path, 'log');
  const read = async (part: number) => {
    const target = Buffer.alloc(PART);
    await sources[0].read(part * PART, target);
    return target.toString();
  };
  return { path, notes, read };
}

async function overwrite(path: string, offset: number, text: string): Promise<void> {
  const file = await fs.open(path, 'r+');
  await file.write(text, offset);
  await file.close();
}

test.each([
  ['grows', (path) => fs.appendFile(path, 'more\n'), 1],
  ['gets another mode', (path) => fs.chmod(path, 0o600), 0],
])('a file that %s is read as it was listed, in any order and twice', async (_, change, told) => {
  const { path, notes, read } = await listed();
  for (const part of [1, 2, 0, 1]) {
    await change(path);
    expect(await read(part)).toBe(TEXT.slice(part * PART, (part + 1) * PART));
  }
  expect(notes).toEqual(Array(told).fill(expect.stringContaining('"log" grew')));
});

test.each([
  ['is rewritten longer', (path) => fs.writeFile(path, `${TEXT.toUpperCase()}more\n`)],
  ['is cut short', (path) => fs.truncate(path, 3 * PART - 1)],
  ['is edited', (path) => overwrite(path, PART / 2, 'edit')],
  [
    'is rewritten, and gets its time back',
    (path) => fs.writeFile(path, TEXT.toUpperCase()).then(() => fs.utimes(path, 1e9, 1e9)),
  ],
  [
    'is replaced',
    (path) => fs.writeFile(`${path}~`, `${TEXT}more\n`).then(() => fs.rename(`${path}~`, path)),
  ],
])('one that %s meanwhile is refused', async (_, change) => {
  const { path, notes, read } = await listed();
  await read(0);
  await change(path);
  await expect(read(1).then(() => read(2))).rejects.toThrow('it changed while it was being read');
  expect(notes).toEqual([]);
});

test('so is a database that grows and changes in the middle', async () => {
  const { path, read } = await listed();
  await fs.appendFile(path, 'more');
  await read(0);
  await read(1);
  await overwrite(path, PART / 2, 'edit');
  await expect(read(2)).rejects.toThrow('it changed');
});

test('and a file that was rewritten longer before any of it was read', async () => {
  const { path, read } = await listed();
  await fs.writeFile(path, `new ${TEXT}`);
  await expect(read(0)).rejects.toThrow('it changed');
});
