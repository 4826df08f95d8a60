import { useState } from 'react';

interface Action {
  isBusy: boolean;
  error: unknown;
  run(task: () => Promise<unknown>): Promise<void>;
}

/** The state of something that a button starts, and that may fail. */
export function useAction(): Action {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>();
  const run = async (task: () => Promise<unknown>): Promise<void> => {
    setBusy(true);
    setError(undefined);
    await task().catch(setError);
    setBusy(false);
  };
  return { isBusy, error, run };
}
