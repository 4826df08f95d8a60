import { useEffect } from 'react';
import { keepShell } from '../../platform/service-workers.ts';

const DELAY_MS = 10_000;

/** Has the app's files kept for offline use, once the first screen and the user's first request are served. */
export function useOfflineCopy(isLoading: boolean): void {
  useEffect(() => {
    if (isLoading) return;
    const timer = setTimeout(keepShell, DELAY_MS);
    addEventListener('appinstalled', keepShell);
    return () => {
      clearTimeout(timer);
      removeEventListener('appinstalled', keepShell);
    };
  }, [isLoading]);
}
