import { Budget, KIB, sleep } from '../util/index.ts';
import type { Connector } from './config.ts';
import type { Pace, Provider, RequestOptions } from './provider.ts';

/** Below it, requests that share the link would time out. */
export const LEAST_BYTES_PER_SECOND = 10_000;
/** How much unused time may be made up for. It covers timers that fire late. */
const BURST_MS = 100;
const STEP_MS = 50;

/** Bytes a second on the wire, so of shares and not of files. An absent one is not limited. */
export interface Rates {
  up?: number | undefined;
  down?: number | undefined;
}

/** Holds all the transfers that share it to one speed up, and one down. */
export class RateLimit {
  readonly #up: Direction | undefined;
  readonly #down: Direction | undefined;

  constructor({ up, down }: Rates) {
    this.#up = up ? new Direction(up) : undefined;
    this.#down = down ? new Direction(down) : undefined;
  }

  /** The same platform, with all its providers under this limit. */
  over<Platform extends Connector>(platform: Platform): Platform {
    return {
      ...platform,
      connect: (config) => this.limit(platform.connect(config)),
      limit: (provider) => this.limit(provider),
    };
  }

  /** Listings are small, and are left alone. */
  limit(provider: Provider): Provider {
    const paced = <Options extends RequestOptions>(by: Direction | undefined, options?: Options) =>
      by ? { ...options, pace: by.paceFor(options ?? {}) } : options;
    const limited: Partial<Provider> = {
      put: (name, bytes, options) => provider.put(name, bytes, paced(this.#up, options)),
      get: (name, range, options) => provider.get(name, range, paced(this.#down, options)),
    };
    return new Proxy(provider, {
      get(target, key: keyof Provider) {
        const value = limited[key] ?? target[key];
        return typeof value === 'function' ? value.bind(target) : value;
      },
    });
  }
}

class Direction {
  readonly #bytesPerMs: number;
  readonly #stepBytes: number;
  readonly #turn = new Budget(1);
  readonly #waiting = new Set<RequestOptions>();
  /** When the bytes that have been let through will have had their time. */
  #paidUntil = Number.NEGATIVE_INFINITY;

  constructor(bytesPerSecond: number) {
    this.#bytesPerMs = bytesPerSecond / 1000;
    this.#stepBytes = Math.max(KIB, Math.round(this.#bytesPerMs * STEP_MS));
  }

  paceFor(options: RequestOptions): Pace {
    return { stepBytes: this.#stepBytes, wait: (bytes) => this.#wait(bytes, { ...options }) };
  }

  /** In steps, so that a small request never waits long behind a large one. */
  async #wait(bytes: number, request: RequestOptions): Promise<void> {
    this.#waiting.add(request);
    try {
      for (let left = bytes; left > 0; left -= this.#stepBytes) {
        await this.#turn.run(1, request.signal, async () => {
          const now = performance.now();
          const costMs = Math.min(left, this.#stepBytes) / this.#bytesPerMs;
          this.#paidUntil = Math.max(this.#paidUntil, now - BURST_MS) + costMs;
          if (this.#paidUntil > now) await sleep(this.#paidUntil - now, request.signal);
        });
        // Waiting here is no stall of the provider's.
        for (const { onQueueMoved } of this.#waiting) onQueueMoved?.();
      }
    } finally {
      this.#waiting.delete(request);
    }
  }
}
