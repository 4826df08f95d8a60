const LONGEST_GAP_MS = 15 * 60_000;
/** The gap between polls is this part of the time for which nobody has used the page. */
const GAP_PER_IDLE_TIME = 1 / 6;

const SIGNS_OF_USE = ['pointerdown', 'pointermove', 'keydown', 'wheel'];
const SIGNS_OF_RETURN = ['focus', 'online', 'visibilitychange'];

/**
 * Calls `poll` every `gapMs` while the page is in use, ever more rarely while it is not, and never
 * while it is hidden. Buckets bill each request, and a tab may stay open for months.
 */
export function pollWhileInUse(poll: () => void, gapMs: number, signal: AbortSignal): void {
  let [usedAt, polledAt] = [performance.now(), performance.now()];
  const pollNow = (): void => {
    if (document.hidden) return;
    polledAt = performance.now();
    poll();
  };
  const tick = (): void => {
    const idleGap = Math.min(LONGEST_GAP_MS, GAP_PER_IDLE_TIME * (performance.now() - usedAt));
    if (idleGap <= gapMs || performance.now() - polledAt >= idleGap) pollNow();
  };
  const onUse = (): void => {
    usedAt = performance.now();
    if (usedAt - polledAt > 2 * gapMs) pollNow();
  };
  const onReturn = (): void => {
    usedAt = performance.now();
    pollNow();
  };
  const interval = setInterval(tick, gapMs);
  for (const type of SIGNS_OF_USE) addEventListener(type, onUse, { signal, passive: true });
  for (const type of SIGNS_OF_RETURN) addEventListener(type, onReturn, { signal });
  signal.addEventListener('abort', () => clearInterval(interval));
}
