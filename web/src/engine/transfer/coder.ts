import { transfer } from 'comlink';
import type { Argon2Parameters, Core } from '../core/core.ts';
import {
  type BadSpan,
  decodeStripe,
  type EncodedStripe,
  encodeStripe,
  type PackPart,
} from '../schemes/packs.ts';
import type { Coding } from '../schemes/registry.ts';
import type { Bytes } from '../util/bytes.ts';
import { collectSoon } from '../util/collector.ts';

// Large buffers are moved to a worker and back, never copied. A move empties the sender's views,
// so each result returns the job's buffers, and the caller goes on with those.

export interface EncodeJob {
  coding: Coding;
  plain: Bytes;
  packs: Bytes[];
}

export interface DecodeJob {
  stripe: EncodedStripe;
  parts: PackPart[];
  offset: number;
  target: Bytes;
}

/** The work that a coding worker does, one job at a time. */
export interface Coder {
  encode(job: EncodeJob): Promise<EncodeJob & { stripe: EncodedStripe }>;
  decode(job: DecodeJob): Promise<DecodeJob & { decoded: boolean; badSpans: BadSpan[] }>;
  stretch(passphrase: Bytes, salt: Bytes, parameters: Argon2Parameters): Promise<Bytes>;
}

/** A worker exposes this with comlink. It also works as it is, on the calling thread. */
export function createCoder(loading: Promise<Core>): Coder {
  return {
    async encode(job) {
      collectSoon();
      const stripe = await encodeStripe(await loading, job.coding, job.plain, job.packs);
      return moveEncodeJob({ ...job, stripe });
    },
    async decode(job) {
      collectSoon();
      const outcome = await decodeStripe(
        await loading,
        job.stripe,
        job.parts,
        job.offset,
        job.target,
      );
      return moveDecodeJob({ ...job, ...outcome });
    },
    async stretch(passphrase, salt, parameters) {
      return (await loading).argon2id(passphrase, salt, parameters);
    },
  };
}

export function moveEncodeJob<Job extends EncodeJob>(job: Job): Job {
  return transfer(job, [job.plain.buffer, ...job.packs.map((pack) => pack.buffer)]);
}

export function moveDecodeJob<Job extends DecodeJob>(job: Job): Job {
  return transfer(job, [job.target.buffer, ...job.parts.map((part) => part.spans.buffer)]);
}
