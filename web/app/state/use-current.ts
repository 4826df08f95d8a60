import { useEffect, useState } from 'react';
import type { Store } from './store.ts';

export interface Current<Value> {
  value?: Value;
  error?: unknown;
}

/**
 * Runs `load` again after `changes` has changed. A run is never cut short for that, so that a slow
 * one still ends while an upload keeps changing things. A new `load` does abort the last.
 */
export function useCurrent<Value>(
  load: (signal: AbortSignal) => Promise<Value>,
  changes: Pick<Store<unknown>, 'subscribe'>,
): Current<Value> {
  const [current, setCurrent] = useState<Current<Value>>({});
  useEffect(() => {
    const stopping = new AbortController();
    const { signal } = stopping;
    let [isRunning, isStale] = [false, false];
    const run = async (): Promise<void> => {
      isStale = true;
      if (isRunning) return;
      for (isRunning = true; isStale && !signal.aborted; ) {
        isStale = false;
        const outcome = await load(signal).then(
          (value) => ({ value }),
          (error) => ({ error }),
        );
        if (!signal.aborted) setCurrent(outcome);
      }
      isRunning = false;
    };
    setCurrent((last) => ('error' in last ? {} : last));
    void run();
    const unsubscribe = changes.subscribe(run);
    return () => {
      unsubscribe();
      stopping.abort();
    };
  }, [load, changes]);
  return current;
}
