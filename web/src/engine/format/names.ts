import { type Bytes, MIB, sha256, toHex } from '../util/bytes.ts';

export const OBJECT_KINDS = ['packs', 'records', 'roots'] as const;
export type ObjectKind = (typeof OBJECT_KINDS)[number];

/**
 * Names one byte string for ever. A pack's hash covers its head, which in turn covers the rest;
 * the hash of a record or a root covers all of it.
 */
export type ObjectName = `${ObjectKind}/${string}`;

/** No valid object of a kind is larger, so readers and nodes refuse anything past these. */
export const MAX_OBJECT_BYTES: Record<ObjectKind, number> = {
  packs: 48 * MIB,
  records: 16 * MIB,
  roots: MIB / 16,
};

export const OBJECT_NAME_PATTERN = new RegExp(`^(${OBJECT_KINDS.join('|')})/[0-9a-f]{64}$`);

export function isObjectName(text: string): text is ObjectName {
  return OBJECT_NAME_PATTERN.test(text);
}

export function splitName(name: ObjectName): { kind: ObjectKind; hash: string } {
  const [kind, hash] = name.split('/') as [ObjectKind, string];
  return { kind, hash };
}

export async function hashOf(bytes: Bytes): Promise<string> {
  return toHex(await sha256(bytes));
}
