import * as v from 'valibot';
import { MAX_PIECES, SCHEMES, SECRET_SCHEMES } from '../engine/schemes/index.ts';
import { READ_MODES } from '../engine/transfer/index.ts';
import { KIB, MIB } from '../engine/util/index.ts';
import { DEVICE_IDS } from './emulation/devices.ts';
import { LINK_IDS } from './emulation/links.ts';

export const OPERATIONS = ['write', 'read', 'greedy-read', 'random-read'] as const;
/**
 * - write: until all n packs of every stripe are acknowledged.
 * - read: a whole file, in the settings' `readMode`.
 * - greedy-read: the same, asking all n providers.
 * - random-read: 4 KiB from one place after another, from only the pieces needed.
 */
export type Operation = (typeof OPERATIONS)[number];

function between(name: string, least: number, most: number, unit = '') {
  const message = `${name} must be from ${least} to ${most}${unit}.`;
  return v.pipe(v.number(message), v.minValue(least, message), v.maxValue(most, message));
}

function whole(name: string, least: number, most: number, unit = '') {
  return v.pipe(between(name, least, most, unit), v.integer(`${name} must be a whole number.`));
}

function someOf<const Item extends string>(name: string, items: readonly Item[], least: number) {
  return v.pipe(
    v.array(v.picklist(items)),
    v.minLength(least, `Choose at least one ${name}.`),
    v.transform((chosen) => items.filter((item) => chosen.includes(item))),
  );
}

export const SchemeIdSchema = v.picklist(SCHEMES.map(({ id }) => id));

/** What one run of the lab measures. Null leaves the choice to the lab. */
export const SettingsSchema = v.object({
  /** The primitives, the kernel builds, scaling with workers, and each scheme by k. */
  survey: v.boolean(),
  schemes: someOf('scheme', SchemeIdSchema.options, 1),
  k: v.nullable(whole('k', 1, MAX_PIECES)),
  r: v.nullable(whole('r', 0, MAX_PIECES)),
  /** For the secret-sharing schemes only. */
  z: v.nullable(whole('z', 1, MAX_PIECES)),
  devices: someOf('device class', DEVICE_IDS, 1),
  /** Replaces each device class's own count. */
  workers: v.nullable(whole('Workers', 1, 16)),
  /** With none, only coding is measured, which needs no provider. */
  links: someOf('link', LINK_IDS, 0),
  /** Replaces the round trip of every emulated link. */
  roundTripMs: v.nullable(between('The round trip', 0, 2000, ' ms')),
  operations: someOf('operation', OPERATIONS, 0),
  readMode: v.picklist(READ_MODES),
  /** Of each transfer. With null, as many as should take about `seconds`. */
  bytes: v.nullable(whole('The size', 4 * KIB, 1024 * MIB, ' bytes')),
  seconds: between('The time for a transfer', 0.1, 60, ' seconds'),
  repeats: whole('Repeats', 1, 20),
});

export type LabSettings = v.InferOutput<typeof SettingsSchema>;

/** Runs with transfers of a second or more also spend longer on what the model is fed. */
export function isThorough({ seconds }: LabSettings): boolean {
  return seconds >= 1;
}

/** "Test this device": about a minute. Without providers, `links` must be emptied. */
export const DEVICE_TEST: LabSettings = {
  survey: true,
  schemes: SECRET_SCHEMES.map(({ id }) => id),
  k: null,
  r: null,
  z: null,
  devices: ['this-device'],
  workers: null,
  links: ['unshaped'],
  roundTripMs: null,
  operations: ['write', 'read', 'random-read'],
  readMode: 'plain',
  bytes: null,
  seconds: 0.25,
  repeats: 3,
};
