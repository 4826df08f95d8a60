import { expose } from 'comlink';
import { loadCore } from '../engine/core/load.ts';
import type { Coding } from '../engine/schemes/registry.ts';
import { createCoder, type DecodeJob, type EncodeJob } from '../engine/transfer/coder.ts';
import type { WorkerSetUp } from '../lab/emulation/devices.ts';
import { calibrationLoop, slowDown } from '../lab/emulation/slowdown.ts';
import { timeKernels, timePrimitives, timeScheme } from '../lab/measure/worker-tasks.ts';

// A coding worker that can be slowed, and can time things. Its name holds its set-up.

const { build, slowdown }: WorkerSetUp = JSON.parse(self.name);
const loading = loadCore(build);
const coder = createCoder(loading);

const labWorker = {
  ...coder,
  encode: (job: EncodeJob) => slowDown(slowdown, () => coder.encode(job)),
  decode: (job: DecodeJob) => slowDown(slowdown, () => coder.decode(job)),
  plainLoop: async () => calibrationLoop(),
  slowedLoop: () => slowDown(slowdown, calibrationLoop),
  timePrimitives: async () => timePrimitives(await loading),
  timeKernels: async () => timeKernels(await loading),
  timeScheme: async (coding: Coding) => timeScheme(await loading, coding),
};

export type LabWorker = typeof labWorker;

expose(labWorker);
