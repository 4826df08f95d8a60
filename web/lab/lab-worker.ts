import { expose } from 'comlink';
import { loadCore } from '../engine/core/index.ts';
import type { Coding } from '../engine/schemes/index.ts';
import { piecesNeeded } from '../engine/schemes/index.ts';
import {
  type CompressJob,
  createCoder,
  type DecodeJob,
  type EncodeJob,
  type ScanJob,
} from '../engine/transfer/index.ts';
import { type Bytes, MIB } from '../engine/util/index.ts';
import type { WorkerSetUp } from './emulation/devices.ts';
import { calibrationLoop, Slowdown } from './emulation/slowdown.ts';
import { spin } from './measure/load.ts';
import { timeKernels, timePrimitives, timeScheme } from './measure/worker-tasks.ts';

// A coding worker that can be slowed, and can time things. Its name holds its set-up.

const { build, slowdown }: WorkerSetUp = JSON.parse(self.name);
const loading = loadCore(build);
const coder = createCoder(loading);
const slowed = new Slowdown(slowdown);

const labWorker = {
  ...coder,
  scan: (job: ScanJob) => runSlowed('scan', job.data, () => coder.scan(job)),
  compress: (job: CompressJob) => runSlowed('compress', job.data, () => coder.compress(job)),
  encode: (job: EncodeJob) =>
    runSlowed(`encode ${job.coding.scheme}`, job.plain, () => coder.encode(job)),
  decode: (job: DecodeJob) => runSlowed(kindOfDecoding(job), job.target, () => coder.decode(job)),
  spin: async (ms: number) => spin(ms),
  plainLoop: async () => calibrationLoop(),
  slowedLoop: () => slowed.run('loop', 1, calibrationLoop),
  timePrimitives: async () => timePrimitives(await loading),
  timeKernels: async () => timeKernels(await loading),
  timeScheme: async (coding: Coding) => timeScheme(await loading, coding),
};

export type LabWorker = typeof labWorker;

expose(labWorker);

/** A small job's time is mostly its fixed costs, and too short for the clock to scale it up. */
function runSlowed<Result>(
  kind: string,
  { length }: Bytes,
  job: () => Promise<Result>,
): Promise<Result> {
  return slowed.run(length < MIB ? `${kind}, ${length} bytes` : kind, length, job);
}

function kindOfDecoding({ stripe, parts }: DecodeJob): string {
  const spares = parts.filter(({ index }) => index >= piecesNeeded(stripe));
  return `decode ${stripe.scheme} from ${parts.length} with ${spares.length}`;
}
