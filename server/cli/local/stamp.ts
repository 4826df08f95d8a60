import type { BigIntStats } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FileSource } from '../../../web/engine/index.ts';

/** File systems take their times from a clock that ticks. FAT's does so every two seconds. */
const TICK_MS = { fine: 20, coarse: 2000 };

/**
 * Gives `source` the stamp by which an upload knows it unread. A change within the tick of the last one
 * leaves the times as they are, so reading waits until that tick is over.
 */
export function withStamp(source: FileSource, stamp: string, stats: BigIntStats): FileSource {
  const tickMs = isCoarse(stats) ? TICK_MS.coarse : TICK_MS.fine;
  const leftMs = (): number => Number(stats.ctimeMs) + tickMs - Date.now();
  // The file system's clock is ahead, so nothing shows when its tick ends.
  if (leftMs() > 2 * tickMs) return source;
  const { read } = source;
  source.stamp = stamp;
  if (leftMs() <= 0) return source;
  source.read = async (offset, target) => {
    if (leftMs() > 0) await sleep(Math.min(2 * tickMs, leftMs()));
    return read(offset, target);
  };
  return source;
}

/** Whether its times may stay as they are through a change in the next two seconds. */
export function isCoarse({ ctimeNs }: BigIntStats): boolean {
  return ctimeNs % 1_000_000_000n === 0n;
}
