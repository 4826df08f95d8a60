import { packHeadBytes } from '../format/index.ts';
import {
  type Coding,
  FINGERPRINT_BYTES,
  MAX_LISTED_CHUNKS,
  MAX_STORED_BYTES,
  pieceCount,
  StripeShape,
  schemeById,
} from '../schemes/index.ts';
import type { Bytes } from '../util/index.ts';
import type { TransferContext } from './context.ts';
import { readExtents } from './download-pipeline.ts';
import type { Stripe } from './stripe.ts';

/** The lengths of a stripe's chunks as they are gathered, within what one stripe can hold. */
export class ChunkList {
  /** Of the chunks so far. */
  dataBytes = 0;
  readonly #coding: Coding;
  readonly #mostBytes: number;
  readonly #lengths: number[] = [];
  #spanBytes = 0;

  constructor(coding: Coding, mostBytes: number) {
    this.#coding = coding;
    this.#mostBytes = mostBytes;
  }

  /** The stripe's `chunks`. They include the last one, which lists the fingerprints of the others. */
  get lengths(): number[] {
    return [...this.#lengths, this.#lengths.length * FINGERPRINT_BYTES];
  }

  hasRoomFor(length: number): boolean {
    const count = this.#lengths.length + 1;
    const listBytes = count * FINGERPRINT_BYTES;
    const spanBytes = this.#spanBytes + this.#pieceBytes(length) + this.#pieceBytes(listBytes);
    return (
      count < MAX_LISTED_CHUNKS &&
      this.dataBytes + length + listBytes <= this.#mostBytes &&
      (packHeadBytes(0, count + 1) + spanBytes) * pieceCount(this.#coding) <= MAX_STORED_BYTES
    );
  }

  /** Gives the chunk's offset. */
  add(length: number): number {
    this.#lengths.push(length);
    this.#spanBytes += this.#pieceBytes(length);
    this.dataBytes += length;
    return this.dataBytes - length;
  }

  #pieceBytes(length: number): number {
    return schemeById(this.#coding.scheme).pieceBytes(this.#coding, length);
  }
}

/** Reads the last chunk of a content-defined stripe: the fingerprints of its other chunks. */
export function readFingerprints(
  context: TransferContext,
  stripe: Stripe,
  signal: AbortSignal,
): Promise<Bytes> {
  const { fileBytes: offset } = new StripeShape(stripe, stripe.length);
  const extent = { stripe: stripe.id, offset, length: stripe.length - offset };
  // A collector may have deleted the stripe, and damage is for a verification to report.
  return readExtents(context, [extent], async () => stripe, { signal, onProblem() {} });
}
