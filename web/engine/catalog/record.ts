import type * as v from 'valibot';
import { messageOf, newerFormat, StrewError } from '../errors.ts';
import { checkFields, hashOf, parseJson } from '../format/index.ts';
import { seal, unseal, type VaultKeys } from '../membership/index.ts';
import {
  type Bytes,
  concatBytes,
  deflate,
  discard,
  equalBytes,
  fromHex,
  inflate,
  KIB,
  MIB,
  utf8,
} from '../util/index.ts';
import type { CatalogRecord } from './changes.ts';
import { recordSchema } from './schemas.ts';

const MAGIC = utf8('STRR');
export const FORMAT = 2;
const CHANGES_TYPE = 1;
const SEGMENT_TYPE = 2;
export const HEADER_BYTES = MAGIC.length + 2;
const LEAST_DISCARDED_BYTES = 64 * KIB;
const MAX_JSON_BYTES = 64 * MIB;
export const SEGMENT_HEADER = concatBytes(MAGIC, Uint8Array.of(FORMAT, SEGMENT_TYPE));

const WAY_OUT = 'If no device of yours has a newer one, see "strew history" and "strew discard".';

/**
 * A snapshot's record has such a name, and no other new object has. So a new device can fetch
 * those first, and a listing comes to them last.
 */
export function isSnapshotName(hash: string): boolean {
  return hash.startsWith('f');
}

export function isSegment(bytes: Bytes): boolean {
  return equalBytes(bytes.subarray(0, HEADER_BYTES), SEGMENT_HEADER);
}

/** Frees a copy that was read only to be checked. A small one may share its buffer with others. */
export function discardSegment(bytes: Bytes): void {
  if (bytes.length >= LEAST_DISCARDED_BYTES && isSegment(bytes)) discard(bytes);
}

export function formatOf(sealed: Bytes): number {
  return sealed[MAGIC.length] ?? 0;
}

/** Readers would ignore the whole record for one bad field, while its writer took it as stored. */
export function checkRecord(record: CatalogRecord): void {
  try {
    checkFields(recordSchema, record);
  } catch (error) {
    throw new StrewError('invalid', `This change cannot be recorded: ${messageOf(error)}.`);
  }
}

export async function sealRecord(keys: VaultKeys, record: CatalogRecord): Promise<Bytes> {
  const header = concatBytes(MAGIC, Uint8Array.of(FORMAT, CHANGES_TYPE));
  // Every provider keeps a copy, so for small files this is most of the overhead.
  const packed = await packJson(record);
  for (;;) {
    const sealed = concatBytes(
      header,
      await seal(keys.record, associatedData(keys, header), packed),
    );
    if (isSnapshotName(await hashOf(sealed)) === Boolean(record.snapshot)) return sealed;
  }
}

/** A 'damaged' error's message is the cause alone. */
export async function openRecord(keys: VaultKeys, bytes: Bytes): Promise<CatalogRecord> {
  const header = bytes.subarray(0, HEADER_BYTES);
  const packed = await unseal(
    keys.record,
    associatedData(keys, header),
    bytes.subarray(HEADER_BYTES),
  );
  if (!packed) throw new StrewError('damaged', 'it is not sealed by this vault');
  // Believed only now, or any provider could lock the vault by planting a "newer" record.
  const [version = 0, type] = header.subarray(MAGIC.length);
  if (version > FORMAT)
    throw new StrewError(
      'newer-format',
      `${newerFormat('A catalog record', version).message} ${WAY_OUT}`,
    );
  if (type !== CHANGES_TYPE) throw new StrewError('damaged', `its type is ${type}`);
  return unpackJson(recordSchema, packed);
}

export async function packJson(value: unknown): Promise<Bytes> {
  const json = utf8(JSON.stringify(value));
  if (json.length <= MAX_JSON_BYTES) return deflate(json);
  throw new RangeError(`A catalog record holds at most ${MAX_JSON_BYTES} bytes.`);
}

export async function unpackJson<Value>(
  schema: v.GenericSchema<unknown, Value>,
  packed: Bytes,
): Promise<Value> {
  const json = await inflate(packed, MAX_JSON_BYTES).catch(() => {
    throw new StrewError('damaged', 'it does not inflate');
  });
  return checkFields(schema, parseJson(json));
}

export function associatedData(keys: VaultKeys, header: Bytes): Bytes {
  return concatBytes(header, fromHex(keys.id));
}
