import { STRIPE_ID_BYTES } from '../format/index.ts';
import type { Extent } from '../transfer/index.ts';
import { type Bytes, concatBytes, fromHex, toHex } from '../util/index.ts';

// A list of extents that is stored as data. See docs/format.md.

const AT = { offset: STRIPE_ID_BYTES, length: STRIPE_ID_BYTES + 4, times: STRIPE_ID_BYTES + 8 };
export const EXTENT_RUN_BYTES = STRIPE_ID_BYTES + 12;
const MAX_TIMES = 2 ** 32 - 1;

/** One extent, `times` in a row. The zeros of a disk image are millions of one chunk. */
export interface ExtentRun extends Extent {
  times: number;
}

export function isSameExtent(one: Extent, other: Extent | undefined): boolean {
  return one.offset === other?.offset && one.length === other.length && one.stripe === other.stripe;
}

export function* foldExtents(extents: Iterable<Extent>): Generator<ExtentRun> {
  let run: ExtentRun | undefined;
  for (const extent of extents) {
    if (run && run.times < MAX_TIMES && isSameExtent(run, extent)) {
      run.times += 1;
      continue;
    }
    if (run) yield run;
    run = { ...extent, times: 1 };
  }
  if (run) yield run;
}

export function encodeExtentList(runs: readonly ExtentRun[]): Bytes {
  const bytes = new Uint8Array(runs.length * EXTENT_RUN_BYTES);
  const numbers = new DataView(bytes.buffer);
  runs.forEach(({ stripe, offset, length, times }, i) => {
    const start = i * EXTENT_RUN_BYTES;
    bytes.set(fromHex(stripe), start);
    numbers.setUint32(start + AT.offset, offset);
    numbers.setUint32(start + AT.length, length);
    numbers.setUint32(start + AT.times, times);
  });
  return bytes;
}

export async function* decodeExtentList(parts: AsyncIterable<Bytes>): AsyncGenerator<ExtentRun> {
  let rest: Bytes = new Uint8Array(0);
  for await (const part of parts) {
    rest = concatBytes(rest, part);
    for (; rest.length >= EXTENT_RUN_BYTES; rest = rest.subarray(EXTENT_RUN_BYTES)) {
      const numbers = new DataView(rest.buffer, rest.byteOffset);
      yield {
        stripe: toHex(rest.subarray(0, STRIPE_ID_BYTES)),
        offset: numbers.getUint32(AT.offset),
        length: numbers.getUint32(AT.length),
        times: numbers.getUint32(AT.times),
      };
    }
  }
}
