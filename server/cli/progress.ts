import { SingleBar } from 'cli-progress';
import type { Bytes } from '../../web/engine/index.ts';
import { formatBytes, formatDuration } from '../../web/engine/index.ts';
import { isAnimated } from './output.ts';

const SAMPLE_EVERY_MS = 200;
/** Ten seconds: data moves a stripe at a time, and a shorter view makes the speed jump. */
const SAMPLES_KEPT = 50;

export interface Progress {
  doneBytes: number;
  totalBytes: number;
}

/** `fraction` is from 0 to 1. */
export type Show = (fraction: number, figures: string) => void;

/** Shows a bar on standard error while `task` runs, if that is a terminal. */
export async function withStatus<Result>(task: (show: Show) => Promise<Result>): Promise<Result> {
  if (!isAnimated()) return task(() => {});
  const bar = new SingleBar({
    format: '[{bar}] {percentage}%  {figures}',
    barsize: 20,
    clearOnComplete: true,
    forceRedraw: true,
    // This cuts long lines. The default changes a terminal mode, which a kill would leave set.
    linewrap: true,
  });
  bar.start(1, 0, { figures: '' });
  try {
    return await task((fraction, figures) => bar.update(fraction, { figures }));
  } finally {
    bar.stop();
  }
}

/** A bar of bytes, with their speed and the time left. */
export function withProgress<Result>(
  measure: () => Progress,
  task: () => Promise<Result>,
): Promise<Result> {
  return withStatus((show) => {
    const samples = [{ time: performance.now(), doneBytes: 0 }];
    const timer = setInterval(() => {
      const { doneBytes, totalBytes } = measure();
      const time = performance.now();
      const [oldest = { time: 0, doneBytes: 0 }] = samples;
      if (samples.push({ time, doneBytes }) > SAMPLES_KEPT) samples.shift();
      const speed = (1000 * (doneBytes - oldest.doneBytes)) / (time - oldest.time);
      const figures = describeProgress({ doneBytes, totalBytes }, speed);
      show(totalBytes === 0 ? 0 : doneBytes / totalBytes, figures);
    }, SAMPLE_EVERY_MS);
    return task().finally(() => clearInterval(timer));
  });
}

export function describeProgress(
  { doneBytes, totalBytes }: Progress,
  bytesPerSecond: number,
): string {
  const amount = `${formatBytes(doneBytes)} of ${formatBytes(totalBytes)}`;
  if (doneBytes >= totalBytes) return `${amount}, finishing`;
  if (bytesPerSecond <= 0) return amount;
  const left = formatDuration((totalBytes - doneBytes) / bytesPerSecond);
  return `${amount}, ${formatBytes(bytesPerSecond)}/s, ${left} left`;
}

/** Adds the bytes to `progress` as they pass. */
export async function* counted(
  bytes: AsyncIterable<Bytes>,
  progress: Progress,
): AsyncGenerator<Bytes> {
  for await (const part of bytes) {
    progress.doneBytes += part.length;
    yield part;
  }
}
