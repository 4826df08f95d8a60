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

/** Nodes sync each pack to disk, so two slow cores upload at about half of this. */
const LOCAL_STACK_MBIT = { up: 900, down: 2000 };
const DESKTOP: Host = { workerSpeed: 500, parallelism: 2 };
/** A worker's speed among the schemes, over its speed at the default one. */
const OF_DEFAULT_SCHEME = { up: 0.5, down: 0.9 };

export interface Host {
  /** MB/s at which one worker encodes with the default scheme. */
  workerSpeed: number;
  /** How many workers it runs at full speed at once. */
  parallelism: number;
}

/** What runs have found out. The rest is assumed. */
export interface Measured {
  host?: Host;
  /** The way to the providers, unshaped. */
  link?: LinkResult;
}

export interface Way extends Measured {
  place: LabPlace;
}

interface CellKey {
  coding: Coding;
  device: DeviceId;
  link: LinkId;
  operation: Operation;
}

export function stepSeconds(settings: LabSettings, host = DESKTOP) {
  const thorough = isThorough(settings);
  // A thorough run codes whole stripes on any device, where a quick one takes less on a slow one.
  const codingSeconds = thorough ? (1.4 * DESKTOP.workerSpeed) / host.workerSpeed : 0.5;
  return {
    surveyPart: 0.8,
    schemeByK: 0.2,
    coding: (id: DeviceId) => 0.2 + codingSeconds * (DEVICE_CLASSES[id].emulation?.slowdown ?? 1),
    link: thorough ? 18 : 10,
  };
}

export function cellSeconds(settings: LabSettings, way: Way, cell: CellKey): number {
  const { bytes, seconds, repeats } = settings;
  const { operation } = cell;
  if (bytes === null || operation === 'random-read') return 1.4 * seconds * repeats + 0.1;
  return repeats * (bytes / 1e6 / speedOf(settings, way, { ...cell, operation }) + 0.1);
}

/** A file of a set size is stored and read back once, before the first of its reads. */
export function storingSeconds(settings: LabSettings, way: Way, coding: Coding): number {
  if (settings.bytes === null || !settings.operations.some(readsFile)) return 0;
  const cell = { coding, device: 'this-device', link: 'unshaped' } as const;
  const once = (operation: Operation): number =>
    cellSeconds({ ...settings, repeats: 1 }, way, { ...cell, operation });
  return once('write') + once('read');
}

export function readsFile(operation: Operation): boolean {
  return operation === 'read' || operation === 'greedy-read';
}

/** Of all transfers with one coding. */
export function transferSeconds(settings: LabSettings, way: Way, coding: Coding): number {
  const { devices, links, operations } = settings;
  const cells = devices.flatMap((device) =>
    links.flatMap((link) => operations.map((operation) => ({ coding, device, link, operation }))),
  );
  if (cells.length === 0) return 0;
  const transfers = cells.map((cell) => cellSeconds(settings, way, cell));
  return storingSeconds(settings, way, coding) + sum(transfers);
}

function speedOf(
  settings: LabSettings,
  { place, host = DESKTOP, link: measured }: Way,
  { coding, device, link, operation }: CellKey & { operation: Streaming },
): number {
  const side = operation === 'write' ? 'up' : 'down';
  const { workers = Infinity, slowdown = 1 } = DEVICE_CLASSES[device].emulation ?? {};
  const workerSpeed = host.workerSpeed * OF_DEFAULT_SCHEME[side];
  const atOnce = Math.min(host.parallelism, settings.workers ?? workers);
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
    codingSpeed: (atOnce * workerSpeed) / slowdown,
    processorSpeed: host.parallelism * workerSpeed,
    linkMbit: (shape ? shape[`${side}Mbit`] : real ? real.linkMbit : assumed) ?? Infinity,
    stackMbit: real?.stackMbit ?? (place.isLocal && !real ? LOCAL_STACK_MBIT[side] : Infinity),
    providerMbit,
  }).speed;
}
