import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import {
  hashOf,
  LINK_ID_BYTES,
  linkObjectName,
  type ObjectName,
  splitName,
} from '../../web/engine/format/names.ts';
import { encodePackHead, STRIPE_ID_BYTES } from '../../web/engine/format/pack.ts';
import {
  type Bytes,
  concatBytes,
  randomBytes,
  sha256,
  toHex,
} from '../../web/engine/util/bytes.ts';

export interface TestObject {
  name: ObjectName;
  bytes: Bytes;
}

/** A well-formed pack of random spans. */
export function randomPack(spanLengths: number[], extraBytes = 0): Promise<TestObject> {
  return packOf(1, spanLengths.map(randomBytes), extraBytes);
}

/** A new stripe's pack with these spans. */
export async function packOf(
  schemeCode: number,
  pieces: Bytes[],
  extraBytes = 0,
): Promise<TestObject> {
  const head = encodePackHead({
    schemeCode,
    k: 4,
    r: 2,
    z: 0,
    index: 0,
    stripeId: toHex(randomBytes(STRIPE_ID_BYTES)),
    extra: randomBytes(extraBytes),
    spans: await Promise.all(
      pieces.map(async (piece) => ({ length: piece.length, sha256: await sha256(piece) })),
    ),
  });
  return { name: `packs/${await hashOf(head)}`, bytes: concatBytes(head, ...pieces) };
}

export async function randomLinkPack(spanLengths: number[]): Promise<TestObject> {
  const { name, bytes } = await randomPack(spanLengths);
  return { name: linkObjectName(toHex(randomBytes(LINK_ID_BYTES)), splitName(name).hash), bytes };
}

export async function randomObject(kind: 'records' | 'roots', length: number): Promise<TestObject> {
  const bytes = randomBytes(length);
  return { name: `${kind}/${await hashOf(bytes)}`, bytes };
}

export function withFlippedBit(bytes: Bytes, index: number): Bytes {
  return bytes.map((byte, i) => (i === index ? byte ^ 1 : byte));
}

/** Spelled out apart from the store's code, so that tests pin the layout. */
export function objectPath(folder: string, name: ObjectName): string {
  const { kind, rest } = splitName(name);
  return join(folder, kind, rest.slice(0, 2), rest);
}

/** Writes an object behind the store's back, unchecked. */
export async function plantObject(folder: string, { name, bytes }: TestObject): Promise<void> {
  const path = objectPath(folder, name);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, bytes);
}

/** The names of the files in a store's subfolders: its objects and its drafts. */
export async function storedFiles(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => entry.isFile() && entry.parentPath !== folder)
    .map((entry) => entry.name);
}
