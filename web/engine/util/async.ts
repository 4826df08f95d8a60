import { abortScope, onAbort } from './abort.ts';

export type Many<Item> = Iterable<Item> | AsyncIterable<Item>;

export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const timer = setTimeout(() => {
      unlink();
      resolve();
    }, milliseconds);
    const unlink = onAbort(signal, () => {
      clearTimeout(timer);
      reject(signal?.reason);
    });
  });
}

/** Lets one side wait for "something changed" from the other. */
export class Wakeup {
  #waiters = new Set<() => void>();

  wait(timeoutMs?: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(wake);
        resolve();
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(wake, timeoutMs);
      this.#waiters.add(wake);
    });
  }

  wake(): void {
    for (const wake of this.#waiters) wake();
  }
}

/**
 * Runs `task` on up to `limit` items at once, and yields the results in order. When the loop ends
 * early, the tasks still running are aborted and awaited, so that their buffers are free again.
 */
export async function* mapAhead<Item, Result>(
  items: Many<Item>,
  limit: number,
  signal: AbortSignal | undefined,
  task: (item: Item, signal: AbortSignal) => Promise<Result>,
): AsyncGenerator<Result> {
  const scope = abortScope(signal);
  const running: Promise<Result>[] = [];
  try {
    for await (const item of items) {
      scope.signal.throwIfAborted();
      const result = task(item, scope.signal);
      // The failure is thrown when its turn comes; until then it must not count as unhandled.
      result.catch(() => {});
      running.push(result);
      if (running.length >= limit) yield await (running.shift() as Promise<Result>);
    }
    while (running.length > 0) yield await (running.shift() as Promise<Result>);
  } finally {
    scope.abort();
    await Promise.allSettled(running);
  }
}

/** Runs `task` on every item, `limit` at a time, and stops at the first failure. */
export async function forEachAhead<Item>(
  items: Many<Item>,
  limit: number,
  signal: AbortSignal | undefined,
  task: (item: Item, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  for await (const _ of mapAhead(items, limit, signal, task));
}

/** Passes the items on, and runs `onLull` when the next is late. The loop then waits for both. */
export async function* withLulls<Item>(
  items: AsyncIterable<Item>,
  lullMs: number,
  onLull: () => Promise<void>,
): AsyncGenerator<Item> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let lull: Promise<void> | undefined;
  try {
    for await (const item of items) {
      clearTimeout(timer);
      await lull;
      yield item;
      timer = setTimeout(() => {
        lull = onLull();
        lull.catch(() => {});
      }, lullMs);
    }
  } finally {
    clearTimeout(timer);
    await lull;
  }
}

/**
 * Waits for all tasks, but no more than `graceMs` once the results so far are enough, so that one
 * stalled provider holds nothing up. A task that failed or is still running gives undefined.
 */
export async function gather<Result>(
  tasks: readonly Promise<Result>[],
  isEnough: (results: Result[]) => boolean,
  graceMs: number,
  signal: AbortSignal,
): Promise<(Result | undefined)[]> {
  const results: (Result | undefined)[] = tasks.map(() => undefined);
  const changed = new Wakeup();
  const unlink = onAbort(signal, () => changed.wake());
  let unsettled = tasks.length;
  tasks.forEach(async (task, i) => {
    results[i] = await task.catch(() => undefined);
    unsettled -= 1;
    changed.wake();
  });
  let deadline: number | undefined;
  while (unsettled > 0 && !signal.aborted) {
    if (isEnough(results.filter((result) => result !== undefined))) {
      deadline ??= performance.now() + graceMs;
      if (performance.now() >= deadline) break;
    }
    await changed.wait(deadline && deadline - performance.now());
  }
  unlink();
  signal.throwIfAborted();
  return [...results];
}
