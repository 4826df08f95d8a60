import { at, KIB, range, sleep, sum } from '../../engine/util/index.ts';
import { figureOf } from '../measure/figure.ts';
import { timeOnce } from '../measure/interleave.ts';
import { median } from '../measure/statistics.ts';
import type { DirectionResult, Figure } from '../report.ts';
import { LARGEST_REQUEST_BYTES, type Request, type Traffic } from './probe-traffic.ts';

const TINY_BYTES = 16;
const LATENCY_ROUNDS = 5;
/** Between the starts of tiny requests that must not get in each other's way. */
const APART_MS = 8;
const FIRST_BYTES = 2 * KIB;
const RAMP_MS = 100;
const RAMP_GROWTH = 16;
const MOST_RAMP_ROUNDS = 6;
const LANES = 3;
/** The link is idle until the browser has taken in a body. Many at once would all be late. */
const LANE_GAP_MS = 40;
/** A provider that gains this much by being alone was held back by something shared. */
const GAIN_WHEN_ALONE = 1.3;
/** Below this part of an equal share, a provider is slow of itself. */
const SLOW_SHARE = 0.6;
/** A rate this near to a wider limit may be that limit's doing. */
const NEAR = 0.85;

export interface ProbeOptions {
  labels: readonly string[];
  /** How long the deciding measurement keeps the link busy, and how often it is made. */
  busyMs: number;
  rounds: number;
  /** The most that the browser and local nodes move; 'unknown' while that is being measured. */
  stackMbit: number | null | 'unknown';
}

interface Rates {
  /** Bytes a millisecond. */
  each: number[];
  total: number;
}

/** Finds the latencies and rates in one direction, and whose limits those rates are. */
export async function probeDirection(
  traffic: Traffic,
  { labels, busyMs, rounds, stackMbit }: ProbeOptions,
): Promise<Omit<DirectionResult, 'shapedMbit'>> {
  const { latencies, requestMs } = await probeLatency(traffic, labels.length);
  const move = (sizes: number[]): Promise<Rates> => moveAtOnce(traffic, latencies, sizes);
  let rates = await rampUp(move, labels.length);
  const samples: Rates[] = [];
  for (let round = 0; round < rounds; round++) {
    rates = await move(rates.each.map((rate) => rate * busyMs));
    samples.push(rates);
  }
  const each = labels.map((_, i) => toMbit(median(samples.map((it) => at(it.each, i)))));
  const total = toMbit(median(samples.map((it) => it.total)));
  // Those without a limit of their own differ only in whose requests happened to go first.
  const partsWith = (limits: (number | null)[]): number[] => {
    const isSlow = each.map((mbit, i) => limits[i] === mbit);
    const left = total - sum(each.filter((_, i) => isSlow[i]));
    const share = left / isSlow.filter((it) => !it).length;
    return each.map((mbit, i) => (isSlow[i] || share <= 0 ? mbit : share));
  };
  const describe = (limits: (number | null)[]) => ({
    totalMbit: total,
    linkMbit: null,
    stackMbit: stackMbit === 'unknown' ? total : stackMbit,
    requestMs,
    providers: labels.map((label, i) => ({
      label,
      mbit: at(partsWith(limits), i),
      limitMbit: limits[i] ?? null,
      latencyMs: at(latencies, i),
    })),
  });
  if (stackMbit === 'unknown') return describe([]);

  const best = Math.max(...each);
  const aloneBytes = (Math.min(total, 3 * best) * 125 * busyMs) / 2;
  const onlyBest = each.map((_, i) => (i === each.indexOf(best) ? aloneBytes : 0));
  const alone = toMbit((await move(onlyBest)).total);
  if (alone < GAIN_WHEN_ALONE * best && best < total / GAIN_WHEN_ALONE) {
    return { ...describe(each), totalMbit: sum(each) };
  }
  const limits = each.map((mbit) => {
    if (mbit < SLOW_SHARE * median(each)) return mbit;
    return alone < NEAR * total ? alone : null;
  });
  return { ...describe(limits), linkMbit: total };
}

async function probeLatency(
  traffic: Traffic,
  count: number,
): Promise<{ latencies: Figure[]; requestMs: number }> {
  const requests = await Promise.all(range(0, count).map((i) => traffic(i, TINY_BYTES, 0)));
  const round = (apartMs: number): Promise<number[]> =>
    Promise.all(
      requests.map(async ({ send }, i) => {
        if (apartMs > 0) await sleep(i * apartMs);
        return timeOnce(send);
      }),
    );
  // The first request opens the connection, and waits for the CORS preflight.
  await round(0);
  const [apart, extraMs]: [number[][], number[]] = [[], []];
  for (let i = 0; i < LATENCY_ROUNDS; i++) {
    const alone = await round(APART_MS);
    apart.push(alone);
    // In a queue of n, a request has on average (n − 1) / 2 before it.
    const queuedMs = (sum(await round(0)) - sum(alone)) / count;
    extraMs.push((2 * queuedMs) / Math.max(1, count - 1));
  }
  const latencies = range(0, count).map((i) => figureOf(apart.map((times) => at(times, i))));
  return { latencies, requestMs: Math.max(0, median(extraMs)) };
}

/** Grows each provider's part until it takes long enough to give a rough rate. */
async function rampUp(move: (sizes: number[]) => Promise<Rates>, count: number): Promise<Rates> {
  let sizes = range(0, count).map(() => FIRST_BYTES);
  for (let round = 1; ; round++) {
    const rates = await move(sizes);
    const wanted = rates.each.map((rate) => rate * RAMP_MS);
    const isSettled = sizes.every((size, i) => 2 * size >= at(wanted, i));
    if ((isSettled && round > 2) || round === MOST_RAMP_ROUNDS) return rates;
    sizes = sizes.map((size, i) =>
      Math.max(FIRST_BYTES, Math.min(RAMP_GROWTH * size, at(wanted, i))),
    );
  }
}

/** Times count to the provider's answer: a browser's own progress runs ahead by its buffers. */
async function moveAtOnce(
  traffic: Traffic,
  latencies: readonly Figure[],
  sizes: readonly number[],
): Promise<Rates> {
  const plans = await Promise.all(sizes.map((size, index) => requestsFor(traffic, index, size)));
  const start = performance.now();
  const moved = await Promise.all(
    plans.map(async (lanes, index) => {
      let bytes = 0;
      const repeat = async (request: Request, lane: number): Promise<void> => {
        if (lane > 0) await sleep(lane * LANE_GAP_MS);
        do {
          bytes += request.bytes;
          await request.send();
        } while (bytes + request.bytes / 2 < at(sizes, index));
      };
      await Promise.all(lanes.map(repeat));
      return { bytes, ms: Math.max(1, performance.now() - start - at(latencies, index).value) };
    }),
  );
  return {
    each: moved.map(({ bytes, ms }) => bytes / ms),
    total: sum(moved.map(({ bytes }) => bytes)) / Math.max(...moved.map(({ ms }) => ms)),
  };
}

/** One request if that can carry it all. Else several, unequal so that they never pause together. */
async function requestsFor(traffic: Traffic, index: number, bytes: number): Promise<Request[]> {
  if (bytes === 0) return [];
  const single = await traffic(index, Math.min(bytes, LARGEST_REQUEST_BYTES), 0);
  if (single.bytes >= NEAR * bytes) return [single];
  const largest = Math.min(single.bytes, bytes / 2);
  return Promise.all(range(0, LANES).map((lane) => traffic(index, largest * (1 - lane / 5), lane)));
}

function toMbit(bytesPerMs: number): number {
  return bytesPerMs / 125;
}
