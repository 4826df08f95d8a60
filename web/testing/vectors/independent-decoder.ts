// Each construction a second time, from its description: Node's ciphers, the reference field and
// matrices that Jerasure itself printed. It uses no code of the schemes, the format or the core.

import { deepStrictEqual } from 'node:assert';
import { createDecipheriv, createHash, createHmac, type DecipherGCM } from 'node:crypto';
import type { EncodedStripe } from '../../engine/schemes/packs.ts';
import type { SchemeId } from '../../engine/schemes/registry.ts';
import { at, range } from '../../engine/util/lists.ts';
import jerasure from '../kernel/jerasure-vectors.json' with { type: 'json' };
import {
  combine,
  interpolationRow,
  powerRows,
  type Rows,
  solve,
  unitRow,
} from '../linear-algebra.ts';
import type { Vector } from './vector.ts';

interface Chunk extends EncodedStripe {
  number: number;
  /** Its own bytes, less any padding. */
  chunkBytes: number;
  /** The stripe's id, the scheme's number and the layout. */
  associatedData: Buffer;
  /** Solves `generator × inputs = pieces`, or the same for the extra bytes or the metadata spans. */
  inputs(generator: Rows, of?: 'piece' | 'extra' | 'metadata'): Uint8Array[];
}

const SCHEMES: Record<SchemeId, { code: number; decode(chunk: Chunk): Uint8Array[] }> = {
  'aes-rs': { code: 1, decode: (chunk) => open(chunk, 'aes-256-gcm', hex(chunk.key)) },
  'chacha-rs': { code: 2, decode: (chunk) => open(chunk, 'chacha20-poly1305', hex(chunk.key)) },
  ssms: { code: 3, decode: (chunk) => open(chunk, 'aes-256-gcm', sharedKey(chunk)) },
  'aont-rs': { code: 4, decode: (chunk) => [openWithCanary(chunk)] },
  shamir: { code: 5, decode: lowCoefficients },
  'secure-raid': { code: 6, decode: unmask },
  'caont-rs': { code: 64, decode: (chunk) => [openConvergent(chunk)] },
  lamassu: { code: 96, decode: openBlocks },
  rs: { code: 128, decode: dataPieces },
  ida: { code: 129, decode: lowCoefficients },
};

/** The last chunk, from the n − r packs at `indexes`. Throws unless all padding is zeros. */
export function decodeIndependently(vector: Vector, indexes: readonly number[]): string {
  const { stripe } = vector;
  const { code, decode } = SCHEMES[stripe.scheme];
  const layout = Buffer.of(code, stripe.k, stripe.r, stripe.z);
  const number = (stripe.chunks?.length ?? Math.ceil(stripe.length / (stripe.k * 65_536))) - 1;
  const length = stripe.chunks?.at(-1) ?? stripe.length - number * stripe.k * 65_536;
  const spans = number + (stripe.scheme === 'lamassu' ? 2 : 1);
  const packs = indexes.map((index) => parsePack(vector, index, layout, spans));
  const padded = Buffer.concat(
    decode({
      ...stripe,
      number,
      chunkBytes: length,
      associatedData: Buffer.concat([hex(stripe.id), layout]),
      inputs: (generator, of = 'piece') =>
        solve(
          indexes.map((index) => at(generator, index)),
          packs.map((pack) => pack[of]),
        ),
    }),
  );
  deepStrictEqual(padded.subarray(length), Buffer.alloc(padded.length - length));
  return padded.toString('hex', 0, length);
}

function parsePack({ stripe, packs }: Vector, index: number, layout: Buffer, spans: number) {
  const head = hex(at(packs, index).head);
  const piece = hex(at(packs, index).lastSpan);
  deepStrictEqual(sha256(head), hex(at(stripe.packs, index).hash));
  const start = Buffer.concat([Buffer.from('STRP\x01'), layout, Buffer.of(index)]);
  deepStrictEqual(head.subarray(0, 10), start);
  deepStrictEqual(head.readUInt32BE(12), spans);
  deepStrictEqual(head.subarray(16, 32), hex(stripe.id));
  const table = 32 + head.readUInt16BE(10);
  const lastEntry = table + 36 * (spans - 1);
  deepStrictEqual(head.readUInt32BE(lastEntry), piece.length);
  deepStrictEqual(head.subarray(lastEntry + 4), sha256(piece));
  const metadata = hex(at(packs, index).metadataSpan);
  if (stripe.scheme === 'lamassu') {
    deepStrictEqual(head.length % 4096, 0);
    deepStrictEqual(head.subarray(32, table), Buffer.alloc(table - 32));
    deepStrictEqual(head.readUInt32BE(table), metadata.length);
    deepStrictEqual(head.subarray(table + 4, table + 36), sha256(metadata));
  }
  return { piece, metadata, extra: head.subarray(32, table) };
}

function dataPieces({ k, r, inputs }: Chunk, of?: 'metadata'): Uint8Array[] {
  const printed = jerasure.cases.filter((layout) => layout.k === k && layout.r === r);
  return inputs([...range(0, k).map((i) => unitRow(k, i)), ...at(printed, 0).matrix], of);
}

function open(chunk: Chunk, algorithm: string, key: Uint8Array): Uint8Array[] {
  return dataPieces(chunk).map((record, i) => {
    const nonce = Buffer.alloc(12);
    nonce.writeUInt32BE(chunk.number * chunk.k + i, 8);
    const cipher = createDecipheriv(algorithm, key, nonce) as DecipherGCM;
    cipher.setAAD(chunk.associatedData).setAuthTag(record.subarray(-16));
    return Buffer.concat([cipher.update(record.subarray(0, -16)), cipher.final()]);
  });
}

function sharedKey({ k, r, inputs }: Chunk): Uint8Array {
  return at(inputs(powerRows(k + r, k), 'extra'), 0);
}

function openPackage(chunk: Chunk): { key: Buffer; plain: Buffer } {
  const whole = Buffer.concat(dataPieces(chunk));
  const ciphertext = whole.subarray(0, -32);
  const key = Buffer.from(combine([1, 1], [whole.subarray(-32), sha256(ciphertext)]));
  const plain = createDecipheriv('aes-256-ctr', key, Buffer.alloc(16)).update(ciphertext);
  return { key, plain };
}

function openConvergent(chunk: Chunk): Buffer {
  const { key, plain } = openPackage(chunk);
  const mac = createHmac('sha256', hex(chunk.zoneKey)).update(plain.subarray(0, chunk.chunkBytes));
  deepStrictEqual(mac.digest(), key, 'The fingerprint is wrong.');
  return plain;
}

function openBlocks(chunk: Chunk): Buffer[] {
  const joined = (spans: Uint8Array[]): Buffer[] =>
    range(0, at(spans, 0).length / 4096).map((i) =>
      Buffer.concat(spans.map((span) => span.subarray(4096 * i, 4096 * (i + 1)))),
    );
  const keys = joined(dataPieces(chunk, 'metadata')).flatMap((block, position) => {
    const body = openMetadata(hex(chunk.key), hex(chunk.id), chunk.associatedData, position, block);
    return range(0, 128 * chunk.k - 1).map((i) => body.subarray(32 * i, 32 * (i + 1)));
  });
  return joined(dataPieces(chunk)).map((block, i) =>
    openBlock(hex(chunk.zoneKey), at(keys, 16 * chunk.number + i), block),
  );
}

export function openMetadata(
  outerKey: Buffer,
  id: Buffer,
  header: Buffer,
  position: number,
  sealed: Buffer,
): Buffer {
  const key = createHmac('sha256', outerKey).update('strew metadata').update(id).digest();
  const place = Buffer.alloc(8);
  place.writeBigUInt64BE(BigInt(position));
  const cipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(0, 12));
  cipher.setAAD(Buffer.concat([header, place])).setAuthTag(sealed.subarray(-16));
  return Buffer.concat([cipher.update(sealed.subarray(12, -16)), cipher.final()]);
}

export function openBlock(innerKey: Buffer, key: Buffer, block: Buffer): Buffer {
  const plain = createDecipheriv('aes-256-ctr', key, Buffer.alloc(16)).update(block);
  const mac = createHmac('sha256', innerKey).update(plain).digest();
  deepStrictEqual(mac, key, 'The fingerprint is wrong.');
  return plain;
}

function openWithCanary(chunk: Chunk): Buffer {
  const { plain } = openPackage(chunk);
  deepStrictEqual(plain.subarray(-16).toString(), 'strew aont-rs v1');
  return plain.subarray(0, -16);
}

function lowCoefficients({ k, r, z, inputs }: Chunk): Uint8Array[] {
  return inputs(powerRows(k + r + z, k + z)).slice(0, k);
}

function unmask({ k, r, z, inputs }: Chunk): Uint8Array[] {
  const stored = inputs(range(1, k + r + z + 1).map((point) => interpolationRow(k + z, point)));
  return stored.slice(z).map((masked, i) => {
    const mask = combine(interpolationRow(z, z + i + 1), stored);
    return Uint8Array.from(combine([1, 1], [masked, mask]));
  });
}

function hex(text = ''): Buffer {
  return Buffer.from(text, 'hex');
}

function sha256(bytes: Uint8Array): Buffer {
  return createHash('sha256').update(bytes).digest();
}
