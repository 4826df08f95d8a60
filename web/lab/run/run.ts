import { CORE_BUILDS, detectBuild } from '../../engine/core/index.ts';
import type { Coding } from '../../engine/schemes/index.ts';
import { abortScope, at } from '../../engine/util/index.ts';
import { usualWorkerCount } from '../../platform/platform.ts';
import { DEVICE_CLASSES, type DeviceId, type WorkerSetUp } from '../emulation/devices.ts';
import { DISTURBANCE_NOTES, LOOPBACK_NOTE } from '../notes.ts';
import { type DeviceResult, type LabReport, REPORT_FORMAT, REPORT_VERSION } from '../report.ts';
import { isThorough, type LabSettings } from '../settings.ts';
import { calibrate, type Effort, measureCoding, measureCompression } from './coding-speed.ts';
import { stepSeconds } from './duration.ts';
import { describeEnvironment } from './environment.ts';
import { Grid } from './grid.ts';
import { Journal, type RunOptions } from './journal.ts';
import { LoadWatch } from './load-watch.ts';
import type { LabPlace } from './place.ts';
import { planLab } from './plan.ts';
import { TestPacks } from './route.ts';
import { isSlow, surveyDevice } from './survey.ts';
import { DeviceWorkers } from './workers.ts';

const HIDDEN_NOTE = 'The tab was hidden for part of the run. Browsers slow such tabs down.';

/** However it ends, it first stops its workers and deletes the packs that it stored. */
export async function runLab(
  request: LabSettings,
  place: LabPlace | undefined,
  options: RunOptions,
): Promise<LabReport> {
  const { settings, codings } = planLab(request, place);
  const environment = describeEnvironment(await detectBuild());
  const { signal, abort } = abortScope(options.signal);
  const empty = { survey: null, devices: [], links: [], cells: [], notes: [] };
  const journal = new Journal(
    { format: REPORT_FORMAT, version: REPORT_VERSION, environment, settings, ...empty },
    (measured) => planLab(settings, place, measured).seconds,
    { ...options, signal },
  );
  const noteIfHidden = (): void => (document.hidden ? journal.note(HIDDEN_NOTE) : undefined);
  document.addEventListener('visibilitychange', noteIfHidden, { signal });
  const testPacks = place && settings.links.length > 0 ? new TestPacks(place) : undefined;
  if (testPacks && place?.isLocal) journal.note(LOOPBACK_NOTE);
  try {
    const own = new DeviceWorkers(
      { workers: usualWorkerCount(), build: environment.build, slowdown: 1 },
      signal,
    );
    const load = new LoadWatch(journal);
    await load.check();
    const host = await surveyDevice(journal, own);
    journal.learn({ host });
    await load.check();
    const grid = place && testPacks && new Grid(journal, place, testPacks, own);
    await grid?.probeLinks();
    const pools = settings.devices.map(
      (id) => new DeviceWorkers(setUpFor(id, own.setUp, settings), signal),
    );
    await describeDevices(journal, pools, host.parallelism);
    const quick = isSlow(host) ? 'least' : 'brief';
    const effort = isThorough(settings) ? 'thorough' : quick;
    await load.check();
    for (const coding of codings) {
      await measureScheme(journal, coding, effort, pools, grid);
      await load.check();
    }
  } catch (error) {
    options.signal.throwIfAborted();
    throw error;
  } finally {
    abort();
    const { disturbance } = journal.report;
    if (disturbance) journal.note(DISTURBANCE_NOTES[disturbance]);
    journal.note(...((await testPacks?.deleteAll()) ?? []));
  }
  return journal.report;
}

/** A class gets a plainer build than its own if this browser has no better. */
function setUpFor(id: DeviceId, own: WorkerSetUp, { workers }: LabSettings): WorkerSetUp {
  const wanted = DEVICE_CLASSES[id].emulation ?? own;
  const plainest = Math.max(...[wanted, own].map(({ build }) => CORE_BUILDS.indexOf(build)));
  return { ...wanted, workers: workers ?? wanted.workers, build: at(CORE_BUILDS, plainest) };
}

async function describeDevices(
  journal: Journal,
  pools: DeviceWorkers[],
  parallelism: number,
): Promise<void> {
  const devices: DeviceResult[] = [];
  for (const [index, id] of journal.report.settings.devices.entries()) {
    const pool = at(pools, index);
    const calibration = pool.setUp.slowdown > 1 ? await calibrate(pool) : null;
    const emulated = DEVICE_CLASSES[id].emulation !== undefined;
    const compress = await measureCompression(pool);
    devices.push({ id, emulated, ...pool.setUp, calibration, parallelism, compress, codings: [] });
  }
  journal.record({ devices });
}

/** Each device's transfers follow its microbenchmarks at once, as a machine's speed drifts. */
async function measureScheme(
  journal: Journal,
  coding: Coding,
  effort: Effort,
  pools: readonly DeviceWorkers[],
  grid: Grid | undefined,
): Promise<void> {
  const { settings } = journal.report;
  const samples = grid?.samplesFor(coding);
  for (const [index, pool] of pools.entries()) {
    const before = at(journal.report.devices, index);
    const where = DEVICE_CLASSES[before.id].label + (before.emulated ? ' (emulated)' : '');
    const step = `${coding.scheme} coding: ${where}`;
    const seconds = stepSeconds(settings, journal.measured.host).coding(before.id);
    const speeds = await journal.step(step, seconds, () => measureCoding(pool, coding, effort));
    const device = { ...before, codings: [...before.codings, speeds] };
    journal.record({ devices: journal.report.devices.with(index, device) });
    if (samples) await grid?.measure(device, pool, samples);
  }
}
