import { type Core, GEAR_BYTES } from '../../engine/core/index.ts';
import type { Primitive, StripeShape } from '../../engine/schemes/index.ts';
import { randomBytes, sum } from '../../engine/util/index.ts';
import { kernelWorkload, primitiveWorkload } from './primitive-workloads.ts';
import { isCutByContent, SAMPLE_ZONE } from './sample-stripe.ts';
import type { Workload } from './workload.ts';

/** One primitive's part in encoding a stripe: the same calls, of the same size, and nothing else. */
export interface BoundTerm extends Workload {
  primitive: Primitive | 'kernel' | 'chunker';
  callBytes: number;
  bytesPerUserByte: number;
}

/**
 * The chunker, cipher, hash, random generator and kernel of a scheme, for a stripe of whole chunks.
 * Content-defined chunks all count at their mean size. Keys, matrices, metadata and moving pieces
 * into packs are left out: they count against the scheme.
 */
export async function boundTerms(core: Core, shape: StripeShape): Promise<BoundTerm[]> {
  const { scheme, coding, fileBytes } = shape;
  const { chunkCount, chunkBytes, pieceBytes } = meanChunkOf(shape);
  const work = scheme.work(coding, chunkBytes);
  const data = randomBytes(chunkCount * pieceBytes * Math.max(coding.k, coding.z));
  const terms: Omit<BoundTerm, 'bytesPerUserByte'>[] = [];
  if (isCutByContent(coding)) {
    const [gear, input] = [randomBytes(GEAR_BYTES), data.subarray(0, fileBytes)];
    const run = () => core.cutChunks(gear, SAMPLE_ZONE.chunking.averageBytes, input, false);
    terms.push({ primitive: 'chunker', callBytes: input.length, bytes: input.length, run });
  }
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
  return terms.map((term) => ({ ...term, bytesPerUserByte: term.bytes / fileBytes }));
}

/** Of the chunks that hold files, and not metadata. */
export function meanChunkOf(shape: StripeShape) {
  const parts = shape.partsOf({ offset: 0, length: shape.fileBytes });
  const chunkCount = parts.filter(({ chunkBytes }) => chunkBytes > 0).length;
  const chunkBytes = Math.floor(shape.fileBytes / chunkCount);
  return { chunkCount, chunkBytes, pieceBytes: shape.scheme.pieceBytes(shape.coding, chunkBytes) };
}

/** How fast a scheme would encode if it did only this, one step after another. */
export function boundSpeed(terms: readonly { bytesPerUserByte: number; speed: number }[]): number {
  return 1 / sum(terms.map(({ bytesPerUserByte, speed }) => bytesPerUserByte / speed));
}
