import type { Move } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { blockBytesOf, type Coding, formatLayout } from '../schemes/index.ts';
import {
  ChunkRoom,
  type FilledStripe,
  type ListedChunk,
  withChunkList,
} from '../transfer/index.ts';
import { type Bytes, getOrAdd, roundUp } from '../util/index.ts';

/** Bounds the record of one new stripe. */
const MOST_SOURCES = 1024;

/** Bytes of an old stripe. With a fingerprint they are one chunk, and otherwise may be cut at any block. */
export interface Piece {
  from: string;
  offset: number;
  bytes: Bytes;
  fingerprint?: Bytes | undefined;
}

/** The data of a new stripe, and where it came from. */
export interface Filled {
  data: FilledStripe;
  moves: Omit<Move, 'to'>[];
  bytes: number;
}

interface FillSettings {
  coding: Coding;
  /** Caps the data of files in a stripe. */
  stripeBytes: number;
  /** Room for the data and the list of its chunks. */
  takeBuffer(): Bytes;
}

/** Lays pieces out as stripes. Those of one old stripe must come in ascending order. */
export async function* fillStripes(
  pieces: AsyncIterable<Piece>,
  settings: FillSettings,
): AsyncGenerator<Filled> {
  let filling: Filling | undefined;
  for await (const piece of pieces) {
    for (let rest = piece; rest.bytes.length > 0; ) {
      const isNew = !filling;
      filling ??= new Filling(settings);
      const taken = filling.take(rest);
      if (taken === rest.bytes.length) break;
      if (isNew && taken === 0) {
        const layout = formatLayout(settings.coding);
        throw new StrewError('invalid', `With ${layout}, a stripe cannot hold such large chunks.`);
      }
      yield filling.finish();
      filling = undefined;
      rest = { ...rest, offset: rest.offset + taken, bytes: rest.bytes.subarray(taken) };
    }
  }
  if (filling) yield filling.finish();
}

class Filling {
  readonly #settings: FillSettings;
  readonly #buffer: Bytes;
  readonly #room: ChunkRoom;
  readonly #chunks: ListedChunk[] = [];
  readonly #ranges = new Map<string, Move['ranges']>();
  #end = 0;
  #bytes = 0;

  constructor(settings: FillSettings) {
    this.#settings = settings;
    this.#buffer = settings.takeBuffer();
    this.#room = new ChunkRoom(settings.coding, settings.stripeBytes);
  }

  /** Gives how many bytes it took from the start of the piece. */
  take({ from, offset, bytes, fingerprint }: Piece): number {
    const { coding, stripeBytes } = this.#settings;
    if (this.#ranges.size === MOST_SOURCES && !this.#ranges.has(from)) return 0;
    if (fingerprint && !this.#room.hasRoomFor(bytes.length)) return 0;
    const start = roundUp(this.#end, blockBytesOf(coding));
    const length = Math.min(bytes.length, stripeBytes - start);
    if (length === 0) return 0;
    if (fingerprint) this.#chunks.push({ offset: this.#room.add(length), length, fingerprint });
    // A pooled buffer still holds other data.
    this.#buffer.fill(0, this.#end, start);
    this.#buffer.set(bytes.subarray(0, length), start);
    this.#end = start + length;
    this.#bytes += length;
    const ranges = getOrAdd(this.#ranges, from, () => []);
    const last = ranges.at(-1);
    if (last && last[0] + last[1] === offset && last[2] + last[1] === start) last[1] += length;
    else ranges.push([offset, length, start]);
    return length;
  }

  finish(): Filled {
    return {
      data: withChunkList(this.#settings.coding, this.#buffer, this.#end, this.#chunks),
      moves: [...this.#ranges].map(([from, ranges]) => ({ from, ranges })),
      bytes: this.#bytes,
    };
  }
}
