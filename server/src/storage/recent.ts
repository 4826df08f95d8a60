/** Shares what `load` gives until it is `maxAgeMs` old. A failure is not remembered. */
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
