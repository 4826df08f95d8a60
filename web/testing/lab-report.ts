import { chooseCoding } from '../engine/schemes/layouts.ts';
import type { SchemeId } from '../engine/schemes/registry.ts';
import { range } from '../engine/util/lists.ts';
import {
  type DeviceResult,
  type DirectionResult,
  type Figure,
  type LabReport,
  type LinkResult,
  REPORT_FORMAT,
  REPORT_VERSION,
} from '../lab/report.ts';
import { DEVICE_TEST } from '../lab/settings.ts';

// Results of the lab with round numbers, on six providers.

function figure(value: number): Figure {
  return { value, spread: 0.1, samples: 5 };
}

/** Each scheme encodes at the MB/s given, and decodes twice as fast. */
export function deviceWith(speeds: Partial<Record<SchemeId, number>>): DeviceResult {
  const job = (value: number) => ({
    oneWorker: figure(value),
    allWorkers: figure(value),
    cold: figure(value),
  });
  const codings = Object.entries(speeds).map(([id, speed]) => ({
    coding: chooseCoding(id, {}, { providers: 6 }),
    encode: job(speed),
    decode: job(2 * speed),
    degradedDecode: job(speed),
    randomReadMs: figure(1),
  }));
  return {
    id: 'this-device',
    emulated: false,
    workers: 1,
    build: 'simd',
    slowdown: 1,
    calibration: null,
    parallelism: 2,
    codings,
  };
}

export function linkWith(upMbit: number, downMbit: number): LinkResult {
  const direction = (mbit: number): DirectionResult => ({
    shapedMbit: null,
    totalMbit: mbit,
    linkMbit: mbit,
    stackMbit: null,
    requestMs: 0,
    providers: range(1, 7).map((number) => ({
      label: `Node ${number}`,
      mbit: mbit / 6,
      limitMbit: null,
      latencyMs: figure(20),
    })),
  });
  return { id: 'unshaped', emulated: false, up: direction(upMbit), down: direction(downMbit) };
}

export function reportWith(changes: Partial<LabReport> = {}): LabReport {
  return {
    format: REPORT_FORMAT,
    version: REPORT_VERSION,
    environment: {
      name: 'Laptop',
      date: '2026-01-02T03:04:05.000Z',
      userAgent: 'Test',
      cores: 2,
      build: 'simd',
    },
    settings: DEVICE_TEST,
    survey: null,
    devices: [deviceWith({ 'aes-rs': 100 })],
    links: [linkWith(12, 80)],
    cells: [],
    notes: [],
    ...changes,
  };
}
