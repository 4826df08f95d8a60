import type { Chunking } from '../../engine/index.ts';
import { concatBytes, KIB } from '../../engine/util/bytes.ts';
import { range } from '../../engine/util/lists.ts';
import type { Random } from './random.ts';

const CHUNK_BYTES = 4 * KIB;

/** What the users of one seed store, and how. */
export interface Habit {
  stripeBytes: number;
  /** The vault then starts with removed files, whose chunks later ones share. */
  startsWithGarbage?: true;
  content(): Uint8Array;
  options(): { scheme: string; chunking?: Chunking };
}

export function pickHabit(random: Random): Habit {
  return random.pick([
    ...range(0, 4).map(() => plain),
    repeating,
    repeating,
    repeating,
    chunked,
    chunked,
    blocked,
  ])(random);
}

function plain(random: Random): Habit {
  return {
    stripeBytes: 1000,
    content: () => noise(random, [0, 80, 80, 200, 200, 600, 600, 2100]),
    options: () => ({ scheme: random.chance(0.15) ? 'aont-rs' : 'aes-rs' }),
  };
}

/** Files recur, whole or with an end added, and some compress. */
function repeating(random: Random): Habit {
  const text = (): Uint8Array => noise(random, [700, 3000]).map((byte) => byte % 4);
  const contents = [text(), text(), ...range(0, 3).map(() => noise(random, [200, 1500, 5000]))];
  return {
    stripeBytes: 4 * KIB,
    startsWithGarbage: true,
    content: () => concatBytes(random.pick(contents), noise(random, [0, 0, 80])),
    options: () => ({ scheme: 'aes-rs' }),
  };
}

/** Files are made of a few chunks that recur, so most uploads rely on stripes of others. */
function chunked(random: Random): Habit {
  const chunks = range(0, 6).map(() => noise(random, [CHUNK_BYTES]));
  const chunking = { averageBytes: CHUNK_BYTES, fixed: random.chance(0.8) };
  return {
    stripeBytes: 3.5 * CHUNK_BYTES,
    startsWithGarbage: true,
    content: () =>
      concatBytes(
        ...range(0, random.between(0, 3)).map(() => random.pick(chunks)),
        noise(random, [0, 0, 80]),
      ),
    options: () => ({ scheme: 'caont-rs', chunking }),
  };
}

function blocked(random: Random): Habit {
  return {
    stripeBytes: 24 * KIB,
    content: () => noise(random, [0, 80, 80, 9000, 16_000]),
    options: () => ({ scheme: 'lamassu' }),
  };
}

function noise(random: Random, sizes: readonly number[]): Uint8Array {
  return random.fill(new Uint8Array(random.pick(sizes)));
}
