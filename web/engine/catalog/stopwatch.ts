import * as v from 'valibot';
import type { ProviderSet } from '../providers/index.ts';
import { DAY_MS, witnessedNow } from './clock.ts';
import type { LocalStore } from './local-store.ts';

const KEY = 'stopwatch/';
const SAVED_EVERY_MS = 60_000;
/** The most that a step of the wall clock counts for unconfirmed. A weekly run loses nothing by it. */
const MOST_STEP_MS = 8 * DAY_MS;

/** What the stopwatch has counted so far, in milliseconds. Neither count ever falls. */
export const lapSchema = v.object({
  /** The wall clock then. It is only shown, or compared with a stated time. */
  time: v.number(),
  /** Time that a second clock has confirmed. */
  confirmed: v.number(),
  unconfirmed: v.number(),
});
export type Lap = v.InferOutput<typeof lapSchema>;

const readingSchema = v.object({
  ...lapSchema.entries,
  uptime: v.optional(v.number()),
  witness: v.optional(v.number()),
});
type Reading = v.InferOutput<typeof readingSchema>;

/** The least time that lies between two laps, even if the wall clock jumped once meanwhile. */
export function timeBetween(from: Lap, to: Lap): number {
  const unconfirmed = Math.max(0, to.unconfirmed - from.unconfirmed - MOST_STEP_MS);
  return to.confirmed - from.confirmed + unconfirmed;
}

export function countOf({ confirmed, unconfirmed }: Lap): number {
  return confirmed + unconfirmed;
}

/**
 * Counts the time that passes on this device, from run to run. Each step of the wall clock is
 * checked against other computers' clocks or, failing those, the time since the system started.
 */
export class Stopwatch {
  readonly #store: LocalStore;
  readonly #providerSet: ProviderSet;
  readonly #uptimeMs: (() => number) | undefined;
  #readAt = Number.NEGATIVE_INFINITY;

  constructor(store: LocalStore, providerSet: ProviderSet, uptimeMs: (() => number) | undefined) {
    this.#store = store;
    this.#providerSet = providerSet;
    this.#uptimeMs = uptimeMs;
  }

  /** Processes that read at once each add to the same saved reading, so no time counts twice. */
  async read(): Promise<Lap> {
    const last = await this.#store.value(KEY, readingSchema);
    const time = Date.now();
    const clocks = { time, uptime: this.#uptimeMs?.(), witness: witnessedNow(this.#providerSet) };
    const counts = last ? countsAt(clocks, last) : { confirmed: 0, unconfirmed: 0 };
    this.#readAt = time;
    if (!last || Math.abs(time - last.time) >= SAVED_EVERY_MS)
      await this.#store.setValue(KEY, { ...clocks, ...counts });
    return { time, ...counts };
  }

  /** Lets a run that changes nothing count too. Without it, things are only kept longer. */
  async tick(): Promise<void> {
    if (Math.abs(Date.now() - this.#readAt) >= SAVED_EVERY_MS) await this.read().catch(() => {});
  }
}

function countsAt(
  { time, uptime, witness }: Pick<Reading, 'time' | 'uptime' | 'witness'>,
  last: Reading,
): Omit<Lap, 'time'> {
  const step = Math.max(0, time - last.time);
  if (witness !== undefined && last.witness !== undefined) {
    const agreed = Math.max(0, Math.min(step, witness - last.witness));
    return { confirmed: last.confirmed + agreed, unconfirmed: last.unconfirmed };
  }
  // So much has passed at least, whether or not the system was restarted.
  const running =
    uptime === undefined || last.uptime === undefined
      ? 0
      : uptime - (uptime < last.uptime ? 0 : last.uptime);
  const confirmed = Math.min(step, running);
  return {
    confirmed: last.confirmed + confirmed,
    unconfirmed: last.unconfirmed + Math.min(step - confirmed, MOST_STEP_MS),
  };
}
