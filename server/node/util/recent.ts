import { setTimeout } from 'node:timers/promises';

const COSTLY = { shareOfTime: 1 / 20, maxWaitMs: 2000 };

/** Caches the result of `load` until it is `maxAgeMs` old. A failure is not cached. */
export function recent<T>(maxAgeMs: number, load: () => Promise<T>): () => Promise<T> {
  let latest: { value: Promise<T>; until: number } | undefined;
  return () => {
    if (latest && performance.now() < latest.until) return latest.value;
    const loading = { until: performance.now() + maxAgeMs, value: load() };
    loading.value.catch(() => {
      loading.until = 0;
    });
    latest = loading;
    return loading.value;
  };
}

/** For a figure that can take long: `load` gets a bounded share of the time, and nobody waits long. */
export function costly<T>(load: () => Promise<T>): () => Promise<T | undefined> {
  let latest: T | undefined;
  let dueAt = 0;
  const refresh = async () => {
    const startedAt = performance.now();
    dueAt = Number.POSITIVE_INFINITY;
    latest = await load().catch(() => undefined);
    dueAt = startedAt + (performance.now() - startedAt) / COSTLY.shareOfTime;
  };
  return async () => {
    if (performance.now() >= dueAt) {
      await Promise.race([refresh(), setTimeout(COSTLY.maxWaitMs, undefined, { ref: false })]);
    }
    return latest;
  };
}
