import { CORE_BUILDS, type Core, loadCore } from '../../engine/core/index.ts';
import type { Coding } from '../../engine/schemes/index.ts';
import { DATA_PIECE_BYTES } from '../../engine/schemes/index.ts';
import { at, MIB, randomBytes } from '../../engine/util/index.ts';
import type { Figure, Survey } from '../report.ts';
import { figureOf, speedFigure } from './figure.ts';
import { interleave, type Timing } from './interleave.ts';
import { kernelWorkload, MEASURABLES, primitiveWorkload } from './primitive-workloads.ts';
import { SCHEME_OPERATIONS, schemeWorkload } from './scheme-workloads.ts';
import type { Workload } from './workload.ts';

// The survey's measurements, each of which runs inside one worker.

/** One chunk at k = 32. */
const DATA_BYTES = 2 * MIB;
const STEADY: Timing = { rounds: 7, sampleMs: 10, warmUpMs: 20 };
const BRIEF: Timing = { rounds: 3, sampleMs: 3, warmUpMs: 0 };

export async function timePrimitives(core: Core): Promise<Survey['primitives']> {
  const data = randomBytes(DATA_BYTES);
  const calls = { callBytes: DATA_PIECE_BYTES, atOnce: 1 };
  const workloads = await Promise.all(
    MEASURABLES.map((primitive) => primitiveWorkload(core, primitive, data, calls)),
  );
  const speeds = await speedsOf(workloads);
  return MEASURABLES.map((primitive, i) => ({ primitive, speed: at(speeds, i) }));
}

/** This core's build, and the plainer ones. */
export async function timeKernels(core: Core): Promise<Survey['kernels']> {
  const builds = CORE_BUILDS.slice(CORE_BUILDS.indexOf(core.build));
  const data = randomBytes(DATA_BYTES);
  const pieces = { pieceBytes: DATA_PIECE_BYTES, dataPieces: 8 };
  const matrix = core.reedSolomonParity(pieces.dataPieces, 2);
  const cores = await Promise.all(builds.map((build) => loadCore(build)));
  const speeds = await speedsOf(cores.map((each) => kernelWorkload(each, matrix, data, pieces)));
  return builds.map((build, i) => ({ build, speed: at(speeds, i) }));
}

export async function timeScheme(core: Core, coding: Coding): Promise<Survey['byK'][number]> {
  const setting = { coding, plain: randomBytes(DATA_BYTES), hashing: false };
  const runs = [];
  for (const operation of SCHEME_OPERATIONS) {
    runs.push((await schemeWorkload(core, operation, setting)).run);
  }
  const times = await interleave(runs, BRIEF);
  return {
    coding,
    encode: speedFigure(DATA_BYTES, at(times, 0)),
    decode: speedFigure(DATA_BYTES, at(times, 1)),
    degradedDecode: speedFigure(DATA_BYTES, at(times, 2)),
    randomReadMs: figureOf(at(times, 3)),
  };
}

async function speedsOf(workloads: readonly Workload[]): Promise<Figure[]> {
  const runs = workloads.map(({ run }) => run);
  const times = await interleave(runs, STEADY);
  return workloads.map(({ bytes }, i) => speedFigure(bytes, at(times, i)));
}
