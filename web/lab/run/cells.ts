import { DATA_PIECE_BYTES, StripeShape } from '../../engine/schemes/index.ts';
import type { ReadMode } from '../../engine/transfer/index.ts';
import type { Bytes } from '../../engine/util/index.ts';
import { at, sum } from '../../engine/util/index.ts';
import { figureOf, speedFigure } from '../measure/figure.ts';
import { timeOnce } from '../measure/interleave.ts';
import { SMALL_READ_BYTES } from '../measure/scheme-workloads.ts';
import { megabytesPerSecond } from '../measure/statistics.ts';
import { checkBytes } from '../measure/workload.ts';
import { conditionsOf, steadyState } from '../model/ceilings.ts';
import {
  packsAsked,
  predictRead,
  predictSmallReads,
  predictWrite,
  type Scene,
  type SharingCost,
} from '../model/predict.ts';
import { chooseSize } from '../model/sizes.ts';
import { smallReadOffsets } from '../model/small-reads.ts';
import type { Bottleneck, Cell, DeviceCoding, DeviceResult, LinkResult } from '../report.ts';
import type { LabSettings, Operation } from '../settings.ts';
import type { SampleFiles } from './sample-files.ts';
import { dataOf, type Transfers } from './transfers.ts';

const SMALL_READS = { least: 4, most: 48 };
/** Of each stripe, while the clock runs. `SampleFiles` has compared all of it before. */
const SPOT_CHECK_BYTES = 1024;

export interface CellSetting {
  settings: LabSettings;
  device: DeviceResult;
  speeds: DeviceCoding;
  link: LinkResult;
  sharing: SharingCost | undefined;
  samples: SampleFiles;
  /** Larger files would take too long to store, over a real link that is slow upwards. */
  mostReadBytes: number;
  /** New for every sample, so that each starts as cold as a user's transfer does. */
  startTransfers(): Transfers;
}

/** A transfer whose size and prediction are settled before it first runs. */
interface Trial {
  bytes: number;
  predictedMs: number;
  bottleneck: Bottleneck;
  /** The milliseconds of each timed step. */
  run(transfers: Transfers): Promise<number[]>;
}

export async function measureCell(setting: CellSetting, operation: Operation): Promise<Cell> {
  const { settings, device, speeds, link } = setting;
  const trial = await prepare(setting, operation);
  const samples: number[][] = [];
  let wireBytes = 0;
  for (let repeat = 0; repeat < settings.repeats; repeat++) {
    const transfers = setting.startTransfers();
    samples.push(await trial.run(transfers));
    wireBytes = transfers.wireBytes;
  }
  return {
    device: device.id,
    link: link.id,
    coding: speeds.coding,
    operation,
    emulated: device.emulated || link.emulated,
    bytes: trial.bytes,
    wireBytes,
    speed: speedFigure(trial.bytes, samples.map(sum)),
    predictedSpeed: megabytesPerSecond(trial.bytes, trial.predictedMs),
    latencyMs: operation === 'random-read' ? figureOf(samples.flat()) : null,
    bottleneck: trial.bottleneck,
  };
}

function prepare(setting: CellSetting, operation: Operation): Trial | Promise<Trial> {
  if (operation === 'write') return writeTrial(setting);
  if (operation === 'random-read') return smallReadTrial(setting);
  return readTrial(setting, operation === 'read' ? setting.settings.readMode : 'greedy');
}

function writeTrial({ settings, device, speeds, link, sharing, samples }: CellSetting): Trial {
  const predict = (bytes: number): number =>
    predictWrite({ device, speeds, direction: link.up, sharing }, bytes);
  const { speed, bottleneck } = steadyState(conditionsOf(device, speeds, link, 'write'));
  const bytes =
    settings.bytes ?? chooseSize(speeds.coding, 1000 * settings.seconds, speed, predict);
  return {
    bytes,
    predictedMs: predict(bytes),
    bottleneck,
    run: async (transfers) => [await timeOnce(() => transfers.writeNew(samples.pattern, bytes))],
  };
}

async function readTrial(setting: CellSetting, mode: ReadMode): Promise<Trial> {
  const { settings, speeds, samples, mostReadBytes } = setting;
  const predict = (bytes: number): number => predictRead(downward(setting), bytes, mode);
  const { speed, bottleneck } = steadyRead(setting, mode);
  const wanted = chooseSize(speeds.coding, 1000 * settings.seconds, speed, predict);
  const bytes = settings.bytes ?? Math.min(wanted, mostReadBytes);
  const stripes = await samples.file(bytes);
  const run = async (transfers: Transfers): Promise<number[]> => {
    let received = 0;
    const take = (part: Bytes): void => {
      received += part.length;
      const from = Math.max(0, part.length - SPOT_CHECK_BYTES);
      checkBytes('A read', part.subarray(from), samples.pattern.subarray(from, part.length));
    };
    const milliseconds = await timeOnce(() =>
      transfers.read(stripes, stripes.map(dataOf), mode, take),
    );
    if (received !== bytes) throw new Error(`A read gave ${received} of ${bytes} bytes.`);
    return [milliseconds];
  };
  return { bytes, predictedMs: predict(bytes), bottleneck, run };
}

async function smallReadTrial(setting: CellSetting): Promise<Trial> {
  const { settings, speeds, samples } = setting;
  const stripes = await samples.file(speeds.coding.k * DATA_PIECE_BYTES);
  const stripe = at(stripes, 0);
  const shape = new StripeShape(stripe, stripe.length);
  const predict = (count: number): number =>
    predictSmallReads(downward(setting), shape, smallReadOffsets(shape, count));
  const rounds = Math.floor((500 * settings.seconds) / predict(SMALL_READS.least));
  const count = Math.min(SMALL_READS.most, Math.max(1, rounds) * SMALL_READS.least);
  const run = async (transfers: Transfers): Promise<number[]> => {
    for (const [hash, head] of samples.heads) transfers.context.heads.set(hash, head);
    const times = [];
    for (const offset of smallReadOffsets(shape, count)) {
      const extent = { stripe: stripe.id, offset, length: SMALL_READ_BYTES };
      const expected = samples.pattern.subarray(offset, offset + SMALL_READ_BYTES);
      const take = (part: Bytes): void => checkBytes('A random read', part, expected);
      times.push(await timeOnce(() => transfers.read(stripes, [extent], 'plain', take)));
    }
    return times;
  };
  const { bottleneck } = steadyRead(setting, 'plain');
  return { bytes: count * SMALL_READ_BYTES, predictedMs: predict(count), bottleneck, run };
}

function downward({ device, speeds, link, sharing }: CellSetting): Scene {
  return { device, speeds, direction: link.down, sharing };
}

function steadyRead(setting: CellSetting, mode: ReadMode): ReturnType<typeof steadyState> {
  const { device, speeds, link } = setting;
  const conditions = conditionsOf(device, speeds, link, mode === 'greedy' ? 'greedy-read' : 'read');
  const asked = packsAsked(downward(setting), mode);
  return steadyState({
    ...conditions,
    providerMbit: asked.map((i) => at(conditions.providerMbit, i)),
  });
}
