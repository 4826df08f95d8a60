import type * as v from 'valibot';
import { messageOf, newerFormat, StrewError } from '../errors.ts';
import { checkFields, parseJson } from '../format/index.ts';
import { seal, unseal, type VaultKeys } from '../membership/index.ts';
import { type Bytes, concatBytes, deflate, fromHex, inflate, MIB, utf8 } from '../util/index.ts';
import type { CatalogRecord } from './changes.ts';
import { recordSchema } from './schemas.ts';

const MAGIC = utf8('STRR');
const RECORD_VERSION = 1;
const CHANGES_TYPE = 1;
const HEADER_BYTES = MAGIC.length + 2;
const MAX_JSON_BYTES = 64 * MIB;

/** Readers would ignore the whole record for one bad field, while its writer took it as stored. */
export function checkRecord(record: CatalogRecord): void {
  try {
    checkFields(recordSchema, record);
  } catch (error) {
    throw new StrewError('invalid', `This change cannot be recorded: ${messageOf(error)}.`);
  }
}

export async function sealRecord(keys: VaultKeys, record: CatalogRecord): Promise<Bytes> {
  const header = concatBytes(MAGIC, Uint8Array.of(RECORD_VERSION, CHANGES_TYPE));
  // Every provider keeps a copy, so for small files this is most of the overhead.
  const packed = await packJson(record);
  return concatBytes(header, await seal(keys.record, associatedData(keys, header), packed));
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
  if (version > RECORD_VERSION) throw newerFormat('A catalog record', version);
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

function associatedData(keys: VaultKeys, header: Bytes): Bytes {
  return concatBytes(header, fromHex(keys.id));
}
