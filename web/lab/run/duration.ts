import type { Coding } from '../../engine/schemes/index.ts';
import { sum } from '../../engine/util/index.ts';
import { DEVICE_CLASSES, type DeviceId } from '../emulation/devices.ts';
import { LINK_CLASSES, type LinkId } from '../emulation/links.ts';
import { type Streaming, steadyState } from '../model/ceilings.ts';
import { ASSUMED_LINK } from '../model/suppose.ts';
import type { LinkResult } from '../report.ts';
import { isThorough, type LabSettings, type Operation } from '../settings.ts';
import type { LabPlace } from './place.ts';

// How long the steps of a run take, in seconds, before they are measured.

const LOCAL_STACK_MBIT = { up: 1500, down: 2500 };
/** MB/s of one desktop worker, among the schemes. */
const WORKER_SPEED = { up: 250, down: 450 };

/** Where transfers go, and that way's rates if a run has measured them. */
export interface Way {
  place: LabPlace;
  measured: LinkResult | undefined;
}

interface CellKey {
  coding: Coding;
  device: DeviceId;
  link: LinkId;
  operation: Operation;
}

export function stepSeconds(settings: LabSettings) {
  const thorough = isThorough(settings);
  return {
    surveyPart: 0.8,
    schemeByK: 0.2,
    coding: (id: DeviceId) =>
      0.2 + (thorough ? 1.4 : 0.5) * (DEVICE_CLASSES[id].emulation?.slowdown ?? 1),
    link: thorough ? 18 : 10,
  };
}

export function cellSeconds(settings: LabSettings, way: Way, cell: CellKey): number {
  const { bytes, seconds, repeats } = settings;
  const { operation } = cell;
  if (bytes === null || operation === 'random-read') return 1.4 * seconds * repeats + 0.1;
  return repeats * (bytes / 1e6 / speedOf(settings, way, { ...cell, operation }) + 0.1);
}

/** Of all transfers with one coding. A file to read is first stored and read back, once. */
export function transferSeconds(settings: LabSettings, way: Way, coding: Coding): number {
  const { devices, links, operations } = settings;
  const cells = devices.flatMap((device) =>
    links.flatMap((link) => operations.map((operation) => ({ coding, device, link, operation }))),
  );
  const isRead = cells.some(({ operation }) => operation === 'read' || operation === 'greedy-read');
  const once = (operation: Operation): number =>
    cellSeconds({ ...settings, repeats: 1 }, way, {
      coding,
      device: 'this-device',
      link: 'unshaped',
      operation,
    });
  const storing = isRead && settings.bytes !== null ? once('write') + once('read') : 0;
  return storing + sum(cells.map((cell) => cellSeconds(settings, way, cell)));
}

function speedOf(
  settings: LabSettings,
  { place, measured }: Way,
  { coding, device, link, operation }: CellKey & { operation: Streaming },
): number {
  const side = operation === 'write' ? 'up' : 'down';
  const { workers = 2, slowdown = 1 } = DEVICE_CLASSES[device].emulation ?? {};
  const codingSpeed = (Math.min(2, settings.workers ?? workers) * WORKER_SPEED[side]) / slowdown;
  const real = measured?.[side];
  const shape = LINK_CLASSES[link].shape?.(place.providers.length);
  const assumed = place.isLocal ? Infinity : ASSUMED_LINK[side];
  const limits = shape
    ? shape.providers.map((it) => it[`${side}Mbit`])
    : (real?.providers.map((it) => it.limitMbit) ?? []);
  const providerMbit = limits.map((it) => it ?? Infinity);
  // These reads come from the fastest providers.
  if (operation === 'read' && ['hedged', 'greedy'].includes(settings.readMode))
    providerMbit.sort((a, b) => (a === b ? 0 : b - a));
  return steadyState({
    coding,
    operation,
    codingSpeed,
    processorSpeed: 2 * WORKER_SPEED[side],
    linkMbit: (shape ? shape[`${side}Mbit`] : real ? real.linkMbit : assumed) ?? Infinity,
    stackMbit: real?.stackMbit ?? (place.isLocal && !real ? LOCAL_STACK_MBIT[side] : Infinity),
    providerMbit,
  }).speed;
}
