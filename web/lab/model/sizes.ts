import type { Coding } from '../../engine/schemes/index.ts';
import { KIB, MIB } from '../../engine/util/index.ts';
import { fullStripeBytes } from '../measure/sample-stripe.ts';

const LEAST_BYTES = 4 * KIB;
const MOST_BYTES = 512 * MIB;
/** A transfer at this share of the steady speed is long enough to show it. */
const NEAR_STEADY = 0.75;
const MOST_EXTENSION = 4;

/**
 * The smallest size that should take `milliseconds`, or a few times that if it then comes near the
 * `steadySpeed` (MB/s) of a long transfer. Sizes are few, so that reads can share their files.
 */
export function chooseSize(
  coding: Coding,
  milliseconds: number,
  steadySpeed: number,
  predictMs: (bytes: number) => number,
): number {
  let chosen = LEAST_BYTES;
  for (chosen of sizeLadder(fullStripeBytes(coding))) {
    const predicted = predictMs(chosen);
    const isSteady = chosen / 1000 / predicted >= NEAR_STEADY * steadySpeed;
    if (predicted >= (isSteady ? 1 : MOST_EXTENSION) * milliseconds) break;
  }
  return chosen;
}

/** Steps of about √2: parts of a stripe, and then whole stripes. */
function* sizeLadder(stripeBytes: number): Generator<number> {
  for (let bytes = LEAST_BYTES; 1.5 * bytes < stripeBytes; bytes *= 2) yield* [bytes, 1.5 * bytes];
  for (let count = 1; count * stripeBytes <= MOST_BYTES; count = Math.ceil(count * 1.3)) {
    yield count * stripeBytes;
  }
}
