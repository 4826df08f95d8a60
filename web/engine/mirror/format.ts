import { newerFormat, StrewError } from '../errors.ts';
import { SHARED_BLOCK_BYTES } from '../format/index.ts';
import { blocksOf, KEY_BYTES, SEAL_BYTES } from '../schemes/index.ts';
import { at, type Bytes, equalBytes, utf8 } from '../util/index.ts';

// A mirror is a row of segments: a metadata block, then the data blocks whose keys it holds.
// See docs/format.md.

export const BLOCK_BYTES = SHARED_BLOCK_BYTES;
export const HEADER_BYTES = 32;
export const MIRROR_ID_BYTES = 16;
export const KEY_ID_BYTES = 8;
export const MARK_BYTES = 16;
export const DEFAULT_RESERVED_SLOTS = 8;
export const MAX_RESERVED_SLOTS = 60;
/** In a slot that is unused, or whose block is lost. */
export const NO_KEY: Bytes = new Uint8Array(KEY_BYTES);

const MAGIC = utf8('STRM');
const VERSION = 1;
const KEY_SLOTS = 124;
const STATES = ['settled', 'updating', 'resizing'] as const;
const IN_HEADER = { version: 4, reserved: 5, outerId: 8, id: 16 };
const IN_BODY = { size: 4, nextSize: 12, time: 20, innerId: 28, mark: 36, flags: 52, slots: 68 };
const BODY_BYTES = BLOCK_BYTES - HEADER_BYTES - SEAL_BYTES;
/** The range of a `Date`. */
const MAX_TIME = 8.64e15;

/** The start of each metadata block, which is not encrypted. */
export interface Header {
  /** R: how many blocks of a segment one commit can change. */
  reservedSlots: number;
  outerId: Bytes;
  id: Bytes;
}

/** What the first metadata block says of the whole file. */
export interface Summary {
  state: (typeof STATES)[number];
  size: number;
  /** While resizing: the size once the block at the edge is new. */
  nextSize: number;
  modified: number;
  innerId: Bytes;
  /** When settled, the digest of all keys. While resizing, the start of that block's new key. */
  mark: Bytes;
}

export interface KeyTable {
  /** One for each data block that a segment has room for. */
  keys: Bytes[];
  /** By slot, the keys that the blocks of a commit in progress had before it. */
  oldKeys: Map<number, Bytes>;
}

/** Where everything lies in a mirror. */
export class Geometry {
  readonly reservedSlots: number;
  /** Data blocks in a full segment. */
  readonly segmentBlocks: number;

  constructor(reservedSlots: number) {
    this.reservedSlots = reservedSlots;
    this.segmentBlocks = KEY_SLOTS - reservedSlots;
  }

  segmentCount(size: number): number {
    return Math.max(1, Math.ceil(size / (this.segmentBlocks * BLOCK_BYTES)));
  }

  /** How many data blocks a segment has in a file of `size` bytes. */
  blocksIn(segment: number, size: number): number {
    const left = Math.ceil(size / BLOCK_BYTES) - segment * this.segmentBlocks;
    return Math.max(0, Math.min(this.segmentBlocks, left));
  }

  storedBytes(size: number): number {
    return (this.segmentCount(size) + Math.ceil(size / BLOCK_BYTES)) * BLOCK_BYTES;
  }

  metadataOffset(segment: number): number {
    return segment * (1 + this.segmentBlocks) * BLOCK_BYTES;
  }

  dataOffset(segment: number, slot: number): number {
    return this.metadataOffset(segment) + (1 + slot) * BLOCK_BYTES;
  }

  /** Where a block's content lies in the plain file. */
  plainOffset(segment: number, slot = 0): number {
    return (segment * this.segmentBlocks + slot) * BLOCK_BYTES;
  }

  /** The block that the shorter of two sizes ends inside, if it does. */
  edgeBetween(size: number, nextSize: number): { segment: number; slot: number } | undefined {
    const shorter = Math.min(size, nextSize);
    if (size === nextSize || shorter % BLOCK_BYTES === 0) return undefined;
    const block = Math.floor(shorter / BLOCK_BYTES);
    return { segment: Math.floor(block / this.segmentBlocks), slot: block % this.segmentBlocks };
  }

  emptyTable(): KeyTable {
    return { keys: Array<Bytes>(this.segmentBlocks).fill(NO_KEY), oldKeys: new Map() };
  }
}

export function encodeHeader({ reservedSlots, outerId, id }: Header): Bytes {
  const bytes = new Uint8Array(HEADER_BYTES);
  bytes.set([...MAGIC, VERSION, reservedSlots]);
  bytes.set(outerId, IN_HEADER.outerId);
  bytes.set(id, IN_HEADER.id);
  return bytes;
}

/** Undefined for a block that does not start as a metadata block does. */
export function decodeHeader(block: Bytes): Header | undefined {
  if (block.length < HEADER_BYTES || !equalBytes(block.subarray(0, MAGIC.length), MAGIC)) return;
  const version = at(block, IN_HEADER.version);
  if (version > VERSION) throw newerFormat('The mirror', version);
  const reservedSlots = at(block, IN_HEADER.reserved);
  if (version !== VERSION || !isReservedSlots(reservedSlots)) return;
  return {
    reservedSlots,
    outerId: block.slice(IN_HEADER.outerId, IN_HEADER.id),
    id: block.slice(IN_HEADER.id, HEADER_BYTES),
  };
}

export function isReservedSlots(count: number): boolean {
  return Number.isInteger(count) && count >= 1 && count <= MAX_RESERVED_SLOTS;
}

export function storableTime(time: number): number {
  return Math.max(-MAX_TIME, Math.min(MAX_TIME, Math.trunc(time) || 0));
}

export function encodeBody({ keys, oldKeys }: KeyTable, summary?: Summary): Bytes {
  const body = new Uint8Array(BODY_BYTES);
  const view = new DataView(body.buffer);
  if (summary) {
    view.setUint8(0, STATES.indexOf(summary.state));
    view.setBigInt64(IN_BODY.size, BigInt(summary.size));
    view.setBigInt64(IN_BODY.nextSize, BigInt(summary.nextSize));
    view.setBigInt64(IN_BODY.time, BigInt(summary.modified));
    body.set(summary.innerId, IN_BODY.innerId);
    body.set(summary.mark, IN_BODY.mark);
  }
  const changing = [...oldKeys].sort(([a], [b]) => a - b);
  for (const [slot] of changing) {
    const byte = IN_BODY.flags + (slot >> 3);
    view.setUint8(byte, view.getUint8(byte) | flagOf(slot));
  }
  for (const [slot, key] of [...keys, ...changing.map(([, oldKey]) => oldKey)].entries()) {
    body.set(key, IN_BODY.slots + slot * KEY_BYTES);
  }
  return body;
}

export function decodeTable(body: Bytes, { segmentBlocks }: Geometry): KeyTable {
  const keys = blocksOf(body.subarray(IN_BODY.slots), KEY_BYTES);
  const reserved = keys.splice(segmentBlocks);
  const changing = [...keys.keys()].filter(
    (slot) => at(body, IN_BODY.flags + (slot >> 3)) & flagOf(slot),
  );
  if (changing.length > reserved.length) throw damaged('it has more old keys than slots for them');
  return { keys, oldKeys: new Map(changing.map((slot, i) => [slot, at(reserved, i)])) };
}

export function decodeSummary(body: Bytes): Summary {
  const view = new DataView(body.buffer, body.byteOffset, body.length);
  const sizeAt = (offset: number): number => {
    const size = Number(view.getBigUint64(offset));
    if (!Number.isSafeInteger(2 * size)) throw damaged(`it claims ${size} bytes`);
    return size;
  };
  const state = STATES[view.getUint8(0)];
  if (!state) throw damaged('its state is unknown');
  return {
    state,
    size: sizeAt(IN_BODY.size),
    nextSize: sizeAt(IN_BODY.nextSize),
    modified: storableTime(Number(view.getBigInt64(IN_BODY.time))),
    innerId: body.slice(IN_BODY.innerId, IN_BODY.mark),
    mark: body.slice(IN_BODY.mark, IN_BODY.flags),
  };
}

export function damaged(reason: string): StrewError {
  return new StrewError('damaged', `The mirror is damaged: ${reason}.`);
}

/** For `catch`: turns damage into `undefined`, and throws the rest. */
export function ignoringDamage(error: unknown): undefined {
  if (!(error instanceof StrewError && error.code === 'damaged')) throw error;
}

function flagOf(slot: number): number {
  return 0x80 >> (slot & 7);
}
