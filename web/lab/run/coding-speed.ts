import { cutsChunks } from '../../engine/dedup/index.ts';
import type { Coding } from '../../engine/schemes/index.ts';
import { DATA_PIECE_BYTES, StripeShape } from '../../engine/schemes/index.ts';
import { moveScanJob, USUAL_LEVEL } from '../../engine/transfer/index.ts';
import { at, type Bytes, MIB, randomBytes, range } from '../../engine/util/index.ts';
import { figureOf, speedFigure } from '../measure/figure.ts';
import { interleave, type Task, timeOnce } from '../measure/interleave.ts';
import { sampleText } from '../measure/sample-text.ts';
import type { CodingSpeed, DeviceCoding, Figure } from '../report.ts';
import {
  encodeJob,
  encodeOnce,
  type RepeatedJob,
  scan,
  smallDecodeJob,
  wholeDecodeJob,
} from './coding-jobs.ts';
import type { DeviceWorkers } from './workers.ts';

// Microbenchmarks of a pool of workers, through the calls that transfers make. No provider is used.

/** A whole stripe is what a transfer codes. A part is quicker, but kinder to the cache. */
const EFFORTS = {
  thorough: { ofStripe: 1, rounds: 5 },
  brief: { ofStripe: 1 / 4, rounds: 3 },
  least: { ofStripe: 1 / 16, rounds: 3 },
};
export type Effort = keyof typeof EFFORTS;

/** Workers that waited for each other after every job would leave cores idle. */
const JOBS_IN_A_ROW = 4;
const SMALL_READS = 15;
const TEXT = { bytes: 2 * MIB, rounds: 3 };
const CALIBRATION = { rounds: 5, sampleMs: 0, warmUpMs: 0 };

function jobBytes(coding: Coding, effort: Effort): number {
  const rowBytes = coding.k * DATA_PIECE_BYTES;
  const rows = StripeShape.full(coding).length / rowBytes;
  return Math.ceil(rows * EFFORTS[effort].ofStripe) * rowBytes;
}

export async function measureCoding(
  pool: DeviceWorkers,
  coding: Coding,
  effort: Effort,
): Promise<DeviceCoding> {
  const bytes = jobBytes(coding, effort);
  const size = { bytes, rounds: EFFORTS[effort].rounds };
  const encoded = await encodeOnce(pool, coding, randomBytes(bytes));
  const forEachWorker = <Job>(make: () => Job): Job[] => range(0, pool.setUp.workers).map(make);
  const decodeFrom = async (firstPack: number): Promise<CodingSpeed> => {
    const jobs = forEachWorker(() => wholeDecodeJob(pool, encoded, firstPack));
    return speedOf(jobs, size, at(jobs, 0).check);
  };
  const small = smallDecodeJob(pool, encoded);
  await small.run();
  small.check();
  return {
    coding,
    fingerprint: cutsChunks(coding)
      ? await measureScan(pool, encoded.plain.slice(0, bytes), size.rounds)
      : undefined,
    decode: await decodeFrom(0),
    degradedDecode: await decodeFrom(coding.r),
    encode: await speedOf(
      forEachWorker(() => encodeJob(pool, encoded)),
      size,
    ),
    randomReadMs: figureOf(await timesOf(small.run, SMALL_READS)),
  };
}

async function measureScan(pool: DeviceWorkers, sample: Bytes, rounds: number): Promise<Figure> {
  let data = sample;
  const run = async (): Promise<void> => {
    ({ data } = await scan(pool, data));
  };
  await run();
  const times = await timesOf(run, rounds);
  return speedFigure(data.length, times);
}

export async function measureCompression(pool: DeviceWorkers): Promise<Figure> {
  const text = sampleText(TEXT.bytes);
  const times = [];
  // The first round loads zstd.
  for (let round = 0; round <= TEXT.rounds; round++) {
    const job = moveScanJob({ data: text.slice(), level: USUAL_LEVEL });
    times.push(await timeOnce(() => pool.run((worker) => worker.compress(job))));
  }
  return speedFigure(TEXT.bytes, times.slice(1));
}

/** MB/s with each number of workers encoding at once. */
export async function measureScaling(
  pool: DeviceWorkers,
  coding: Coding,
  counts: readonly number[],
): Promise<{ workers: number; speed: Figure }[]> {
  const data = randomBytes(jobBytes(coding, 'brief'));
  const sample = await encodeOnce(pool, coding, data);
  const jobs = range(0, Math.max(...counts)).map(() => encodeJob(pool, sample));
  const tasks = counts.map((count) => together(jobs.slice(0, count), JOBS_IN_A_ROW));
  const times = await interleave(tasks, { rounds: 5, sampleMs: 0, warmUpMs: 60 });
  return counts.map((workers, i) => ({
    workers,
    speed: speedFigure(workers * JOBS_IN_A_ROW * data.length, at(times, i)),
  }));
}

/** How many times longer one fixed loop takes in the worker when slowed, by the page's clock. */
export async function calibrate(pool: DeviceWorkers): Promise<Figure> {
  const times = await interleave(
    [() => pool.run((it) => it.plainLoop()), () => pool.run((it) => it.slowedLoop())],
    CALIBRATION,
  );
  return figureOf(at(times, 1).map((slowed, round) => slowed / at(at(times, 0), round)));
}

async function speedOf(
  jobs: readonly RepeatedJob[],
  { bytes, rounds }: { bytes: number; rounds: number },
  check?: () => void,
): Promise<CodingSpeed> {
  const first = at(jobs, 0);
  await together(jobs)();
  check?.();
  const [cold, one, all]: [number[], number[], number[]] = [[], [], []];
  for (let round = 0; round < rounds; round++) {
    first.chill();
    cold.push(await timeOnce(first.run));
    one.push(await timeOnce(first.run));
    if (jobs.length > 1) all.push(await timeOnce(together(jobs)));
  }
  return {
    oneWorker: speedFigure(bytes, one),
    allWorkers: speedFigure(jobs.length * bytes, jobs.length > 1 ? all : one),
    cold: speedFigure(bytes, cold),
  };
}

function together(jobs: readonly RepeatedJob[], inARow = 1): () => Promise<unknown> {
  return () => Promise.all(jobs.map((job) => timesOf(job.run, inARow)));
}

async function timesOf(task: Task, count: number): Promise<number[]> {
  const times = [];
  for (let i = 0; i < count; i++) times.push(await timeOnce(task));
  return times;
}
