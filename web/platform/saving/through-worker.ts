import type { Bytes } from '../../engine/util/index.ts';
import { SAVE_SCOPE } from '../service-workers.ts';
import type { PageMessage, SaveEvent, SaveOffer, WorkerMessage } from '../workers/save-protocol.ts';

/** Firefox ends a service worker that has had no event for 30 s, even in mid-download. */
const PING_MS = 5000;
const START_TIMEOUT_MS = 20_000;
/** The browser may still be reading the last bytes when the worker has closed the stream. */
const LINGER_MS = 60_000;

/** Sends a buffer only when the worker asks for one, so memory stays flat at any size. */
export async function saveThroughWorker(
  worker: ServiceWorker,
  file: Omit<SaveOffer, 'url'>,
  chunks: AsyncIterator<Bytes>,
  signal: AbortSignal,
): Promise<void> {
  signal.throwIfAborted();
  const url = new URL(SAVE_SCOPE + crypto.randomUUID(), document.baseURI).href;
  const { port1: port, port2: workerPort } = new MessageChannel();
  const frame = Object.assign(document.createElement('iframe'), { hidden: true, src: url });
  let pingedAt = performance.now();
  const ping = (): void => {
    pingedAt = performance.now();
    worker.postMessage(url satisfies WorkerMessage);
  };
  const pings = setInterval(ping, PING_MS);
  const abort = (): void => port.postMessage('abort' satisfies PageMessage);
  const sendNext = async (): Promise<void> => {
    const next = await chunks.next();
    if (next.done) port.postMessage('end' satisfies PageMessage);
    else port.postMessage(next.value satisfies PageMessage, [next.value.buffer]);
    // A hidden tab's timers may fire only once a minute.
    if (performance.now() - pingedAt > PING_MS) ping();
  };
  let startTimer: ReturnType<typeof setTimeout> | undefined;
  const listening = new AbortController();
  const whileSaving = { signal: listening.signal };
  addEventListener('pagehide', abort, whileSaving);
  try {
    await new Promise<void>((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason), whileSaving);
      const lose = (): void =>
        reject(new Error('The browser broke the download off. Delete the file, and try again.'));
      worker.addEventListener('statechange', lose, whileSaving);
      const onEcho = ({ data }: MessageEvent): void => {
        if (data === url) lose();
      };
      navigator.serviceWorker.addEventListener('message', onEcho, whileSaving);
      startTimer = setTimeout(
        () => reject(new Error('The browser did not start the download. Reload and try again.')),
        START_TIMEOUT_MS,
      );
      const handlers: Record<SaveEvent, () => void> = {
        ready: () => document.body.append(frame),
        pull() {
          clearTimeout(startTimer);
          sendNext().catch(reject);
        },
        saved: resolve,
        cancelled: () => reject(new DOMException('Cancelled in the browser.', 'AbortError')),
        'wrong-size': () => reject(new Error('The download came out at the wrong size.')),
      };
      port.onmessage = ({ data }: MessageEvent<SaveEvent>) => handlers[data]();
      worker.postMessage({ url, ...file } satisfies WorkerMessage, [workerPort]);
    });
  } catch (error) {
    abort();
    throw error;
  } finally {
    port.onmessage = null;
    listening.abort();
    clearTimeout(startTimer);
    setTimeout(() => {
      clearInterval(pings);
      frame.remove();
      port.close();
    }, LINGER_MS);
  }
}
