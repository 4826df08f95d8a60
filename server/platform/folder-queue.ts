import type { RequestOptions } from '../../web/engine/providers/index.ts';
import { Budget, getOrAdd, sum } from '../../web/engine/util/index.ts';

/** Node runs file operations and WebCrypto on these. The command asks for more than the default. */
const THREADS = Number(process.env.UV_THREADPOOL_SIZE) || 4;
/** A call to a hung mount holds its thread for ever, so each folder gets only a part of them. */
const CALLS_A_FOLDER = Math.ceil(THREADS / 8);

interface Queue {
  calls: Budget;
  waiting: Set<RequestOptions>;
}

/** By path, since a folder may be opened many times. */
const queues = new Map<string, Queue>();

/** Runs `call` in its turn. It keeps its place until it has really ended, aborted or not. */
export async function inTurn<Result>(
  folder: string,
  options: RequestOptions,
  call: () => Promise<Result>,
): Promise<Result> {
  const { calls, waiting } = getOrAdd(queues, folder, () => ({
    calls: new Budget(CALLS_A_FOLDER),
    waiting: new Set<RequestOptions>(),
  }));
  waiting.add(options);
  await calls.acquire(1, options.signal).finally(() => waiting.delete(options));
  try {
    return await call();
  } finally {
    calls.release(1);
    for (const { onQueueMoved } of waiting) onQueueMoved?.();
  }
}

export function isAnyFolderBusy(): boolean {
  return sum([...queues.values()].map(({ calls }) => calls.used)) > 0;
}
