import { constants } from 'node:os';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** How long cleaning up may take. A write to a pipe that nobody reads never ends. */
const GRACE_MS = 3000;

export class Interrupted extends Error {
  override name = 'Interrupted';
  readonly exitCode: number;

  constructor(signal: NodeJS.Signals) {
    super('Cancelled.');
    this.exitCode = 128 + constants.signals[signal];
  }
}

let cleanups = 0;

/**
 * Aborts, with an `Interrupted`, on Ctrl-C and its kin. A repeat changes nothing, because npm
 * passes on a Ctrl-C that the terminal has already sent.
 */
export function watchForInterruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of STOP_SIGNALS) {
    const giveUp = (): void => {
      // Not `process.exit`, which waits for file operations that may be what is stuck.
      if (cleanups === 0) process.removeAllListeners(signal).kill(process.pid, signal);
    };
    process.on(signal, () => {
      controller.abort(new Interrupted(signal));
      setInterval(giveUp, GRACE_MS);
    });
  }
  return controller.signal;
}

/** Lets work that tidies up outlast the grace period, as deleting a large draft may. */
export async function uninterrupted<Result>(work: () => Promise<Result>): Promise<Result> {
  cleanups += 1;
  try {
    return await work();
  } finally {
    cleanups -= 1;
  }
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}
