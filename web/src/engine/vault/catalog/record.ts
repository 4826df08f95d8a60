import * as v from 'valibot';
import { newerFormat, StrewError } from '../../errors.ts';
import { checkFields, hex, integer, PROVIDER_ID_BYTES, parseJson } from '../../format/fields.ts';
import { STRIPE_ID_BYTES } from '../../format/pack.ts';
import { MAX_PIECES } from '../../schemes/layouts.ts';
import { type Coding, SCHEMES } from '../../schemes/registry.ts';
import { pieceCount } from '../../schemes/scheme.ts';
import { STRIPE_KEY_BYTES, StripeShape } from '../../schemes/stripe-shape.ts';
import type { Extent, Stripe } from '../../transfer/stripe.ts';
import { type Bytes, concatBytes, fromHex, MIB, utf8 } from '../../util/bytes.ts';
import { sum } from '../../util/lists.ts';
import { seal, unseal, type VaultKeys } from '../keys.ts';
import { whyInvalid } from '../paths.ts';

const MAGIC = utf8('STRR');
const RECORD_VERSION = 1;
const CHANGES_TYPE = 1;
const HEADER_BYTES = MAGIC.length + 2;
const MAX_JSON_BYTES = 64 * MIB;
/** The range of a JavaScript date. */
const MAX_TIME = 8.64e15;

export type EntryType = 'file' | 'folder';

export interface FileVersion {
  size: number;
  /** Milliseconds since 1970. */
  modified: number;
  extents: Extent[];
}

/** Removes the versions that its writer had seen, so that one written meanwhile survives. */
export interface Removal {
  path: string;
  type: EntryType;
  /** The records that added those versions. */
  records: string[];
}

export interface Changes {
  /** A stripe may be stated again, when more providers have come to hold its packs. */
  stripes: Stripe[];
  files: (FileVersion & { path: string })[];
  folders: string[];
  removals: Removal[];
  /** The vault's default from now on. */
  coding?: Coding | undefined;
}

export interface CatalogRecord extends Changes {
  /** The newest records that its writer had seen. */
  parents: string[];
  /** One more than the deepest record seen. It orders versions, with no clock. */
  depth: number;
  /** The writer's clock, only for display. */
  time: number;
}

export function noChanges(): Changes {
  return { stripes: [], files: [], folders: [], removals: [] };
}

const hash = hex(32);
const time = integer(-MAX_TIME, MAX_TIME);
const providerIds = v.pipe(v.array(hex(PROVIDER_ID_BYTES)), v.maxLength(MAX_PIECES));
const path = v.pipe(
  v.string(),
  v.check((text) => whyInvalid(text) === undefined),
);
const codingFields = {
  scheme: v.picklist(SCHEMES.map(({ id }) => id)),
  k: integer(1, MAX_PIECES),
  r: integer(0, MAX_PIECES),
  z: integer(0, MAX_PIECES),
};

const stripeSchema = v.pipe(
  v.object({
    id: hex(STRIPE_ID_BYTES),
    ...codingFields,
    length: integer(1),
    key: v.optional(hex(STRIPE_KEY_BYTES)),
    packs: v.pipe(
      v.array(v.object({ hash, holders: providerIds, tried: providerIds })),
      v.maxLength(MAX_PIECES),
    ),
  }),
  v.check(
    (stripe) =>
      stripe.packs.length === pieceCount(stripe) &&
      stripe.length <= StripeShape.full(stripe).length,
  ),
);

const fileSchema = v.pipe(
  v.object({
    path,
    size: integer(0),
    modified: time,
    extents: v.array(
      v.object({ stripe: hex(STRIPE_ID_BYTES), offset: integer(0), length: integer(1) }),
    ),
  }),
  v.check(({ size, extents }) => size === sum(extents.map(({ length }) => length))),
);

const recordSchema: v.GenericSchema<unknown, CatalogRecord> = v.object({
  parents: v.array(hash),
  depth: integer(1),
  time,
  stripes: v.array(stripeSchema),
  files: v.array(fileSchema),
  folders: v.array(path),
  removals: v.array(
    v.object({ path, type: v.picklist(['file', 'folder']), records: v.array(hash) }),
  ),
  coding: v.optional(v.object(codingFields)),
});

export function clampTime(milliseconds: number): number {
  return Math.max(-MAX_TIME, Math.min(MAX_TIME, Math.round(milliseconds) || 0));
}

export async function sealRecord(keys: VaultKeys, record: CatalogRecord): Promise<Bytes> {
  const header = concatBytes(MAGIC, Uint8Array.of(RECORD_VERSION, CHANGES_TYPE));
  // Every provider keeps a copy, so for small files this is most of the overhead.
  const packed = await pipe(utf8(JSON.stringify(record)), new CompressionStream('deflate'));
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
  const json = await pipe(packed, new DecompressionStream('deflate')).catch(() => {
    throw new StrewError('damaged', 'it does not inflate');
  });
  return checkFields(recordSchema, parseJson(json));
}

function associatedData(keys: VaultKeys, header: Bytes): Bytes {
  return concatBytes(header, fromHex(keys.id));
}

async function pipe(bytes: Bytes, stream: CompressionStream | DecompressionStream): Promise<Bytes> {
  const reader = new Blob([bytes]).stream().pipeThrough(stream).getReader();
  const parts: Uint8Array[] = [];
  let length = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    length += next.value.length;
    if (length > MAX_JSON_BYTES) {
      await reader.cancel();
      throw new RangeError(`A catalog record holds at most ${MAX_JSON_BYTES} bytes.`);
    }
    parts.push(next.value);
  }
  return concatBytes(...parts);
}
