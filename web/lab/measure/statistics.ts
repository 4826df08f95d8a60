/** Interpolates between neighbours. `fraction` is from 0 to 1. */
export function quantile(samples: readonly number[], fraction: number): number {
  if (samples.length === 0) throw new RangeError('There are no samples.');
  const sorted = samples.toSorted((a, b) => a - b);
  const position = fraction * (sorted.length - 1);
  const below = sorted[Math.floor(position)] as number;
  const above = sorted[Math.ceil(position)] as number;
  return below + (above - below) * (position % 1);
}

export function median(samples: readonly number[]): number {
  return quantile(samples, 0.5);
}

/** The median, and the interquartile range as a fraction of it. */
export function summarize(samples: readonly number[]): { value: number; spread: number } {
  const value = median(samples);
  const range = quantile(samples, 0.75) - quantile(samples, 0.25);
  return { value, spread: range === 0 ? 0 : range / value };
}

/**
 * The median of the rounds' own ratios. When the machine's speed changes during a run, two
 * separate medians can land on different sides of the change; neighbours in one round do not.
 */
export function pairedRatio(above: readonly number[], below: readonly number[]): number {
  return median(above.map((sample, round) => sample / (below[round] as number)));
}

export function geometricMean(values: readonly number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/** MB is 10^6 bytes. */
export function megabytesPerSecond(bytes: number, milliseconds: number): number {
  return bytes / 1000 / milliseconds;
}
