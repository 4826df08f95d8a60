import { DAY_MS } from '../../../web/engine/index.ts';
import { Budget } from '../../../web/engine/util/index.ts';
import type { Alert } from '../../../web/host-protocol.ts';
import { type Channels, deliver, type Message } from './channels.ts';
import { describeAlerts } from './condition.ts';

const MOST_UNDELIVERED = 10;

/** What the user was last told. */
export interface Told {
  /** Empty when all was well. */
  gist: string;
  time: number;
}

/** Tells of each change in the alerts, and reminds of standing ones daily. */
export class Notifier {
  told: Told = { gist: '', time: 0 };
  /** By channel: why its last delivery failed. */
  readonly failures = new Map<keyof Channels, string>();
  readonly #outboxes: { channel: keyof Channels; target: string; waiting: Message[] }[];
  readonly #log: (line: string) => void;
  readonly #turn = new Budget(1);

  constructor(channels: Channels, log: (line: string) => void) {
    this.#outboxes = (['webhook', 'command'] as const).flatMap((channel) => {
      const target = channels[channel];
      return target === undefined ? [] : [{ channel, target, waiting: [] }];
    });
    this.#log = log;
  }

  /** Gives whether there was anything to tell. */
  consider(alerts: Alert[], survives: number | null, now: number): boolean {
    const gist = alerts.map(({ kind }) => (kind === 'protection' ? survives : kind)).join();
    const isReminderDue = gist !== '' && Math.abs(now - this.told.time) >= DAY_MS;
    if (gist === this.told.gist && !isReminderDue) return false;
    this.told = { gist, time: now };
    const text = gist === '' ? 'All is well again.' : describeAlerts(alerts);
    this.add({ event: gist === '' ? 'resolved' : 'alert', text, survives, alerts });
    return true;
  }

  add(message: Message): void {
    this.#log(message.text);
    for (const { waiting } of this.#outboxes) {
      waiting.push({ ...message, text: `Strew: ${message.text}` });
    }
  }

  /** What fails stays for the next call. */
  flush(signal: AbortSignal): Promise<void> {
    return this.#turn.run(1, undefined, async () => {
      for (const { channel, target, waiting } of this.#outboxes) {
        waiting.splice(0, waiting.length - MOST_UNDELIVERED);
        for (let message = waiting[0]; message && !signal.aborted; message = waiting[0]) {
          const failure = await deliver(channel, target, message, signal);
          if (failure !== undefined) {
            if (!signal.aborted && failure !== this.failures.get(channel)) this.#log(failure);
            this.failures.set(channel, failure);
            break;
          }
          this.failures.delete(channel);
          waiting.shift();
        }
      }
    });
  }
}
