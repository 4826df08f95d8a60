import { StrewError } from '../errors.ts';
import { type Chunking, FINGERPRINT_BYTES, longestChunkOf } from '../schemes/chunking.ts';
import { formatLayout } from '../schemes/layouts.ts';
import type { Coding } from '../schemes/registry.ts';
import { MAX_LISTED_CHUNKS } from '../schemes/stripe-shape.ts';
import { type Chunk, scanFiles } from '../transfer/chunk-scanner.ts';
import { ChunkList } from '../transfer/chunked-stripe.ts';
import type { TransferContext } from '../transfer/context.ts';
import type { FileSource } from '../transfer/source.ts';
import type { Stripe } from '../transfer/stripe.ts';
import {
  absorbRepeat,
  type FilePart,
  type RangesOf,
  type StripePlan,
  stripeBytesOf,
} from '../transfer/stripe-plan.ts';
import type { SentStripe, UploadPipeline } from '../transfer/upload-pipeline.ts';
import type { Tuning } from '../tuning.ts';
import { type Bytes, concatBytes, fromHex, toHex } from '../util/bytes.ts';
import { sum } from '../util/lists.ts';
import type { ChunkIndex } from './chunk-index.ts';

export interface DeduplicatorParts {
  context: TransferContext;
  pipeline: UploadPipeline;
  index: ChunkIndex;
  coding: Coding;
  zoneKey: string;
  chunking: Chunking;
  tuning: Tuning;
  /** For a part that a stripe in the catalog holds already. */
  onHeld(stripe: Stripe, part: FilePart): void;
}

/** A stripe of new chunks, from its first until the index has it. */
interface Outgoing {
  list: ChunkList;
  fingerprints: Bytes[];
  /** Also those that repeat one of its chunks. They grow until the stripe is stored. */
  parts: FilePart[];
  stored?: Stripe;
  isIndexed?: true;
}

/** Stage one of CDStore: turns files into stripes of only the chunks that the vault lacks. */
export class Deduplicator {
  /** Bytes that needed no sending. */
  skippedBytes = 0;
  readonly #parts: DeduplicatorParts;
  readonly #stripeBytes: number;
  readonly #outgoing = new Set<Outgoing>();
  /** Their chunks, by fingerprint. */
  readonly #underWay = new Map<string, { stripe: Outgoing; offset: number }>();

  constructor(parts: DeduplicatorParts) {
    const { coding, chunking, tuning } = parts;
    const longest = longestChunkOf(chunking);
    this.#parts = parts;
    this.#stripeBytes = stripeBytesOf(
      coding,
      Math.max(tuning.stripeBytes, longest + FINGERPRINT_BYTES),
    );
    if (new ChunkList(coding, this.#stripeBytes).hasRoomFor(longest)) return;
    const layout = formatLayout(coding);
    throw new StrewError('invalid', `With ${layout}, a stripe cannot hold such large chunks.`);
  }

  async *stripes(
    files: readonly FileSource[],
    rangesOf: RangesOf,
    signal: AbortSignal,
  ): AsyncGenerator<StripePlan> {
    const { context, pipeline, index, coding } = this.#parts;
    const totalBytes = sum(files.map(({ size }) => size));
    const mostListBytes = Math.min(totalBytes, MAX_LISTED_CHUNKS) * FINGERPRINT_BYTES;
    const bufferBytes = Math.min(this.#stripeBytes, totalBytes + mostListBytes);
    let filling: { stripe: Outgoing; plain: Bytes } | undefined;
    for await (const chunks of this.#scan(files, rangesOf, signal)) {
      this.#forgetIndexed();
      const fingerprints = chunks.map(({ fingerprint }) => fingerprint);
      const holdings = await index.find(fingerprints, pipeline.threshold, signal);
      for (const [i, chunk] of chunks.entries()) {
        const name = toHex(chunk.fingerprint);
        const place = holdings[i] ?? this.#underWay.get(name);
        if (place) {
          this.#repeat(place.stripe, partOf(chunk, place.offset));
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
    }
    if (filling) yield planOf(filling.stripe, filling.plain);
  }

  /** `record` must take the stripe's parts before it first waits. Later ones go to `onHeld`. */
  async land(sent: SentStripe, record: () => Promise<void>): Promise<void> {
    const outgoing = [...this.#outgoing].find(({ parts }) => parts === sent.parts) as Outgoing;
    outgoing.stored = sent.sender.stripe;
    await record();
    await this.#parts.index.add(outgoing.stored.id, concatBytes(...outgoing.fingerprints));
    outgoing.isIndexed = true;
  }

  #scan(
    files: readonly FileSource[],
    rangesOf: RangesOf,
    signal: AbortSignal,
  ): AsyncGenerator<Chunk[]> {
    const { context, pipeline, zoneKey, chunking, tuning } = this.#parts;
    const settings = {
      context,
      chunking,
      rangesOf,
      zoneKey: fromHex(zoneKey),
      read: pipeline.read.bind(pipeline),
      isUnreadable: (file: FileSource) => pipeline.unreadable.has(file),
      clock: pipeline.clock,
      mostWindowBytes: tuning.stripeBytes,
    };
    return scanFiles(files, settings, signal);
  }

  #repeat(stripe: Stripe | Outgoing, part: FilePart): void {
    this.skippedBytes += part.length;
    if ('id' in stripe) this.#parts.onHeld(stripe, part);
    else if (stripe.stored) this.#parts.onHeld(stripe.stored, part);
    else addPart(stripe.parts, part);
  }

  /** Between two look-ups, so that each chunk is found in the index or here. */
  #forgetIndexed(): void {
    for (const stripe of this.#outgoing) {
      if (!stripe.isIndexed) continue;
      for (const fingerprint of stripe.fingerprints) this.#underWay.delete(toHex(fingerprint));
      this.#outgoing.delete(stripe);
    }
  }
}

/** The zeros of a disk image are millions of one chunk. */
function addPart(parts: FilePart[], part: FilePart): void {
  const last = parts.at(-1);
  if (last?.file !== part.file || !absorbRepeat(last, part)) parts.push(part);
}

function partOf({ file, fileOffset, bytes }: Chunk, offset: number): FilePart {
  return { file, fileOffset, offset, length: bytes.length };
}

function planOf({ list, fingerprints, parts }: Outgoing, buffer: Bytes): StripePlan {
  const listed = concatBytes(...fingerprints);
  const length = list.dataBytes + listed.length;
  buffer.set(listed, list.dataBytes);
  return { length, parts, filled: { plain: buffer.subarray(0, length), chunks: list.lengths } };
}
