import { constants } from 'node:os';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** How long cleaning up may take. A write to a pipe that nobody reads never ends. */
const GRACE_MS = 5000;

export class Interrupted extends Error {
  override name = 'Interrupted';
  readonly exitCode: number;

  constructor(signal: NodeJS.Signals) {
    super('Cancelled.');
    this.exitCode = 128 + constants.signals[signal];
  }
}

/**
 * Aborts, with an `Interrupted`, on Ctrl-C and its kin. A repeat changes nothing, because npm
 * passes on a Ctrl-C that the terminal has already sent.
 */
export function watchForInterruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => {
      controller.abort(new Interrupted(signal));
      // Not `process.exit`, which waits for file operations that may be what is stuck.
      setTimeout(() => process.removeAllListeners(signal).kill(process.pid, signal), GRACE_MS);
    });
  }
  return controller.signal;
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}
