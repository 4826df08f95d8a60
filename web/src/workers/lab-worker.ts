import { expose } from 'comlink';
import { loadCore } from '../engine/core/load.ts';
import type { Coding } from '../engine/schemes/registry.ts';
import { piecesNeeded } from '../engine/schemes/scheme.ts';
import { createCoder, type DecodeJob, type EncodeJob } from '../engine/transfer/coder.ts';
import type { WorkerSetUp } from '../lab/emulation/devices.ts';
import { calibrationLoop, Slowdown } from '../lab/emulation/slowdown.ts';
import { timeKernels, timePrimitives, timeScheme } from '../lab/measure/worker-tasks.ts';

// A coding worker that can be slowed, and can time things. Its name holds its set-up.

const { build, slowdown }: WorkerSetUp = JSON.parse(self.name);
const loading = loadCore(build);
const coder = createCoder(loading);
const slowed = new Slowdown(slowdown);

const labWorker = {
  ...coder,
  encode: (job: EncodeJob) =>
    slowed.run(`encode ${job.coding.scheme} ${job.plain.length}`, () => coder.encode(job)),
  decode: (job: DecodeJob) => slowed.run(kindOfDecoding(job), () => coder.decode(job)),
  plainLoop: async () => calibrationLoop(),
  slowedLoop: () => slowed.run('loop', calibrationLoop),
  timePrimitives: async () => timePrimitives(await loading),
  timeKernels: async () => timeKernels(await loading),
  timeScheme: async (coding: Coding) => timeScheme(await loading, coding),
};

export type LabWorker = typeof labWorker;

expose(labWorker);

function kindOfDecoding({ stripe, parts, target }: DecodeJob): string {
  const spares = parts.filter(({ index }) => index >= piecesNeeded(stripe));
  return `decode ${stripe.scheme} ${target.length} from ${parts.length} with ${spares.length}`;
}
