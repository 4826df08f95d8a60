import { StrewError } from '../errors.ts';
import type { Coding } from '../schemes/index.ts';
import { formatLayout, longestChunkOf } from '../schemes/index.ts';
import type { FileSource, StageClock, Stripe, TransferContext } from '../transfer/index.ts';
import {
  absorbRepeat,
  type Chunk,
  ChunkRoom,
  entryBytesOf,
  type FilePart,
  type ListedChunk,
  type RangesOf,
  type SourceReader,
  type StripePlan,
  scanFiles,
  stripeBytesOf,
  withChunkList,
} from '../transfer/index.ts';
import type { Tuning } from '../tuning.ts';
import { type Bytes, sum, toHex } from '../util/index.ts';
import type { ChunkIndex } from './chunk-index.ts';
import type { ChunkScope } from './chunk-scope.ts';

interface DeduplicatorSettings {
  context: TransferContext;
  reader: SourceReader;
  clock: StageClock;
  /** A stripe's chunks are reused only if it has `threshold` packs. */
  controls: { readonly threshold: number };
  index: ChunkIndex;
  coding: Coding;
  scope: ChunkScope;
  tuning: Tuning;
  /** For a part that a stripe in the catalog holds already. */
  onHeld(stripe: Stripe, part: FilePart): void;
  /** For bytes that need no sending, since their chunks are in the vault or on their way. */
  onDuplicates(bytes: number): void;
}

/** A stripe of new chunks. It is kept here from its first chunk until the index finds it. */
interface Outgoing {
  room: ChunkRoom;
  chunks: ListedChunk[];
  /** Includes the parts that repeat one of its chunks, and so grows until the stripe is stored. */
  parts: FilePart[];
  stored?: Stripe;
  isIndexed?: true;
}

/** Turns files into stripes of only the chunks that the vault lacks, as CDStore's first stage does. */
export class Deduplicator {
  readonly #settings: DeduplicatorSettings;
  readonly #stripeBytes: number;
  readonly #outgoing = new Set<Outgoing>();
  /** The chunks of the outgoing stripes, by fingerprint. */
  readonly #underWay = new Map<string, { stripe: Outgoing; offset: number }>();

  constructor(settings: DeduplicatorSettings) {
    const { coding, scope, tuning } = settings;
    const longest = longestChunkOf(scope.chunking);
    this.#settings = settings;
    this.#stripeBytes = stripeBytesOf(coding, Math.max(tuning.stripeBytes, longest));
    if (new ChunkRoom(coding, this.#stripeBytes).hasRoomFor(longest)) return;
    const layout = formatLayout(coding);
    throw new StrewError('invalid', `With ${layout}, a stripe cannot hold such large chunks.`);
  }

  /** The plans name no parts of files: `land` gives those, once they are final. */
  async *stripes(
    files: readonly FileSource[],
    rangesOf: RangesOf,
    signal: AbortSignal,
  ): AsyncGenerator<StripePlan> {
    const { context, controls, index, coding, onDuplicates } = this.#settings;
    const totalBytes = sum(files.map(({ size }) => size));
    const mostChunks = sum(files.map((file) => this.#mostChunksIn(rangesOf(file))));
    const bufferBytes = Math.min(
      stripeBytesOf(coding),
      Math.min(this.#stripeBytes, totalBytes) + mostChunks * entryBytesOf(coding),
    );
    let filling: { stripe: Outgoing; plain: Bytes } | undefined;
    for await (const chunks of this.#scan(files, rangesOf, signal)) {
      await this.#forgetIndexed();
      const indexed = await index.find(chunks, controls.threshold, signal);
      let duplicateBytes = 0;
      for (const [i, chunk] of chunks.entries()) {
        const name = toHex(chunk.fingerprint);
        const place = indexed[i] ?? this.#underWay.get(name);
        if (place) {
          this.#repeat(place.stripe, partOf(chunk, place.offset));
          duplicateBytes += chunk.bytes.length;
          continue;
        }
        if (filling && !filling.stripe.room.hasRoomFor(chunk.bytes.length)) {
          yield planOf(coding, filling.stripe, filling.plain);
          filling = undefined;
        }
        filling ??= {
          stripe: { room: new ChunkRoom(coding, this.#stripeBytes), chunks: [], parts: [] },
          plain: context.buffers.take(bufferBytes),
        };
        const { stripe, plain } = filling;
        const { length } = chunk.bytes;
        const offset = stripe.room.add(length);
        plain.set(chunk.bytes, offset);
        stripe.chunks.push({ offset, length, fingerprint: chunk.fingerprint });
        stripe.parts.push(partOf(chunk, offset));
        this.#outgoing.add(stripe);
        this.#underWay.set(name, { stripe, offset });
        if (stripe.room.hasRoomFor(1)) continue;
        yield planOf(coding, stripe, plain);
        filling = undefined;
      }
      onDuplicates(duplicateBytes);
    }
    if (filling) yield planOf(coding, filling.stripe, filling.plain);
  }

  /**
   * Call it for each planned stripe, in order, once that is stored. Repeats of its chunks that are
   * found later go to `onHeld`, so `record` must take the parts before it first waits.
   */
  async land(stripe: Stripe, record: (parts: readonly FilePart[]) => Promise<void>): Promise<void> {
    const outgoing = [...this.#outgoing].find(({ stored }) => !stored) as Outgoing;
    outgoing.stored = stripe;
    await record(outgoing.parts);
    await this.#settings.index.add(stripe.id, outgoing.chunks);
    outgoing.isIndexed = true;
  }

  #mostChunksIn(ranges: readonly { length: number }[]): number {
    const shortest = this.#settings.scope.chunking.averageBytes / 4;
    return sum(ranges.map(({ length }) => Math.ceil(length / shortest)));
  }

  #scan(
    files: readonly FileSource[],
    rangesOf: RangesOf,
    signal: AbortSignal,
  ): AsyncGenerator<Chunk[]> {
    const { context, reader, clock, scope, tuning } = this.#settings;
    const settings = {
      context,
      chunking: scope.chunking,
      rangesOf,
      zoneKey: scope.key,
      reader,
      clock,
      mostWindowBytes: tuning.stripeBytes,
    };
    return scanFiles(files, settings, signal);
  }

  #repeat(stripe: Stripe | Outgoing, part: FilePart): void {
    if ('id' in stripe) this.#settings.onHeld(stripe, part);
    else if (stripe.stored) this.#settings.onHeld(stripe.stored, part);
    else addPart(stripe.parts, part);
  }

  /** Runs only between two look-ups, so that each chunk is found in the index or in `#underWay`. */
  async #forgetIndexed(): Promise<void> {
    for (const stripe of this.#outgoing) {
      const { stored, isIndexed, chunks } = stripe;
      if (!(stored && isIndexed && (await this.#settings.index.isStated(stored.id)))) continue;
      for (const { fingerprint } of chunks) this.#underWay.delete(toHex(fingerprint));
      this.#outgoing.delete(stripe);
    }
  }
}

/** Repeats join into one part, since the zeros of a disk image are millions of one chunk. */
function addPart(parts: FilePart[], part: FilePart): void {
  const last = parts.at(-1);
  if (last?.file !== part.file || !absorbRepeat(last, part)) parts.push(part);
}

function partOf({ file, fileOffset, bytes }: Chunk, offset: number): FilePart {
  return { file, fileOffset, offset, length: bytes.length };
}

function planOf(coding: Coding, { room, chunks }: Outgoing, buffer: Bytes): StripePlan {
  const filled = withChunkList(coding, buffer, room.dataBytes, chunks);
  return { length: filled.plain.length, parts: [], filled };
}
