import type { Core } from '../../engine/core/index.ts';
import { decodePackHead } from '../../engine/format/index.ts';
import type { Coding, StripeShape } from '../../engine/schemes/index.ts';
import {
  decodePieces,
  decodeStripe,
  type EncodedStripe,
  encodePieces,
  encodeStripe,
  piecesNeeded,
  type Scan,
  scanChunks,
  viewOf,
} from '../../engine/schemes/index.ts';
import { at, type Bytes, KIB, range } from '../../engine/util/index.ts';
import {
  blankPacks,
  fetchedParts,
  SAMPLE_ZONE,
  type SampleStripe,
  sampleStripe,
} from './sample-stripe.ts';
import { checkBytes, type Workload } from './workload.ts';

export const SCHEME_OPERATIONS = ['encode', 'decode', 'degraded-decode', 'random-read'] as const;
/**
 * - encode: with the cutting and fingerprinting, where the content decides the chunks.
 * - decode: from the first n − r packs.
 * - degraded-decode: from the last n − r, as if the first r were lost.
 * - random-read: `SMALL_READ_BYTES` from one place after another, from only the pieces needed.
 */
export type SchemeOperation = (typeof SCHEME_OPERATIONS)[number];

export const SMALL_READ_BYTES = 4 * KIB;
const SMALL_READ_PLACES = 16;

export interface SchemeSetting {
  coding: Coding;
  /** One stripe, of at least `SMALL_READ_BYTES`. It is never changed. */
  plain: Bytes;
  /** Whether spans are hashed and verified too, as they are in every real transfer. */
  hashing: boolean;
}

interface Encoded {
  stripe: EncodedStripe;
  shape: StripeShape;
  packs: Bytes[];
}

/** Bytes of the stripe, and the packs whose pieces give them. */
interface Read {
  offset: number;
  target: Bytes;
  indexes: number[];
}

/** Every run reuses its buffers, as transfers do. */
export async function schemeWorkload(
  core: Core,
  operation: SchemeOperation,
  setting: SchemeSetting,
): Promise<Workload> {
  if (operation === 'encode') return encodeWorkload(core, setting);
  const { coding, plain, hashing } = setting;
  const { plan, shape, plain: whole } = await sampleOf(core, coding, plain);
  const packs = blankPacks(shape);
  const encoded = { stripe: await encodeStripe(core, plan, whole, packs), shape, packs };
  const reads =
    operation === 'random-read'
      ? range(0, SMALL_READ_PLACES).map(() => smallRead(shape))
      : [wholeRead(shape, operation === 'decode' ? 0 : coding.r)];
  const runs = reads.map((read) => (hashing ? verifiedRun : bareRun)(core, encoded, read));
  for (const [i, { offset, target }] of reads.entries()) {
    await at(runs, i)();
    const expected = viewOf(plain, { offset, length: target.length });
    checkBytes(`${coding.scheme} ${operation}`, target, expected);
  }
  let turn = 0;
  return { bytes: at(reads, 0).target.length, run: () => at(runs, turn++ % runs.length)() };
}

async function encodeWorkload(core: Core, setting: SchemeSetting): Promise<Workload> {
  const { coding, plain, hashing } = setting;
  const { plan, shape, plain: whole } = await sampleOf(core, coding, plain);
  const packs = blankPacks(shape);
  const scanned = async (): Promise<Bytes> => {
    if (!plan.chunks) return whole;
    const data = whole.subarray(0, plain.length);
    whole.set((await scan(core, data)).fingerprints, plain.length);
    return whole;
  };
  const hashed = async () => encodeStripe(core, plan, await scanned(), packs);
  const bare = async () => encodePieces(core, plan, await scanned(), packs);
  // From the last packs, so that the parity is checked too.
  const read = wholeRead(shape, coding.r);
  if (hashing) {
    await verifiedRun(core, { stripe: await hashed(), shape, packs }, read)();
  } else {
    const { identity, extras } = await bare();
    const piecesOf = piecesIn(shape, packs, read.indexes);
    await decodePieces(core, identity, { extras, piecesOf }, 0, read.target);
  }
  checkBytes(`${coding.scheme} encode`, read.target, plain);
  return { bytes: plain.length, run: hashing ? hashed : bare };
}

export function sampleOf(core: Core, coding: Coding, data: Bytes): Promise<SampleStripe> {
  return sampleStripe(coding, data, () => scan(core, data));
}

function scan(core: Core, data: Bytes): Promise<Scan> {
  return scanChunks(core, SAMPLE_ZONE.zoneKey, SAMPLE_ZONE.chunking, data);
}

function wholeRead({ coding, fileBytes }: StripeShape, firstPack: number): Read {
  const indexes = range(firstPack, firstPack + piecesNeeded(coding));
  return { offset: 0, target: new Uint8Array(fileBytes), indexes };
}

function smallRead(shape: StripeShape): Read {
  const places = Math.floor(shape.fileBytes / SMALL_READ_BYTES);
  const offset = Math.floor(Math.random() * places) * SMALL_READ_BYTES;
  const indexes = shape
    .partsOf({ offset, length: SMALL_READ_BYTES })
    .flatMap(({ shortcut }) => shortcut ?? range(0, piecesNeeded(shape.coding)));
  return { offset, target: new Uint8Array(SMALL_READ_BYTES), indexes: [...new Set(indexes)] };
}

function verifiedRun(core: Core, { stripe, shape, packs }: Encoded, read: Read) {
  const { offset, target, indexes } = read;
  const parts = fetchedParts(shape, packs, { offset, length: target.length }, indexes);
  return () => decodeStripe(core, stripe, parts, offset, target);
}

function bareRun(core: Core, { stripe, shape, packs }: Encoded, { offset, target, indexes }: Read) {
  const extras = packs.map((pack) => decodePackHead(pack).extra);
  const piecesOf = piecesIn(shape, packs, indexes);
  return () => decodePieces(core, stripe, { extras, piecesOf }, offset, target);
}

function piecesIn(shape: StripeShape, packs: readonly Bytes[], indexes: readonly number[]) {
  const present = packs.map((pack, index) => (indexes.includes(index) ? pack : undefined));
  return (chunk: number) => {
    const span = shape.spans(chunk);
    return present.map((pack) => pack && viewOf(pack, span));
  };
}
