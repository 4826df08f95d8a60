import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { packHeadBytes } from '../../web/engine/format/pack.ts';
import type { Provider } from '../../web/engine/providers/provider.ts';
import { type Bytes, KIB, randomBytes } from '../../web/engine/util/bytes.ts';
import { range } from '../../web/engine/util/lists.ts';
import { digest } from '../../web/testing/rig.ts';
import { measureSpace } from '../node/space.ts';
import { packOf, type TestObject } from './objects.ts';
import { WHOLE } from './shared-node.ts';

// Packs that a node deduplicates.

export const ALICE_AND_BOB = { alice: { tenant: 'alice' }, bob: { tenant: 'bob' } };

export function randomSpans(count: number, length = 16 * KIB): Bytes[] {
  return range(0, count).map(() => randomBytes(length));
}

export function spanPack(spans: Bytes[]): Promise<TestObject> {
  return packOf(64, spans);
}

export function blockPack(spans: Bytes[]): Promise<TestObject> {
  return packOf(96, spans, 4096 - packHeadBytes(0, spans.length));
}

export async function putSpans({ provider }: { provider: Provider }, spans: Bytes[]) {
  const pack = await spanPack(spans);
  await provider.put(pack.name, pack.bytes);
  return pack;
}

export async function expectWhole(
  { provider }: { provider: Provider },
  objects: Iterable<TestObject>,
): Promise<void> {
  for (const { name, bytes } of objects) {
    expect(digest(await provider.get(name, WHOLE))).toBe(digest(bytes));
  }
}

export async function physicalBytes(data: string): Promise<number> {
  return (await measureSpace(data)).physicalBytes;
}

export async function containerPaths(data: string): Promise<string[]> {
  const folder = join(data, 'shared', 'containers');
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  return entries.filter((it) => it.isFile()).map((it) => join(it.parentPath, it.name));
}
