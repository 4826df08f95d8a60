import { useEffect, useState } from 'react';

interface Loaded<Value> {
  value?: Value;
  error?: unknown;
}

/** Runs `load` again whenever it changes. The last result stays until the next, so nothing flickers. */
export function useLoaded<Value>(load: () => Promise<Value>): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({});
  useEffect(() => {
    let isWanted = true;
    load().then(
      (value) => isWanted && setLoaded({ value }),
      (error) => isWanted && setLoaded({ error }),
    );
    return () => {
      isWanted = false;
    };
  }, [load]);
  return loaded;
}
