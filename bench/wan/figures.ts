import { conditionsOf, tippingPointMbit } from '../../web/lab/model/ceilings.ts';
import type { Cell, LabReport } from '../../web/lab/report.ts';
import type { Measurements, Result } from '../harness/report.ts';

const TOLERANCE = 0.15;

function isPredicted({ predictedSpeed, speed }: Cell): boolean {
  return Math.abs(predictedSpeed / speed.value - 1) <= TOLERANCE;
}

export function gridFigures(report: LabReport): Measurements {
  const { cells, devices } = report;
  const shareOf = (some: Cell[]): number => some.filter(isPredicted).length / some.length;
  const slowdowns = devices.flatMap(({ calibration, slowdown }) =>
    calibration ? calibration.value / slowdown : [],
  );
  const probes = probeResults(report);
  const sides = sidesOfTippingPoint(report);
  return {
    results: [...probes, ...tippingPoints(report), ...cells.map(cellResult)],
    ratios: {
      cellsWithin15Percent: shareOf(cells),
      streamingCellsWithin15Percent: shareOf(cells.filter(({ latencyMs }) => !latencyMs)),
      cellsBelowTippingPoint: sides.filter((side) => side < 1).length,
      cellsAboveTippingPoint: sides.filter((side) => side > 1).length,
      worstShapedRateError: worstError(
        probes.flatMap(({ value, parameters: { shapedMbit } }) =>
          shapedMbit ? value / Number(shapedMbit) : [],
        ),
      ),
      disturbedRuns: report.disturbance ? 1 : 0,
      worstSlowdownError: worstError(slowdowns),
    },
  };
}

/** Bytes of packs a second, over the rate that the uplink was set to. */
export function slowLinkFigures({ cells, links }: LabReport): Measurements {
  const results = cells.map(({ link, bytes, wireBytes, speed }): Result => {
    const shapedMbit = links.find(({ id }) => id === link)?.up.shapedMbit ?? Number.NaN;
    const value = (8 * speed.value * wireBytes) / bytes / shapedMbit;
    const parameters = { shapedMbit, bytes, emulated: true };
    return { name: 'slow-link-use', parameters, value, unit: 'of the link', spread: speed.spread };
  });
  return { results, ratios: { slowLinkUse: Math.min(...results.map(({ value }) => value)) } };
}

function cellResult(cell: Cell): Result {
  const { device, link, coding, emulated, bytes, bottleneck, speed } = cell;
  const predicted = Number(cell.predictedSpeed.toPrecision(3));
  return {
    name: cell.operation,
    parameters: { device, link, ...coding, emulated, bytes, bottleneck, predicted },
    value: speed.value,
    unit: 'MB/s',
    spread: speed.spread,
  };
}

function probeResults({ links }: LabReport): Result[] {
  return links.flatMap((link) =>
    (['up', 'down'] as const).map((direction) => {
      const { shapedMbit, totalMbit } = link[direction];
      const parameters = { link: link.id, direction, ...(shapedMbit ? { shapedMbit } : {}) };
      return { name: 'probe', parameters, value: totalMbit, unit: 'Mbit/s', spread: 0 };
    }),
  );
}

function tippingPoints({ devices }: LabReport): Result[] {
  return devices.flatMap((device) =>
    device.codings.map((speeds) => ({
      name: 'tipping-point',
      parameters: { device: device.id, ...speeds.coding, emulated: device.emulated },
      value: tippingPointMbit(conditionsOf(device, speeds, undefined, 'write')),
      unit: 'Mbit/s',
      spread: speeds.encode.allWorkers.spread,
    })),
  );
}

/** For each write over a link that all providers share: its bandwidth over the tipping point. */
function sidesOfTippingPoint({ cells, devices, links }: LabReport): number[] {
  return cells.flatMap((cell) => {
    const device = devices.find(({ id }) => id === cell.device);
    const speeds = device?.codings.find(({ coding }) => coding.scheme === cell.coding.scheme);
    const mbit = links.find(({ id }) => id === cell.link)?.up.linkMbit;
    if (cell.operation !== 'write' || !device || !speeds || !mbit) return [];
    return [mbit / tippingPointMbit(conditionsOf(device, speeds, undefined, 'write'))];
  });
}

/** NaN, which meets no target, when nothing was measured. */
function worstError(ratios: readonly number[]): number {
  if (ratios.length === 0) return Number.NaN;
  return Math.max(...ratios.map((ratio) => Math.abs(ratio - 1)));
}
