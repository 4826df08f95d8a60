import type { RequestOptions } from '../../../web/engine/providers/index.ts';
import { BusyError, Refusal, S3Refusal, StallWatch } from '../../../web/engine/providers/index.ts';

/** Shorter than a client's own time-out, so that the client learns the cause. */
const STALL_MS = 20_000;

interface CallOptions {
  bodyBytes?: number;
  /** Aborted on a stall. Several calls may share one, to work on one request. */
  request?: AbortController;
}

/** One try at a bucket, which ends when that falls silent. Retrying is for the node's client. */
export async function askBucket<T>(
  call: (options: RequestOptions) => Promise<T>,
  { bodyBytes = 0, request = new AbortController() }: CallOptions = {},
): Promise<T> {
  const watch = new StallWatch({
    stallMs: STALL_MS,
    bodyBytes,
    probe: async () => true,
    onStall: (error) => request.abort(error),
  });
  try {
    return await call({
      signal: request.signal,
      onProgress: (bytes) => watch.recordProgress(bytes),
    });
  } catch (cause) {
    throw refusalFor(cause);
  } finally {
    watch.stop();
  }
}

/** The service's own words may name the bucket or a key, so they go to the log and to no tenant. */
function refusalFor(cause: unknown): Refusal {
  const reason = cause instanceof S3Refusal ? cause.reason : undefined;
  if (reason === 'absent') return new Refusal('no-such-object');
  if (reason === 'full') return new Refusal('disk-full', 'the bucket takes no more', { cause });
  if (cause instanceof BusyError)
    return new Refusal('too-many-requests', 'its bucket is busy', { cause });
  return new Refusal('bucket-failed', 'its operator’s log has the cause', { cause });
}
