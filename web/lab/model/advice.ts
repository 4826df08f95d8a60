import {
  type Coding,
  chooseCoding,
  DEFAULT_SCHEME,
  describeCoding,
  LayoutError,
  type LayoutLimits,
  type Scheme,
  schemeById,
} from '../../engine/schemes/index.ts';
import type { DeviceCoding } from '../report.ts';
import { type Expectation, expectDownload, expectUpload, type Situation } from './expectation.ts';

export const GOALS = ['vault-key', 'no-key', 'secret-sharing', 'deduplication'] as const;
/**
 * Who may be able to read a file: whoever unlocks the vault, any k providers, or more than z.
 * Deduplication shows providers which parts are equal. Advice never leads from one to another.
 */
export type Goal = (typeof GOALS)[number];

/** A smaller gain is not worth a change, even where it is beyond the noise. */
const WORTHWHILE = 1.15;

export interface Question extends Situation {
  /** What new files get today. */
  current: Coding;
  /** Of the vault that the advice is for. */
  limits?: LayoutLimits | undefined;
  /** Whether the device was busy or throttled. */
  isDisturbed?: boolean;
}

export interface Option {
  speeds: DeviceCoding;
  upload: Expectation;
  download: Expectation;
}

export interface Advice {
  /** Undefined if the run did not measure the current scheme. */
  now: Option | undefined;
  /** Only one that protects as well, and is faster beyond the noise. */
  better: Option | undefined;
  /** Whether the run measured anything else that could be advised. */
  hasRivals: boolean;
}

/** Undefined for a baseline, which hides nothing. */
export function goalMetBy({ family, keyHolder, deduplication }: Scheme): Goal | undefined {
  if (family === 'baseline') return undefined;
  if (deduplication) return 'deduplication';
  if (family === 'secret-sharing') return 'secret-sharing';
  return keyHolder === 'catalog' ? 'vault-key' : 'no-key';
}

export function advise(question: Question): Advice {
  const { current, device, isDisturbed } = question;
  // A layout changes the bytes on the wire far more than the speed of coding.
  const measured = device.codings.find(({ coding }) => coding.scheme === current.scheme);
  const now = measured && optionOf({ ...measured, coding: current }, question);
  const rivals = optionsOf(question).filter(({ speeds: { coding } }) => {
    const isSame = (['scheme', 'k', 'r', 'z'] as const).every((it) => coding[it] === current[it]);
    return !isSame && hidesAsWell(coding, current);
  });
  const hasRivals = rivals.length > 0;
  if (!now || (isDisturbed && dependsOnDevice(now))) return { now, better: undefined, hasRivals };
  const least = WORTHWHILE * roundTripSpeed(now, 1);
  const better = bestOf(rivals.filter((it) => roundTripSpeed(it, -1) > least));
  return { now, better, hasRivals };
}

/** For comparing the kinds of secrecy. Undefined if the run measured none of this kind that will do. */
export function fastestFor(goal: Goal, question: Question): Option | undefined {
  const options = optionsOf(question);
  return bestOf(options.filter((it) => goalMetBy(schemeById(it.speeds.coding.scheme)) === goal));
}

/** Those that fit the vault, and survive as many losses as it does. */
function optionsOf(question: Question): Option[] {
  const { device, current, limits } = question;
  const leastR = Math.max(1, current.r, limits?.maxR ?? 0);
  return device.codings
    .filter(({ coding }) => coding.r >= leastR && fits(coding, limits))
    .map((speeds) => optionOf(speeds, question));
}

function optionOf(speeds: DeviceCoding, situation: Situation): Option {
  return {
    speeds,
    upload: expectUpload(situation, speeds),
    download: expectDownload(situation, speeds),
  };
}

function hidesAsWell(coding: Coding, current: Coding): boolean {
  const [scheme, old] = [schemeById(coding.scheme), schemeById(current.scheme)];
  const goal = goalMetBy(old) ?? 'vault-key';
  if (goalMetBy(scheme) !== goal || scheme.deduplication !== old.deduplication) return false;
  if (goal === 'secret-sharing') return coding.z >= current.z;
  return goal === 'vault-key' || coding.k >= current.k;
}

/** Among near ties, the default scheme, or else the one with the cheapest small read. */
function bestOf(options: readonly Option[]): Option | undefined {
  const best = Math.max(...options.map((it) => roundTripSpeed(it, -1)));
  const near = options.filter((it) => WORTHWHILE * roundTripSpeed(it, 1) >= best);
  const smallRead = ({ speeds }: Option): number => describeCoding(speeds.coding).smallReadPieces;
  return (
    near.find(({ speeds }) => speeds.coding.scheme === DEFAULT_SCHEME) ??
    // The speeds are for new data, and only this kind sends nothing for the rest.
    near.find(({ speeds }) => schemeById(speeds.coding.scheme).deduplication === 'chunks') ??
    near.toSorted((a, b) => smallRead(a) - smallRead(b))[0]
  );
}

function dependsOnDevice({ upload, download }: Option): boolean {
  return upload.cause === 'device' || download.cause === 'device';
}

/**
 * Of storing a file and reading it once, at the `end` of the device's noise. All options share
 * one link and its providers, so their noise favours none.
 */
function roundTripSpeed({ upload, download }: Option, end: 1 | -1): number {
  const timeOf = ({ speed, cause, noise }: Expectation): number =>
    1 / (speed * (cause === 'device' ? 1 + end * noise : 1));
  return 1 / (timeOf(upload) + timeOf(download));
}

function fits(coding: Coding, limits: LayoutLimits = { providers: Infinity }): boolean {
  const { scheme, ...layout } = coding;
  try {
    chooseCoding(scheme, layout, limits);
    return true;
  } catch (error) {
    if (error instanceof LayoutError) return false;
    throw error;
  }
}
