// Web Locks. The browser lets go of a tab's locks when it is closed or crashes.

/** Holds the lock until `until` aborts. False if another holder keeps it for longer than `waitMs`. */
export function holdLock(name: string, until: AbortSignal, waitMs: number): Promise<boolean> {
  const waiting = new AbortController();
  const timer = setTimeout(() => waiting.abort(), waitMs);
  return new Promise((resolve) => {
    const hold = (): Promise<void> => {
      clearTimeout(timer);
      resolve(true);
      return aborted(until);
    };
    // A browser that refuses storage refuses locks too, and then its tabs share nothing.
    navigator.locks
      .request(name, { signal: waiting.signal }, hold)
      .catch(() => resolve(!waiting.signal.aborted));
  });
}

/** The names of those that `holdLock` holds, in any tab. */
export async function heldLocks(): Promise<Set<string | undefined>> {
  const { held = [] } = await navigator.locks.query().catch(() => ({ held: [] }));
  return new Set(held.filter(({ mode }) => mode === 'exclusive').map(({ name }) => name));
}

/** Resolves once `holdLock` no longer holds it, or when `signal` aborts. */
export async function untilReleased(name: string, signal: AbortSignal): Promise<void> {
  await navigator.locks.request(name, { mode: 'shared', signal }, () => {}).catch(() => {});
}

/** Until `until` aborts, the browser does not freeze this tab, and the screen stays on while it shows. */
export function stayAwake(until: AbortSignal): void {
  navigator.locks?.request('strew-busy', { mode: 'shared' }, () => aborted(until)).catch(() => {});
  const keepScreenOn = async (): Promise<void> => {
    // It is refused in a hidden tab and on a low battery.
    const lock = await navigator.wakeLock.request('screen').catch(() => undefined);
    await aborted(until);
    await lock?.release();
  };
  if (!navigator.wakeLock) return;
  void keepScreenOn();
  document.addEventListener('visibilitychange', keepScreenOn, { signal: until });
}

function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve());
  });
}
