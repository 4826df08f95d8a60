import { constants } from 'node:os';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** How long cleaning up may take. A write to a pipe that nobody reads never ends. */
const GRACE_MS = 3000;
/** The same for `uninterrupted` work, whose disk may be hung. */
const CLEANUP_GRACE_MS = 15_000;

export class Interrupted extends Error {
  override name = 'Interrupted';
  readonly exitCode: number;

  constructor(signal: NodeJS.Signals) {
    super('Cancelled.');
    this.exitCode = 128 + constants.signals[signal];
  }
}

/** For each piece of `uninterrupted` work: how long after a signal it may go on. */
const cleanups = new Set<{ graceMs: number }>();

/**
 * Aborts, with an `Interrupted`, on a stop signal. A repeat changes nothing, because npm
 * passes on a Ctrl-C that the terminal has already sent.
 */
export function watchForInterruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of STOP_SIGNALS) {
    const giveUp = (signalledAt: number): void => {
      const waitedMs = performance.now() - signalledAt;
      if ([...cleanups].some(({ graceMs }) => graceMs > waitedMs)) return;
      // Not `process.exit`, which waits for file operations that may be what is stuck.
      process.removeAllListeners(signal).kill(process.pid, signal);
    };
    process.on(signal, () => {
      controller.abort(new Interrupted(signal));
      setInterval(giveUp, GRACE_MS, performance.now());
    });
  }
  return controller.signal;
}

/** Just before the process exits, when no listener can run any more. */
export function letSignalsKill(): void {
  for (const signal of STOP_SIGNALS) process.removeAllListeners(signal);
}

/** Lets work that tidies up outlast the grace period, as deleting a large draft may. */
export async function uninterrupted<Result>(
  work: () => Promise<Result>,
  graceMs = CLEANUP_GRACE_MS,
): Promise<Result> {
  const cleanup = { graceMs };
  cleanups.add(cleanup);
  try {
    return await work();
  } finally {
    cleanups.delete(cleanup);
  }
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}
