import { chooseCoding, DEFAULT_SCHEME, MAX_PIECES } from '../../engine/schemes/index.ts';
import { at } from '../../engine/util/index.ts';
import type { Survey } from '../report.ts';
import { measureScaling } from './coding-speed.ts';
import { type Host, stepSeconds } from './duration.ts';
import type { Journal } from './journal.ts';
import { SURVEY_K } from './plan.ts';
import { type DeviceWorkers, withWorkers } from './workers.ts';

const MOST_WORKERS = 8;
const DEFAULT_CODING = { scheme: DEFAULT_SCHEME, k: 4, r: 2, z: 0 };

/** MB/s of one worker. Below it, fewer and smaller jobs keep a test from taking minutes. */
const SLOW_DEVICE_SPEED = 120;
const SLOW_DEVICE_K = [2, 8, 32];

export function isSlow({ workerSpeed }: Host): boolean {
  return workerSpeed < SLOW_DEVICE_SPEED;
}

/** Measures this device as it is. */
export async function surveyDevice(journal: Journal, pool: DeviceWorkers): Promise<Host> {
  const { settings, environment } = journal.report;
  const { surveyPart, schemeByK } = stepSeconds(settings);
  const most = Math.min(MOST_WORKERS, environment.cores + 1);
  const counts = [1, 2, 3, 4, 6, 8].filter((count) => count <= most);
  const scaling = await journal.step('Scaling with workers', surveyPart, () =>
    withWorkers({ ...pool.setUp, workers: most }, journal.signal, (wide) =>
      measureScaling(wide, DEFAULT_CODING, counts),
    ),
  );
  const speeds = scaling.map(({ speed }) => speed.value);
  const host = { workerSpeed: at(speeds, 0), parallelism: Math.max(...speeds) / at(speeds, 0) };
  if (settings.survey) {
    const primitives = await journal.step('Ciphers, hashes and random numbers', surveyPart, () =>
      pool.run((worker) => worker.timePrimitives()),
    );
    const kernels = await journal.step('SIMD against scalar', surveyPart, () =>
      pool.run((worker) => worker.timeKernels()),
    );
    const byK: Survey['byK'] = [];
    for (const id of settings.schemes) {
      for (const k of isSlow(host) ? SLOW_DEVICE_K : SURVEY_K) {
        const coding = chooseCoding(id, { k, r: 2 }, { providers: MAX_PIECES }, { z: 2 });
        const time = () => pool.run((worker) => worker.timeScheme(coding));
        byK.push(await journal.step(`${id} at k = ${k}`, schemeByK, time));
      }
    }
    journal.record({ survey: { primitives, kernels, scaling, byK } });
  }
  return host;
}
