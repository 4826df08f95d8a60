import { at, range, sleep, sum } from '../../engine/util/index.ts';
import { figureOf } from '../measure/figure.ts';
import { timeOnce } from '../measure/interleave.ts';
import { median } from '../measure/statistics.ts';
import type { DirectionResult, Figure } from '../report.ts';
import { LARGEST_REQUEST_BYTES, type Request, type Traffic } from './probe-traffic.ts';
import { findRates, type Move, type Rates } from './rates.ts';

const TINY_BYTES = 16;
const LATENCY_ROUNDS = 3;
const LATENCY_MS = 700;
/** Between the starts of tiny requests that must not get in each other's way. */
const APART_MS = 8;
const LANES = 3;
/** The link is idle until the browser has taken in a body. Many at once would all be late. */
const LANE_GAP_MS = 40;
/** A request that falls this little short of the wanted size will do. */
const NEAR = 0.85;

export interface ProbeOptions {
  providers: readonly { label: string; hasSocket: boolean }[];
  /** How long each round keeps the link busy. */
  busyMs: number;
  /** The most that the browser and local nodes move; 'unknown' while that is being measured. */
  stackMbit: number | null | 'unknown';
}

/** Finds the latencies and rates in one direction, and whose limits those rates are. */
export async function probeDirection(
  traffic: Traffic,
  { providers, busyMs, stackMbit }: ProbeOptions,
): Promise<Omit<DirectionResult, 'shapedMbit'>> {
  const cold = await probeLatency(traffic, providers.length, 0);
  const move: Move = (sizes, first) => moveAtOnce(traffic, cold.latencies, sizes, first);
  const isLocal = stackMbit === 'unknown';
  const found = await findRates(move, providers.length, { busyMs, isLocal });
  // The code on both sides is compiled by now, as it is in a transfer.
  const { latencies, requestMs } = await probeLatency(traffic, providers.length, LATENCY_MS);
  return {
    totalMbit: found.total.value,
    rate: found.total,
    linkMbit: isLocal ? null : found.sharedMbit,
    stackMbit: isLocal ? found.total.value : stackMbit,
    requestMs,
    providers: providers.map((provider, i) => ({
      ...provider,
      ...at(found.providers, i),
      latencyMs: at(latencies, i),
    })),
  };
}

async function probeLatency(
  traffic: Traffic,
  count: number,
  leastMs: number,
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
  const start = performance.now();
  while (apart.length < LATENCY_ROUNDS || performance.now() - start < leastMs) {
    const alone = await round(APART_MS);
    apart.push(alone);
    // In a queue of n, a request has on average (n − 1) / 2 before it.
    const queuedMs = (sum(await round(0)) - sum(alone)) / count;
    extraMs.push((2 * queuedMs) / Math.max(1, count - 1));
  }
  const latencies = range(0, count).map((i) => figureOf(apart.map((times) => at(times, i))));
  return { latencies, requestMs: Math.max(0, median(extraMs)) };
}

/** Times count to the provider's answer: a browser's own progress runs ahead by its buffers. */
async function moveAtOnce(
  traffic: Traffic,
  latencies: readonly Figure[],
  sizes: readonly number[],
  first: number,
): Promise<Rates> {
  const plans = await Promise.all(sizes.map((size, index) => requestsFor(traffic, index, size)));
  const order = plans.map((_, i) => (first + i) % plans.length);
  const start = performance.now();
  const moved = await Promise.all(
    order.map(async (index) => {
      let bytes = 0;
      const repeat = async (request: Request, lane: number): Promise<void> => {
        if (lane > 0) await sleep(lane * LANE_GAP_MS);
        do {
          bytes += request.bytes;
          await request.send();
        } while (bytes + request.bytes / 2 < at(sizes, index));
      };
      await Promise.all(at(plans, index).map(repeat));
      return { bytes, ms: Math.max(1, performance.now() - start - at(latencies, index).value) };
    }),
  );
  return {
    each: plans
      .map((_, i) => at(moved, order.indexOf(i)))
      .map(({ bytes, ms }) => toMbit(bytes / ms)),
    total: toMbit(sum(moved.map(({ bytes }) => bytes)) / Math.max(...moved.map(({ ms }) => ms))),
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
