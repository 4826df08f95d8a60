import { newerFormat, StrewError } from '../errors.ts';
import { type Bytes, equalBytes, fromHex, toHex, utf8 } from '../util/index.ts';
import { MAX_OBJECT_BYTES } from './names.ts';

// A pack is its head (header, extra bytes, table of spans), then the spans. See docs/format.md.

const MAGIC = utf8('STRP');
const PACK_VERSION = 1;
const SPAN_ENTRY_BYTES = 36;
const AT = { version: 4, scheme: 5, k: 6, r: 7, z: 8, index: 9, extra: 10, spans: 12, stripe: 16 };

export const PACK_HEADER_BYTES = 32;
export const STRIPE_ID_BYTES = 16;
export const MAX_SPANS = 65_536;

export interface ByteRange {
  offset: number;
  length: number;
}

export interface Span {
  length: number;
  sha256: Bytes;
}

export interface PackHead {
  schemeCode: number;
  k: number;
  r: number;
  z: number;
  /** Which piece of each chunk this pack holds, from 0. */
  index: number;
  stripeId: string;
  /** Belongs to the scheme; `ssms` keeps a key share here. */
  extra: Bytes;
  spans: Span[];
}

/** The blocks in which packs with `blocks` sharing are aligned and matched. */
export const SHARED_BLOCK_BYTES = 4096;

/** What storage may keep once for several packs: whole spans, aligned blocks of them, or nothing. */
export type Sharing = 'spans' | 'blocks' | 'none';

/** Storage knows no schemes, so the range that a scheme's code lies in says how its packs repeat. */
export function sharingOf(schemeCode: number): Sharing {
  if (schemeCode >= 64 && schemeCode < 96) return 'spans';
  if (schemeCode >= 96 && schemeCode < 128) return 'blocks';
  return 'none';
}

/** The scheme's code, from the first `PACK_HEADER_BYTES` of a pack. */
export function schemeCodeOf(header: Uint8Array): number {
  return viewOf(header).getUint8(AT.scheme);
}

export function packHeadBytes(extraBytes: number, spanCount: number): number {
  return PACK_HEADER_BYTES + extraBytes + spanCount * SPAN_ENTRY_BYTES;
}

export function encodePackHead(head: PackHead): Bytes {
  const bytes = new Uint8Array(packHeadBytes(head.extra.length, head.spans.length));
  const view = new DataView(bytes.buffer);
  bytes.set(MAGIC);
  bytes.set([PACK_VERSION, head.schemeCode, head.k, head.r, head.z, head.index], AT.version);
  view.setUint16(AT.extra, head.extra.length);
  view.setUint32(AT.spans, head.spans.length);
  bytes.set(fromHex(head.stripeId), AT.stripe);
  bytes.set(head.extra, PACK_HEADER_BYTES);
  head.spans.forEach((span, i) => {
    const entry = packHeadBytes(head.extra.length, i);
    view.setUint32(entry, span.length);
    bytes.set(span.sha256, entry + 4);
  });
  return bytes;
}

/** The length of the whole head, from its first `PACK_HEADER_BYTES`. */
export function measurePackHead(bytes: Uint8Array): number {
  if (bytes.length < PACK_HEADER_BYTES) throw damaged('it ends inside its header');
  if (!equalBytes(bytes.subarray(0, MAGIC.length), MAGIC)) throw damaged('it has no pack header');
  const view = viewOf(bytes);
  const version = view.getUint8(AT.version);
  if (version > PACK_VERSION) throw newerFormat('The pack', version);
  if (version !== PACK_VERSION) throw damaged(`its version is ${version}`);
  const spanCount = view.getUint32(AT.spans);
  if (spanCount > MAX_SPANS) throw damaged(`it claims ${spanCount} spans, over ${MAX_SPANS}`);
  return packHeadBytes(view.getUint16(AT.extra), spanCount);
}

/** Parses the head at the start of `bytes`. The result's byte fields are views into `bytes`. */
export function decodePackHead(bytes: Bytes): PackHead {
  const headBytes = measurePackHead(bytes);
  if (bytes.length < headBytes) throw damaged('it ends inside its table');
  const view = viewOf(bytes);
  const tableStart = packHeadBytes(view.getUint16(AT.extra), 0);
  const spans: Span[] = [];
  let packBytes = headBytes;
  for (let entry = tableStart; entry < headBytes; entry += SPAN_ENTRY_BYTES) {
    const length = view.getUint32(entry);
    spans.push({ length, sha256: bytes.subarray(entry + 4, entry + SPAN_ENTRY_BYTES) });
    packBytes += length;
  }
  if (packBytes > MAX_OBJECT_BYTES.packs) throw damaged(`it claims ${packBytes} bytes`);
  return {
    schemeCode: view.getUint8(AT.scheme),
    k: view.getUint8(AT.k),
    r: view.getUint8(AT.r),
    z: view.getUint8(AT.z),
    index: view.getUint8(AT.index),
    stripeId: toHex(bytes.subarray(AT.stripe, AT.stripe + STRIPE_ID_BYTES)),
    extra: bytes.subarray(PACK_HEADER_BYTES, tableStart),
    spans,
  };
}

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

function damaged(reason: string): StrewError {
  return new StrewError('damaged', `The pack is damaged: ${reason}.`);
}
