import { expect, onTestFinished, test, vi } from 'vitest';
import { pollWhileInUse } from './polling.ts';

const HOUR = 3_600_000;

test('polling is quick in use, rare when idle, and stops while hidden', () => {
  const [window, document, closing] = [new EventTarget(), { hidden: false }, new AbortController()];
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'performance'] });
  vi.stubGlobal('document', document);
  vi.stubGlobal('addEventListener', window.addEventListener.bind(window));
  onTestFinished(() => void vi.useRealTimers().unstubAllGlobals());
  let polls = 0;
  const pollsIn = (ms, event?) => {
    polls = 0;
    if (event) window.dispatchEvent(new Event(event));
    vi.advanceTimersByTime(ms);
    return polls;
  };
  pollWhileInUse(() => polls++, 10_000, closing.signal);
  expect(pollsIn(60_000)).toBe(6);
  expect(pollsIn(2 * HOUR)).toBeLessThan(30);
  expect(pollsIn(24 * HOUR)).toBe(96);
  vi.advanceTimersByTime(30_000);
  expect(pollsIn(0, 'pointermove')).toBe(1);
  expect(pollsIn(0, 'pointermove')).toBe(0);
  expect(pollsIn(60_000)).toBe(6);
  document.hidden = true;
  expect(pollsIn(24 * HOUR, 'visibilitychange')).toBe(0);
  document.hidden = false;
  expect(pollsIn(0, 'visibilitychange')).toBe(1);
  closing.abort();
  expect(pollsIn(HOUR, 'focus')).toBe(0);
});
