import type { Coding, EncodedStripe, Scan } from '../../engine/schemes/index.ts';
import { piecesNeeded } from '../../engine/schemes/index.ts';
import { moveDecodeJob, moveEncodeJob, moveScanJob } from '../../engine/transfer/index.ts';
import type { Bytes } from '../../engine/util/index.ts';
import { range } from '../../engine/util/index.ts';
import {
  blankPacks,
  fetchedParts,
  SAMPLE_ZONE,
  type SampleStripe,
  sampleStripe,
} from '../measure/sample-stripe.ts';
import { SMALL_READ_BYTES } from '../measure/scheme-workloads.ts';
import { checkBytes } from '../measure/workload.ts';
import { packsForSmallRead } from '../model/small-reads.ts';
import type { DeviceWorkers } from './workers.ts';

/** The job that a transfer gives a worker, to be run again and again. */
export interface RepeatedJob {
  run(): Promise<void>;
  /** The next run writes to new buffers. */
  chill(): void;
}

export interface Encoded extends SampleStripe {
  stripe: EncodedStripe;
  packs: Bytes[];
}

export async function encodeOnce(
  pool: DeviceWorkers,
  coding: Coding,
  data: Bytes,
): Promise<Encoded> {
  const sample = await sampleStripe(coding, data, () => scan(pool, data.slice()));
  const job = { coding: sample.plan, plain: sample.plain.slice(), packs: blankPacks(sample.shape) };
  const { stripe, packs } = await pool.run((worker) => worker.encode(moveEncodeJob(job)));
  return { ...sample, stripe, packs };
}

export function encodeJob(pool: DeviceWorkers, { plan, shape, plain }: SampleStripe): RepeatedJob {
  let job = { coding: plan, plain: plain.slice(), packs: blankPacks(shape) };
  return {
    async run() {
      job = await pool.run((worker) => worker.encode(moveEncodeJob(job)));
    },
    chill() {
      job.packs = blankPacks(shape);
    },
  };
}

/** It takes `data`, and gives it back in the result. */
export function scan(pool: DeviceWorkers, data: Bytes): Promise<Scan & { data: Bytes }> {
  const segments = [{ length: data.length, isOpen: false }];
  return pool.run((worker) => worker.scan(moveScanJob({ ...SAMPLE_ZONE, data, segments })));
}

/** All of a stripe, from the n − r packs that begin with `firstPack`. */
export function wholeDecodeJob(
  pool: DeviceWorkers,
  encoded: Encoded,
  firstPack: number,
): CheckedJob {
  const indexes = range(firstPack, firstPack + piecesNeeded(encoded.stripe));
  return decodeJob(pool, encoded, indexes, encoded.shape.fileBytes);
}

export function smallDecodeJob(pool: DeviceWorkers, encoded: Encoded): CheckedJob {
  return decodeJob(pool, encoded, packsForSmallRead(encoded.shape, 0), SMALL_READ_BYTES);
}

export interface CheckedJob extends RepeatedJob {
  /** Throws unless the latest run gave the right bytes. */
  check(): void;
}

function decodeJob(
  pool: DeviceWorkers,
  { stripe, shape, plain, packs }: Encoded,
  indexes: readonly number[],
  length: number,
): CheckedJob {
  // Copies, since each job moves its buffers to a worker.
  const parts = fetchedParts(shape, packs, { offset: 0, length }, indexes).map((part) => ({
    ...part,
    head: part.head.slice(),
    spans: part.spans.slice(),
  }));
  let job = { stripe, parts, offset: 0, target: new Uint8Array(length) };
  return {
    async run() {
      job = await pool.run((worker) => worker.decode(moveDecodeJob(job)));
    },
    chill() {
      job.target = new Uint8Array(length);
    },
    check: () => checkBytes(`${stripe.scheme} decode`, job.target, plain.subarray(0, length)),
  };
}
