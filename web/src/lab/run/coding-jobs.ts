import type { EncodedStripe } from '../../engine/schemes/packs.ts';
import type { Coding } from '../../engine/schemes/registry.ts';
import { pieceCount, piecesNeeded } from '../../engine/schemes/scheme.ts';
import { viewOf } from '../../engine/schemes/stripe-codec.ts';
import { StripeShape } from '../../engine/schemes/stripe-shape.ts';
import { type DecodeJob, moveDecodeJob, moveEncodeJob } from '../../engine/transfer/coder.ts';
import type { Bytes } from '../../engine/util/bytes.ts';
import { at, range } from '../../engine/util/lists.ts';
import { SMALL_READ_BYTES } from '../measure/scheme-workloads.ts';
import { checkBytes } from '../measure/workload.ts';
import { packsForSmallRead } from '../model/small-reads.ts';
import type { Crew } from './crew.ts';

/** The job that a transfer gives a worker, to be run again and again. */
export interface RepeatedJob {
  run(): Promise<void>;
  /** The next run writes to new buffers. */
  chill(): void;
}

export interface Encoded {
  stripe: EncodedStripe;
  plain: Bytes;
  packs: Bytes[];
}

/** It takes `plain`, and gives it back in the result. */
export function encodeOnce(crew: Crew, coding: Coding, plain: Bytes): Promise<Encoded> {
  const packs = blankPacks(coding, plain.length);
  return crew.run((worker) => worker.encode(moveEncodeJob({ coding, plain, packs })));
}

export function encodeJob(crew: Crew, coding: Coding, data: Bytes): RepeatedJob {
  let job = { coding, plain: data.slice(), packs: blankPacks(coding, data.length) };
  return {
    async run() {
      job = await crew.run((worker) => worker.encode(moveEncodeJob(job)));
    },
    chill() {
      job.packs = blankPacks(coding, data.length);
    },
  };
}

/** All of a stripe, from the n − r packs that begin with `firstPack`. */
export function wholeDecodeJob(crew: Crew, encoded: Encoded, firstPack: number): CheckedJob {
  const { stripe } = encoded;
  const { chunkCount } = new StripeShape(stripe, stripe.length);
  const indexes = range(firstPack, firstPack + piecesNeeded(stripe));
  const parts = indexes.map((index) => partOf(encoded, index, chunkCount));
  return decodeJob(crew, encoded, parts, stripe.length);
}

export function smallDecodeJob(crew: Crew, encoded: Encoded): CheckedJob {
  const { stripe } = encoded;
  const shape = new StripeShape(stripe, stripe.length);
  const indexes = packsForSmallRead(shape, 0);
  const keyHolders = shape.scheme.keyHolder === 'packs' ? range(0, stripe.k) : [];
  const parts = [...new Set([...indexes, ...keyHolders])].map((index) =>
    partOf(encoded, index, indexes.includes(index) ? 1 : 0),
  );
  return decodeJob(crew, encoded, parts, SMALL_READ_BYTES);
}

export interface CheckedJob extends RepeatedJob {
  /** Throws unless the latest run gave the right bytes. */
  check(): void;
}

function decodeJob(
  crew: Crew,
  { stripe, plain }: Encoded,
  parts: DecodeJob['parts'],
  length: number,
): CheckedJob {
  let job = { stripe, parts, offset: 0, target: new Uint8Array(length) };
  return {
    async run() {
      job = await crew.run((worker) => worker.decode(moveDecodeJob(job)));
    },
    chill() {
      job.target = new Uint8Array(length);
    },
    check: () => checkBytes(`${stripe.scheme} decode`, job.target, plain.subarray(0, length)),
  };
}

function partOf({ stripe, packs }: Encoded, index: number, endChunk: number) {
  const shape = new StripeShape(stripe, stripe.length);
  const pack = at(packs, index);
  const spans = viewOf(pack, shape.spans(0, endChunk)).slice();
  return { index, head: pack.slice(0, shape.headBytes), firstChunk: 0, endChunk, spans };
}

function blankPacks(coding: Coding, dataBytes: number): Bytes[] {
  const { packBytes } = new StripeShape(coding, dataBytes);
  return range(0, pieceCount(coding)).map(() => new Uint8Array(packBytes));
}
