import { transfer } from 'comlink';
import type { Argon2Parameters, Core } from '../core/index.ts';
import type { EncodingPlan } from '../schemes/index.ts';
import {
  type BadSpan,
  type Chunking,
  decodeStripe,
  type EncodedStripe,
  encodeStripe,
  findBadSpans,
  isEncodingOf,
  type PackPart,
  rebuildPacks,
  type Scan,
  type Segment,
  scanChunks,
} from '../schemes/index.ts';
import type { Bytes } from '../util/index.ts';
import { compressFrames, expandFrames, type Framing } from './frames.ts';

// Large buffers are moved to a worker and back, never copied. A move empties the sender's views,
// so each result returns the job's buffers, and the caller goes on with those.

export interface EncodeJob {
  coding: EncodingPlan;
  plain: Bytes;
  packs: Bytes[];
}

export interface CompareJob extends EncodeJob {
  coding: EncodedStripe;
}

export interface ScanJob {
  zoneKey: Bytes;
  chunking: Chunking;
  data: Bytes;
  segments: Segment[];
}

export interface CompressJob {
  data: Bytes;
  level: number;
}

export interface ExpandJob {
  framing: Framing;
  stored: Bytes;
  offset: number;
  target: Bytes;
}

export interface PartsJob {
  stripe: EncodedStripe;
  parts: PackPart[];
}

export interface DecodeJob extends PartsJob {
  offset: number;
  target: Bytes;
}

/** The work that a coding worker does, one job at a time. */
export interface Coder {
  scan(job: ScanJob): Promise<ScanJob & Scan>;
  /** In place. */
  compress(job: CompressJob): Promise<CompressJob & { framing: Framing | undefined }>;
  expand(job: ExpandJob): Promise<ExpandJob>;
  encode(job: EncodeJob): Promise<EncodeJob & { stripe: EncodedStripe }>;
  /** Whether `coding` is the stripe of this very data. The packs are scratch space. */
  compare(job: CompareJob): Promise<CompareJob & { isSame: boolean }>;
  decode(job: DecodeJob): Promise<DecodeJob & { decoded: boolean; badSpans: BadSpan[] }>;
  check(job: PartsJob): Promise<PartsJob & { badSpans: BadSpan[] }>;
  rebuild(job: PartsJob & { indexes: number[] }): Promise<PartsJob & { packs: Bytes[] }>;
  stretch(passphrase: Bytes, salt: Bytes, parameters: Argon2Parameters): Promise<Bytes>;
}

/** A worker exposes this with comlink. It also works as it is, on the calling thread. */
export function createCoder(loading: Promise<Core>): Coder {
  return {
    async scan(job) {
      const { zoneKey, chunking, data, segments } = job;
      const scan = await scanChunks(await loading, zoneKey, chunking, data, segments);
      return moveScanJob({ ...job, ...scan });
    },
    async compress(job) {
      const framing = compressFrames(await (await loading).zstd(), job.data, job.level);
      return moveScanJob({ ...job, framing });
    },
    async expand(job) {
      expandFrames(await (await loading).zstd(), job.framing, job.stored, job.offset, job.target);
      return moveExpandJob(job);
    },
    async encode(job) {
      const stripe = await encodeStripe(await loading, job.coding, job.plain, job.packs);
      return moveEncodeJob({ ...job, stripe });
    },
    async compare(job) {
      const isSame = await isEncodingOf(await loading, job.coding, job.plain, job.packs);
      return moveEncodeJob({ ...job, isSame });
    },
    async decode(job) {
      const outcome = await decodeStripe(
        await loading,
        job.stripe,
        job.parts,
        job.offset,
        job.target,
      );
      return moveDecodeJob({ ...job, ...outcome });
    },
    async check(job) {
      return moveParts({ ...job, badSpans: await findBadSpans(job.stripe, job.parts) });
    },
    async rebuild(job) {
      const packs = await rebuildPacks(await loading, job.stripe, job.parts, job.indexes);
      return moveParts({ ...job, packs }, packs);
    },
    async stretch(passphrase, salt, parameters) {
      return (await loading).argon2id(passphrase, salt, parameters);
    },
  };
}

export function moveScanJob<Job extends { data: Bytes }>(job: Job): Job {
  return transfer(job, [job.data.buffer]);
}

export function moveExpandJob(job: ExpandJob): ExpandJob {
  return transfer(job, [job.stored.buffer, job.target.buffer]);
}

export function moveEncodeJob<Job extends EncodeJob>(job: Job): Job {
  return transfer(job, [job.plain.buffer, ...job.packs.map((pack) => pack.buffer)]);
}

export function moveDecodeJob<Job extends DecodeJob>(job: Job): Job {
  return moveParts(job, [job.target]);
}

export function moveParts<Job extends PartsJob>(job: Job, others: readonly Bytes[] = []): Job {
  const views = [...others, ...job.parts.map(({ spans }) => spans)];
  return transfer(
    job,
    views.map(({ buffer }) => buffer),
  );
}
