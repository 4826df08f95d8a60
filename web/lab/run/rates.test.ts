import { describe, expect, test } from 'vitest';
import { range, sum } from '../../engine/util/lists.ts';
import { Random } from '../../testing/simulation/random.ts';
import { IS_SOAK } from '../../testing/soak.ts';
import { findRates } from './rates.ts';

const RUNS = IS_SOAK ? 1000 : 100;

/**
 * Providers with their own `limits` behind a `link`. Each keeps a small bias all through a run,
 * wavers by `noise` in each round, stalls now and then, and gains by starting early. The whole
 * machine has quick and slow moments.
 */
function network(seed, { limits, link, noise }) {
  const random = new Random(seed);
  const wavering = (deviation) =>
    Math.exp(deviation * (sum(range(0, 12).map(() => random.fraction())) - 6));
  const biases = limits.map(() => wavering(0.04));
  return async (sizes, first) => {
    const moment = wavering(noise);
    const left = sizes.map((size) => size / 125);
    const times = sizes.map(() => 0);
    for (let now = 0; left.some((it) => it > 1e-9); ) {
      const busy = [...left.keys()].filter((i) => left[i] > 1e-9);
      busy.sort((a, b) => limits[a] - limits[b]);
      let supply = link;
      const rates = busy.map((i, place) => {
        const rate = Math.min(limits[i], supply / (busy.length - place));
        supply -= rate;
        return rate;
      });
      const step = Math.min(...busy.map((i, place) => left[i] / rates[place]));
      now += step;
      for (const [place, i] of busy.entries()) {
        left[i] -= step * rates[place];
        times[i] = now;
      }
    }
    const ms = times.map((time, i) => {
      const place = (((i - first) % limits.length) + limits.length) % limits.length;
      const stall = random.chance(0.04) ? 2.5 : 1;
      return time * moment * biases[i] * wavering(noise) * stall + 5 + 15 * place;
    });
    return {
      each: sizes.map((size, i) => size / 125 / ms[i]),
      total: sum(sizes) / 125 / Math.max(...ms),
    };
  };
}

const probe = (seed, world) =>
  findRates(network(seed, world), world.limits.length, { busyMs: 700, isLocal: false });

/** The providers that each run names, up or down. */
async function named(world) {
  const runs = [];
  for (let seed = 0; seed < RUNS; seed++) {
    const directions = [await probe(2 * seed, world), await probe(2 * seed + 1, world)];
    runs.push(
      [...world.limits.keys()].filter((i) => directions.some((it) => it.providers[i].isSlow)),
    );
  }
  return runs;
}

describe.each([
  { count: 6, link: 120, own: Infinity, noise: 0.1 },
  { count: 6, link: 120, own: Infinity, noise: 0.25 },
  { count: 6, link: 10_000, own: 20, noise: 0.25 },
  { count: 3, link: 10_000, own: 20, noise: 0.2 },
  { count: 12, link: 240, own: Infinity, noise: 0.2 },
])('$count providers, link $link, each $own, noise $noise', ({ count, link, own, noise }) => {
  const limits = Array(count).fill(own);

  test('at most one run in twenty names one of identical providers', async () => {
    const runs = await named({ limits, link, noise });
    expect(runs.filter((it) => it.length > 0).length).toBeLessThanOrEqual(RUNS / 20);
  });

  test('one that is half as fast is always named', async () => {
    const runs = await named({ limits: limits.with(1, 10), link, noise });
    expect(runs.filter((it) => !it.includes(1))).toEqual([]);
    expect(runs.filter((it) => it.length > 1).length).toBeLessThanOrEqual(RUNS / 20);
  });
});

test('a bad start does not last on a machine so busy that all requests end together', async () => {
  let calls = 0;
  const move = async (sizes) => {
    const ms = sum(sizes) / 125 / 300;
    const stall = ++calls <= 6 ? 10 : 1;
    return { each: sizes.map((size, i) => size / 125 / ms / (i === 0 ? stall : 1)), total: 300 };
  };
  const { providers } = await findRates(move, 6, { busyMs: 350, isLocal: true });
  expect(providers.filter(({ isSlow }) => isSlow)).toEqual([]);
});

test('a limit is put down to the link or to the providers, whose it is', async () => {
  const shared = await probe(1, { limits: Array(6).fill(Infinity), link: 120, noise: 0 });
  expect(shared.sharedMbit / 120).toBeGreaterThan(0.8);
  expect(shared.sharedMbit / 120).toBeLessThan(1.05);
  const limits = [200, 1.3, 50, 200, 100, 0.1];
  const apart = await probe(1, { limits, link: Infinity, noise: 0 });
  expect(apart.sharedMbit).toBeNull();
  for (const [i, { limitMbit }] of apart.providers.entries())
    expect(Math.abs(limitMbit / limits[i] - 1)).toBeLessThan(0.2);
});
