import { type DestinationStream, type Logger, pino } from 'pino';
import { messageOf } from '../../../web/engine/errors.ts';
import type { LogLevel } from './settings.ts';
import type { FinishedExchange } from './traffic.ts';

const PINO_LEVELS: Record<LogLevel, string> = {
  off: 'silent',
  problems: 'info',
  requests: 'debug',
};
/** Anyone can cause a refusal, and must not be able to fill a disk with them. */
const REPEAT_AFTER_MS = 1000;

/** One JSON object a line. */
export class NodeLog {
  readonly #logger: Logger;
  readonly #repeats = new Map<string, { quietUntil: number; skipped: number }>();

  constructor(level: LogLevel = 'off', destination: DestinationStream = process.stderr) {
    this.#logger = pino(
      {
        level: PINO_LEVELS[level],
        base: null,
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (label) => ({ level: label }) },
      },
      destination,
    );
  }

  event(level: 'info' | 'warn' | 'error', message: string, fields: object = {}): void {
    this.#logger[level](fields, message);
  }

  exchange(exchange: FinishedExchange): void {
    const { refusal, grant, status } = exchange;
    const logsAll = this.#logger.isLevelEnabled('debug');
    if (!refusal || refusal.fault === 'absent' || status === 499) {
      if (logsAll) this.#logger.debug(fieldsOf(exchange), 'request');
      return;
    }
    const skipped = logsAll ? 0 : this.#skippedBefore(`${refusal.refusal} ${grant?.id}`);
    if (skipped === undefined) return;
    const isOurFault = status >= 500 && !['over-quota', 'stopping'].includes(refusal.refusal);
    // The details of a client's own mistake could quote what it sent.
    const cause = isOurFault && refusal.cause ? messageOf(refusal.cause) : undefined;
    const fields = { ...fieldsOf(exchange), cause, skipped: skipped || undefined };
    this.#logger[isOurFault ? 'error' : 'warn'](fields, 'refused');
  }

  /** How many lines of this kind were left out since the last; undefined to leave this one out. */
  #skippedBefore(kind: string): number | undefined {
    const last = this.#repeats.get(kind);
    if (last && performance.now() < last.quietUntil) {
      last.skipped += 1;
      return undefined;
    }
    this.#repeats.set(kind, { quietUntil: performance.now() + REPEAT_AFTER_MS, skipped: 0 });
    return last?.skipped ?? 0;
  }
}

function fieldsOf({ grant, refusal, milliseconds, ...rest }: FinishedExchange): object {
  return {
    ...rest,
    tenant: grant?.tenant?.name,
    tokenId: grant?.id,
    error: refusal?.refusal,
    milliseconds: Math.round(milliseconds),
  };
}
