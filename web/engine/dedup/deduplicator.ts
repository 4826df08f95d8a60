import { StrewError } from '../errors.ts';
import type { Coding } from '../schemes/index.ts';
import {
  type Chunking,
  FINGERPRINT_BYTES,
  formatLayout,
  longestChunkOf,
  MAX_LISTED_CHUNKS,
} from '../schemes/index.ts';
import type { FileSource, StageClock, Stripe, TransferContext } from '../transfer/index.ts';
import {
  absorbRepeat,
  type Chunk,
  ChunkList,
  type FilePart,
  type RangesOf,
  type SourceReader,
  type StripePlan,
  scanFiles,
  stripeBytesOf,
} from '../transfer/index.ts';
import type { Tuning } from '../tuning.ts';
import { type Bytes, concatBytes, fromHex, sum, toHex } from '../util/index.ts';
import type { ChunkIndex } from './chunk-index.ts';

interface DeduplicatorSettings {
  context: TransferContext;
  reader: SourceReader;
  clock: StageClock;
  /** A stripe's chunks are reused only if it has `threshold` packs. */
  controls: { readonly threshold: number };
  index: ChunkIndex;
  coding: Coding;
  zoneKey: string;
  chunking: Chunking;
  tuning: Tuning;
  /** For a part that a stripe in the catalog holds already. */
  onHeld(stripe: Stripe, part: FilePart): void;
  /** For bytes that need no sending, since their chunks are in the vault or on their way. */
  onDuplicates(bytes: number): void;
}

/** A stripe of new chunks. It is kept here from its first chunk until the index has it. */
interface Outgoing {
  list: ChunkList;
  fingerprints: Bytes[];
  /** Includes the parts that repeat one of its chunks, and so grows until the stripe is stored. */
  parts: FilePart[];
  stored?: Stripe;
  isIndexed?: true;
}

/** Stage one of CDStore: turns files into stripes of only the chunks that the vault lacks. */
export class Deduplicator {
  readonly #settings: DeduplicatorSettings;
  readonly #stripeBytes: number;
  readonly #outgoing = new Set<Outgoing>();
  /** The chunks of the outgoing stripes, by fingerprint. */
  readonly #underWay = new Map<string, { stripe: Outgoing; offset: number }>();

  constructor(settings: DeduplicatorSettings) {
    const { coding, chunking, tuning } = settings;
    const longest = longestChunkOf(chunking);
    this.#settings = settings;
    this.#stripeBytes = stripeBytesOf(
      coding,
      Math.max(tuning.stripeBytes, longest + FINGERPRINT_BYTES),
    );
    if (new ChunkList(coding, this.#stripeBytes).hasRoomFor(longest)) return;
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
    const mostListBytes = Math.min(totalBytes, MAX_LISTED_CHUNKS) * FINGERPRINT_BYTES;
    const bufferBytes = Math.min(this.#stripeBytes, totalBytes + mostListBytes);
    let filling: { stripe: Outgoing; plain: Bytes } | undefined;
    for await (const chunks of this.#scan(files, rangesOf, signal)) {
      this.#forgetIndexed();
      const fingerprints = chunks.map(({ fingerprint }) => fingerprint);
      const indexed = await index.find(fingerprints, controls.threshold, signal);
      let duplicateBytes = 0;
      for (const [i, chunk] of chunks.entries()) {
        const name = toHex(chunk.fingerprint);
        const place = indexed[i] ?? this.#underWay.get(name);
        if (place) {
          this.#repeat(place.stripe, partOf(chunk, place.offset));
          duplicateBytes += chunk.bytes.length;
          continue;
        }
        if (filling && !filling.stripe.list.hasRoomFor(chunk.bytes.length)) {
          yield planOf(filling.stripe, filling.plain);
          filling = undefined;
        }
        filling ??= {
          stripe: { list: new ChunkList(coding, this.#stripeBytes), fingerprints: [], parts: [] },
          plain: context.buffers.take(bufferBytes),
        };
        const { stripe, plain } = filling;
        const offset = stripe.list.add(chunk.bytes.length);
        plain.set(chunk.bytes, offset);
        stripe.fingerprints.push(chunk.fingerprint.slice());
        stripe.parts.push(partOf(chunk, offset));
        this.#outgoing.add(stripe);
        this.#underWay.set(name, { stripe, offset });
      }
      onDuplicates(duplicateBytes);
    }
    if (filling) yield planOf(filling.stripe, filling.plain);
  }

  /**
   * Call it for each planned stripe, in order, once that is stored. Repeats of its chunks that are
   * found later go to `onHeld`, so `record` must take the parts before it first waits.
   */
  async land(stripe: Stripe, record: (parts: readonly FilePart[]) => Promise<void>): Promise<void> {
    const outgoing = [...this.#outgoing].find(({ stored }) => !stored) as Outgoing;
    outgoing.stored = stripe;
    await record(outgoing.parts);
    await this.#settings.index.add(stripe.id, concatBytes(...outgoing.fingerprints));
    outgoing.isIndexed = true;
  }

  #scan(
    files: readonly FileSource[],
    rangesOf: RangesOf,
    signal: AbortSignal,
  ): AsyncGenerator<Chunk[]> {
    const { context, reader, clock, zoneKey, chunking, tuning } = this.#settings;
    const settings = {
      context,
      chunking,
      rangesOf,
      zoneKey: fromHex(zoneKey),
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
  #forgetIndexed(): void {
    for (const stripe of this.#outgoing) {
      if (!stripe.isIndexed) continue;
      for (const fingerprint of stripe.fingerprints) this.#underWay.delete(toHex(fingerprint));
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

function planOf({ list, fingerprints }: Outgoing, buffer: Bytes): StripePlan {
  const listed = concatBytes(...fingerprints);
  const length = list.dataBytes + listed.length;
  buffer.set(listed, list.dataBytes);
  return { length, parts: [], filled: { plain: buffer.subarray(0, length), chunks: list.lengths } };
}
