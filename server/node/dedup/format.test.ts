import { createHash } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { at, range } from '../../../web/engine/util/lists.ts';
import { Mutator } from '../../../web/testing/mutator.ts';
import { FolderProvider } from '../../platform/folder-provider.ts';
import { objectPath } from '../../testing/objects.ts';
import { sharedNode } from '../../testing/shared-node.ts';
import { containerPaths, putSpans, randomSpans } from '../../testing/shared-packs.ts';
import { runMaintenance } from './maintenance-requests.ts';

// Spelled out from docs/format.md, apart from the node's code, so that it pins the format.

const sha256 = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');
const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString('hex');

function fileOf(magic: string, id: string, table: string, rest: string, version = '01'): Buffer {
  const length = (table.length / 2).toString(16).padStart(8, '0');
  const covered = `${hex(Buffer.from(magic))}${version}000000${length}${table}`;
  return Buffer.from(covered + sha256(Buffer.from(covered + id, 'hex')) + rest, 'hex');
}

/** A pack of spans b, c, b, in a compacted container that also held a. */
async function specimen() {
  const { user, data, node } = await sharedNode({ user: {} });
  const [a, b, c] = [5, 16, 3].flatMap((length) => randomSpans(1, length));
  const first = await putSpans(user, [a, b, c]);
  const { name, bytes } = await putSpans(user, [b, c, b]);
  await user.provider.delete(first.name);
  await node.close();
  await runMaintenance(data, 'reclaim');
  const containerPath = at(await containerPaths(data), 0);
  const id = basename(containerPath);
  const container = {
    path: containerPath,
    magic: 'STRC',
    id,
    table: '000100000010000200000003',
    rest: sha256(b) + sha256(c) + hex(b) + hex(c),
  };
  const list = {
    path: `${objectPath(data, name)}.list`,
    magic: 'STRL',
    id: name.slice(-64),
    table: `0000008c${id}0001000200000013${id}0001000100000010`,
    rest: hex(bytes.subarray(0, 0x8c)),
  };
  return { provider: new FolderProvider(data), data, name, files: [container, list] };
}

test('containers and lists are as documented, and a newer one is refused and kept', async () => {
  const { provider, data, name, files } = await specimen();
  for (const { path, magic, id, table, rest } of files) {
    const sound = fileOf(magic, id, table, rest);
    expect(hex(await readFile(path))).toBe(hex(sound));
    await writeFile(path, fileOf(magic, id, table, rest, '02'));
    await expect(provider.check(name)).rejects.toMatchObject({ refusal: 'newer-format' });
    await expect(runMaintenance(data, 'reclaim')).rejects.toThrow('a newer Strew is needed');
    await writeFile(path, Buffer.from(sound).fill(2, 4, 5));
    expect(await provider.check(name)).toBe(false);
    await writeFile(path, sound);
    expect(await provider.check(name)).toBe(true);
  }
});

test('any bytes in a container or a list, even under a sound checksum, give a verdict', async () => {
  const { provider, name, files } = await specimen();
  const verdicts = new Set();
  for (const { path, magic, id, table, rest } of files) {
    const sound = fileOf(magic, id, table, rest);
    for (const seed of range(0, 60 * Number(process.env.STREW_FUZZ ?? 1))) {
      const mutator = new Mutator(`${magic} ${seed}`);
      const otherTable = () => hex(mutator.bytes(Buffer.from(table, 'hex')));
      await writeFile(
        path,
        seed % 2 ? mutator.bytes(sound) : fileOf(magic, id, otherTable(), rest),
      );
      verdicts.add(await provider.check(name));
    }
    await writeFile(path, sound);
  }
  expect([...verdicts].sort()).toEqual([false, true]);
});
