import { onAbort } from './abort.ts';

/** A first-come, first-served counting semaphore: of bytes in flight, or of request slots. */
export class Budget {
  readonly #capacity: number;
  readonly #waiting: { amount: number; grant(): void }[] = [];
  #used = 0;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  get used(): number {
    return this.#used;
  }

  tryAcquire(amount: number): boolean {
    if (this.#waiting.length > 0 || !this.#fits(amount)) return false;
    this.#used += amount;
    return true;
  }

  async acquire(amount: number, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    if (this.tryAcquire(amount)) return;
    await new Promise<void>((resolve, reject) => {
      const waiter = {
        amount,
        grant(): void {
          unlink();
          resolve();
        },
      };
      this.#waiting.push(waiter);
      const unlink = onAbort(signal, () => {
        this.#waiting.splice(this.#waiting.indexOf(waiter), 1);
        reject(signal?.reason);
        this.#grantWaiting();
      });
    });
  }

  release(amount: number): void {
    this.#used -= amount;
    this.#grantWaiting();
  }

  async run<Result>(
    amount: number,
    signal: AbortSignal | undefined,
    task: () => Promise<Result>,
  ): Promise<Result> {
    await this.acquire(amount, signal);
    try {
      return await task();
    } finally {
      this.release(amount);
    }
  }

  /** More than the capacity fits when it is alone, since it could never run otherwise. */
  #fits(amount: number): boolean {
    return this.#used === 0 || this.#used + amount <= this.#capacity;
  }

  #grantWaiting(): void {
    for (let next = this.#waiting[0]; next && this.#fits(next.amount); next = this.#waiting[0]) {
      this.#waiting.shift();
      this.#used += next.amount;
      next.grant();
    }
  }
}
