// How fast the stages of an upload can go, and what follows for its compression level and its
// workers. The lab predicts with the same functions. All speeds are MB/s of the files' data.

export const USUAL_LEVEL = 3;
/** The time that each of zstd's levels takes on source code, beside the usual one. */
export const LEVEL_COST = { 1: 0.7, 3: 1, 9: 7.5 } as const;
export type Level = keyof typeof LEVEL_COST;

/** Coding must be this much faster than the link, so that a poor moment does not leave it idle. */
const HEADROOM = 3;
/** A desktop's worker compresses at over five times this. */
const SLOW_DEVICE_SPEED = 30;

/** Of one worker, and `Infinity` for a stage that is left out. */
export interface StageSpeeds {
  fingerprint: number;
  /** At the usual level. */
  compress: number;
  encode: number;
}

export interface Pace {
  level: Level;
  workers: number;
}

/** The stages share the workers. Only one cuts and fingerprints, as each cut depends on the last. */
export function codingCeiling(stages: StageSpeeds, { level, workers }: Pace): number {
  const { fingerprint, compress, encode } = stages;
  const seconds = 1 / fingerprint + LEVEL_COST[level] / compress + 1 / encode;
  return Math.min(fingerprint, workers / seconds);
}

/**
 * The highest level that keeps the link full, and the fewest workers that do. A lower level costs
 * stored bytes for good, so it takes a device that is slow even at its `bestCompress`.
 */
export function choosePace(
  stages: StageSpeeds,
  link: number,
  mostWorkers: number,
  bestCompress = stages.compress,
): Pace {
  const levels: Level[] = Number.isFinite(stages.compress) ? [9, USUAL_LEVEL] : [USUAL_LEVEL];
  for (const level of levels) {
    for (let workers = 1; workers <= mostWorkers; workers++) {
      if (codingCeiling(stages, { level, workers }) >= HEADROOM * link) return { level, workers };
    }
  }
  const usual: Pace = { level: USUAL_LEVEL, workers: mostWorkers };
  const isHeldBack = codingCeiling({ ...stages, compress: bestCompress }, usual) < link;
  return isHeldBack && bestCompress < SLOW_DEVICE_SPEED ? { ...usual, level: 1 } : usual;
}
