import { deflateSync, inflateSync } from 'node:zlib';
import { expect, onTestFinished, vi } from 'vitest';
import { sleep } from '../engine/util/async.ts';
import { QuickAbortController, subtle, zlibStream } from './same-thread.ts';

/** Time costs nothing here, so without a limit a test could wait out an hour's stall and pass. */
const LONGEST_TEST_MS = 600_000;
const POLL_EVERY_MS = 10;
const POLL_FOR_MS = 20_000;

let stop: (() => void) | undefined;

/**
 * For the rest of the test, timers and clocks stand still while there is work to do, and
 * then jump to the next timer. So a test waits for nothing, and a loaded machine changes no outcome.
 * Only files are waited for: sockets, workers and `expect.poll` need real time.
 */
export function startVirtualTime(): void {
  if (stop) return;
  vi.stubGlobal('crypto', { subtle, getRandomValues: crypto.getRandomValues.bind(crypto) });
  vi.stubGlobal('CompressionStream', zlibStream(deflateSync));
  vi.stubGlobal('DecompressionStream', zlibStream(inflateSync));
  vi.stubGlobal('AbortController', QuickAbortController);
  vi.useFakeTimers({
    toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'performance', 'Date'],
  });

  const startedAt = performance.now();
  let idleTurns = 0;
  const turn = () => {
    idleTurns = isBusy() ? 0 : idleTurns + 1;
    next = setImmediate(turn);
    // A message to a port shows nowhere, and arrives within one turn.
    if (idleTurns < 2) return;
    idleTurns = 0;
    vi.advanceTimersToNextTimer();
  };
  let next = setImmediate(turn);
  stop = () => {
    const elapsedMs = performance.now() - startedAt;
    clearImmediate(next);
    vi.useRealTimers();
    vi.unstubAllGlobals();
    expect(elapsedMs, 'virtual time that the test took').toBeLessThan(LONGEST_TEST_MS);
  };
  onTestFinished(stopVirtualTime);
}

/** Brings back Node's own timers, WebCrypto and compression. Keys must then be derived again. */
export function stopVirtualTime(): void {
  const stopNow = stop;
  stop = undefined;
  stopNow?.();
}

function isBusy(): boolean {
  return process.getActiveResourcesInfo().some((it) => /^(Immediate|FSReq|CloseReq)/.test(it));
}

/** `expect.poll` for virtual time: `await eventually(() => count).toBe(3)`. */
export function eventually(read: () => unknown) {
  const poll = async (matcher, expected) => {
    const deadline = performance.now() + POLL_FOR_MS;
    for (;;) {
      try {
        return expect(await read())[matcher](...expected);
      } catch (error) {
        if (performance.now() > deadline) throw error;
      }
      await sleep(POLL_EVERY_MS);
    }
  };
  const get =
    (_, matcher) =>
    (...expected) =>
      poll(matcher, expected);
  return new Proxy({}, { get });
}
