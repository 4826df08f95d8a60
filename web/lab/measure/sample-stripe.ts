import type { ByteRange } from '../../engine/format/index.ts';
import type { Coding, PackPart } from '../../engine/schemes/index.ts';
import {
  DATA_PIECE_BYTES,
  DEFAULT_CHUNKING,
  type EncodingPlan,
  pieceCount,
  type Scan,
  STRIPE_KEY_BYTES,
  StripeShape,
  schemeById,
  viewOf,
} from '../../engine/schemes/index.ts';
import { at, type Bytes, concatBytes, randomBytes, range, toHex } from '../../engine/util/index.ts';

/** Data as an upload hands it to a worker for encoding. */
export interface SampleStripe {
  plan: EncodingPlan;
  shape: StripeShape;
  /** The data, and after it the chunks' fingerprints where the content decides the chunks. */
  plain: Bytes;
}

/** The lab's own, so that nothing it stores is ever shared with a vault's files. */
export const SAMPLE_ZONE = { zoneKey: randomBytes(STRIPE_KEY_BYTES), chunking: DEFAULT_CHUNKING };

export function isCutByContent({ scheme }: Coding): boolean {
  return schemeById(scheme).deduplication === 'chunks';
}

/** The data in one of the lab's full stripes. Chunks that are listed need room for their list. */
export function fullStripeBytes(coding: Coding): number {
  return (
    StripeShape.full(coding).length - (isCutByContent(coding) ? coding.k * DATA_PIECE_BYTES : 0)
  );
}

/** `scan` cuts the data under `SAMPLE_ZONE`, and is called only for a scheme that needs it. */
export async function sampleStripe(
  coding: Coding,
  data: Bytes,
  scan: () => Promise<Scan>,
): Promise<SampleStripe> {
  if (!isCutByContent(coding)) {
    return { plan: coding, shape: new StripeShape(coding, data.length), plain: data };
  }
  const { lengths, fingerprints } = await scan();
  const chunks = [...lengths.flat(), fingerprints.length];
  const plan = { ...coding, chunks, zoneKey: toHex(SAMPLE_ZONE.zoneKey) };
  const plain = concatBytes(data, fingerprints);
  return { plan, shape: new StripeShape(plan, plain.length), plain };
}

export function blankPacks(shape: StripeShape): Bytes[] {
  return range(0, pieceCount(shape.coding)).map(() => new Uint8Array(shape.packBytes));
}

/** What a read fetches from the packs `indexes`, and the heads that hold a share of its key. */
export function fetchedParts(
  shape: StripeShape,
  packs: readonly Bytes[],
  wanted: ByteRange,
  indexes: readonly number[],
): PackPart[] {
  const part = (index: number, firstChunk: number, endChunk: number): PackPart => {
    const pack = at(packs, index);
    const spans = viewOf(pack, shape.spans(firstChunk, endChunk));
    return { index, head: pack.subarray(0, shape.headBytes), firstChunk, endChunk, spans };
  };
  const runs = runsOf(shape.partsOf(wanted).map(({ chunk }) => chunk));
  const parts = indexes.flatMap((index) => runs.map(([first, end]) => part(index, first, end)));
  if (shape.scheme.keyHolder !== 'packs') return parts;
  const others = [...packs.keys()].filter((index) => !indexes.includes(index));
  const missing = Math.max(0, shape.coding.k - indexes.length);
  return [...parts, ...others.slice(0, missing).map((index) => part(index, 0, 0))];
}

/** Ascending numbers as runs of neighbours, each from its first up to its end. */
export function runsOf(numbers: readonly number[]): [first: number, end: number][] {
  const runs: [number, number][] = [];
  for (const number of numbers) {
    const last = runs.at(-1);
    if (last?.[1] === number) last[1] += 1;
    else runs.push([number, number + 1]);
  }
  return runs;
}
