import type { Figure } from '../report.ts';
import { megabytesPerSecond, summarize } from './statistics.ts';

export function figureOf(samples: readonly number[]): Figure {
  return { ...summarize(samples), samples: samples.length };
}

/** In MB/s. */
export function speedFigure(bytes: number, milliseconds: readonly number[]): Figure {
  return figureOf(milliseconds.map((each) => megabytesPerSecond(bytes, each)));
}
