import type { Core } from '../../engine/core/core.ts';
import type { Primitive } from '../../engine/schemes/scheme.ts';
import type { StripeShape } from '../../engine/schemes/stripe-shape.ts';
import { randomBytes } from '../../engine/util/bytes.ts';
import { sum } from '../../engine/util/lists.ts';
import { kernelWorkload, primitiveWorkload } from './primitive-workloads.ts';
import type { Workload } from './workload.ts';

/** One primitive's part in encoding a stripe: the same calls, of the same size, and nothing else. */
export interface BoundTerm extends Workload {
  primitive: Primitive | 'kernel';
  callBytes: number;
  bytesPerUserByte: number;
}

/**
 * The cipher, hash, random generator and kernel of a scheme, for a stripe of whole chunks. Keys,
 * matrices and moving pieces into packs are left out: they count against the scheme.
 */
export async function boundTerms(core: Core, shape: StripeShape): Promise<BoundTerm[]> {
  const { scheme, coding, chunkCount } = shape;
  const pieceBytes = shape.spans(0).length;
  const work = scheme.work(coding, shape.chunk(0).length);
  const data = randomBytes(chunkCount * pieceBytes * Math.max(coding.k, coding.z));
  const terms: Omit<BoundTerm, 'bytesPerUserByte'>[] = [];
  for (const { primitive, calls, callBytes } of work) {
    const input = data.subarray(0, chunkCount * calls * callBytes);
    const workload = await primitiveWorkload(core, primitive, input, { callBytes, atOnce: calls });
    terms.push({ primitive, callBytes, ...workload });
  }
  const { kernelMatrix } = scheme.dispersal(core, coding);
  // With r = 0, or with plain copies at k = 1, a systematic code computes nothing.
  if (kernelMatrix.rows > 0) {
    const input = data.subarray(0, chunkCount * pieceBytes * coding.k);
    const kernel = kernelWorkload(core, kernelMatrix, input, { pieceBytes, dataPieces: coding.k });
    terms.push({ primitive: 'kernel', callBytes: pieceBytes, ...kernel });
  }
  return terms.map((term) => ({ ...term, bytesPerUserByte: term.bytes / shape.length }));
}

/** How fast a scheme would encode if it did only this, one step after another. */
export function boundSpeed(terms: readonly { bytesPerUserByte: number; speed: number }[]): number {
  return 1 / sum(terms.map(({ bytesPerUserByte, speed }) => bytesPerUserByte / speed));
}
