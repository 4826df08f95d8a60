import { StrewError } from '../errors.ts';
import { SHARED_BLOCK_BYTES, STRIPE_ID_BYTES } from '../format/index.ts';
import { at, type Bytes, chunksOf, concatBytes, getOrAdd, range } from '../util/index.ts';
import { reedSolomonCode } from './parts/codes.ts';
import { systematicRoles } from './parts/encrypt-then-code.ts';
import {
  blocksOf,
  DataBlocks,
  KEY_BYTES,
  MetadataBlocks,
  NONCE_BYTES,
  SEAL_BYTES,
} from './parts/lamassu-blocks.ts';
import type { LinearCode, Pieces } from './parts/linear-code.ts';
import type { ChunkCodec, ChunkRange, Layout, Scheme, StripeSecrets } from './scheme.ts';

// A block of k × 4 KiB gives each provider 4 KiB, so a span is the pieces of 16 blocks end to end.
// Chunk 0 holds no data. Its blocks are the metadata blocks, with the keys of all the others.

const CHUNK_BLOCKS = 16;

export const lamassu: Scheme<'lamassu'> = {
  id: 'lamassu',
  code: 96,
  title: 'Deduplicating blocks (Lamassu)',
  summary: 'Encrypts equal blocks alike, so that storage which deduplicates keeps them only once.',
  family: 'encryption',
  leastK: 1,
  keyHolder: 'catalog',
  deduplication: 'blocks',
  blocks: {
    blockBytes,
    metadataPieceBytes: (layout, stripeBytes) =>
      Math.ceil(blockCount(layout, stripeBytes) / keysInBlock(layout)) * SHARED_BLOCK_BYTES,
  },

  describe: (layout) => ({
    roles: systematicRoles(layout, 'encrypted'),
    readers: 'Only someone who unlocks the vault.',
    safeFrom: layout.k + layout.r,
    smallReadPieces: layout.k,
  }),
  pieceBytes: (layout, chunkBytes) => blockCount(layout, chunkBytes) * SHARED_BLOCK_BYTES,
  piecesFor: () => undefined,
  dispersal: reedSolomonCode,
  work: (layout, chunkBytes) =>
    (['hmac-sha-256', 'aes-ctr'] as const).map((primitive) => ({
      primitive,
      calls: blockCount(layout, chunkBytes),
      callBytes: blockBytes(layout),
    })),

  async codec(core, layout, { key, zoneKey, associatedData }) {
    const data = await DataBlocks.under(zoneKey);
    const metadata = await MetadataBlocks.under(key, associatedData.subarray(0, STRIPE_ID_BYTES));
    const code = reedSolomonCode(core, layout);
    return new LamassuCodec({ layout, code, data, metadata, associatedData });
  },
};

function blockBytes({ k }: Layout): number {
  return k * SHARED_BLOCK_BYTES;
}

function blockCount(layout: Layout, bytes: number): number {
  return Math.ceil(bytes / blockBytes(layout));
}

function keysInBlock(layout: Layout): number {
  return Math.floor((blockBytes(layout) - SEAL_BYTES) / KEY_BYTES);
}

interface Parts extends Pick<StripeSecrets, 'associatedData'> {
  layout: Layout;
  code: LinearCode;
  data: DataBlocks;
  metadata: MetadataBlocks;
}

class LamassuCodec implements ChunkCodec {
  readonly #parts: Parts;
  /** When encoding: the keys of the data blocks so far. */
  readonly #keys: Bytes[] = [];
  /** When decoding: the pieces of chunk 0, and the keys of those of its blocks that were needed. */
  #metadataPieces: Pieces = [];
  readonly #opened = new Map<number, Promise<Bytes[]>>();
  #scratch = new Uint8Array(0);

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async encode(chunk: number, plain: Bytes, pieces: Bytes[]): Promise<void> {
    const blocks = await (chunk === 0 ? this.#sealKeys() : this.#encrypt(plain));
    for (const [position, block] of blocks.entries()) {
      for (const [index, piece] of blocksOf(block, SHARED_BLOCK_BYTES).entries()) {
        at(pieces, index).set(piece, position * SHARED_BLOCK_BYTES);
      }
    }
    this.#parts.code.encode(pieces, pieces);
  }

  async decode(chunk: number, { from, to }: ChunkRange, pieces: Pieces, target: Bytes) {
    if (chunk === 0) {
      this.#metadataPieces = pieces;
      return;
    }
    const { layout, data } = this.#parts;
    const first = Math.floor(from / blockBytes(layout));
    const count = blockCount(layout, to) - first;
    const bytes = this.#joinBlocks(pieces, first, this.#scratchFor(count));
    const opening = blocksOf(bytes, blockBytes(layout)).map(async (block, i) => {
      const key = await this.#keyOf((chunk - 1) * CHUNK_BLOCKS + first + i);
      return data.open(key, block, block);
    });
    if ((await Promise.all(opening)).includes(false)) {
      throw new StrewError('damaged', `Chunk ${chunk} does not decrypt: its fingerprint is wrong.`);
    }
    const start = from - first * blockBytes(layout);
    target.set(bytes.subarray(start, start + target.length));
  }

  async #encrypt(plain: Bytes): Promise<Bytes[]> {
    const { layout, data } = this.#parts;
    const bytes = this.#scratchFor(blockCount(layout, plain.length));
    bytes.set(plain);
    const blocks = blocksOf(bytes.fill(0, plain.length), blockBytes(layout));
    const keys = await Promise.all(blocks.map(data.keyOf));
    await Promise.all(blocks.map((block, i) => data.encrypt(at(keys, i), block, block)));
    this.#keys.push(...keys);
    return blocks;
  }

  #sealKeys(): Promise<Bytes[]> {
    const { layout, metadata, associatedData } = this.#parts;
    const sealing = [...chunksOf(this.#keys, keysInBlock(layout))].map((keys, position) => {
      const body = new Uint8Array(blockBytes(layout) - SEAL_BYTES);
      body.set(concatBytes(...keys));
      // The key is this stripe's alone, and a stripe is never written again.
      const nonce = new Uint8Array(NONCE_BYTES);
      new DataView(nonce.buffer).setUint32(NONCE_BYTES - 4, position);
      return metadata.seal(associatedData, position, body, nonce);
    });
    return Promise.all(sealing);
  }

  async #keyOf(block: number): Promise<Bytes> {
    const { layout, metadata, associatedData } = this.#parts;
    const position = Math.floor(block / keysInBlock(layout));
    const keys = await getOrAdd(this.#opened, position, async () => {
      const room = new Uint8Array(blockBytes(layout));
      const sealed = this.#joinBlocks(this.#metadataPieces, position, room);
      const body = await metadata.open(associatedData, position, sealed);
      if (body) return blocksOf(body, KEY_BYTES);
      const message = `Metadata block ${position} does not decrypt: its tag is wrong.`;
      throw new StrewError('damaged', message);
    });
    return at(keys, block % keysInBlock(layout));
  }

  /** Fills `target` with a chunk's blocks from `first` on, still encrypted. */
  #joinBlocks(pieces: Pieces, first: number, target: Bytes): Bytes {
    const { layout, code } = this.#parts;
    const start = first * SHARED_BLOCK_BYTES;
    const wanted = pieces.map((piece) => piece?.subarray(start, start + target.length / layout.k));
    for (const [index, span] of code.recover(wanted, range(0, layout.k)).entries()) {
      for (const [i, piece] of blocksOf(span, SHARED_BLOCK_BYTES).entries()) {
        target.set(piece, (i * layout.k + index) * SHARED_BLOCK_BYTES);
      }
    }
    return target;
  }

  #scratchFor(blocks: number): Bytes {
    const length = blocks * blockBytes(this.#parts.layout);
    if (this.#scratch.length < length) this.#scratch = new Uint8Array(length);
    return this.#scratch.subarray(0, length);
  }
}
