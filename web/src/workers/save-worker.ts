// A service worker that turns bytes from the page into a download, so that they go straight to disk.

import type { PageMessage, SaveEvent, SaveOffer, WorkerMessage } from './save-protocol.ts';

/** The little that is used of a service worker's scope, whose own types clash with the DOM's. */
interface Scope {
  skipWaiting(): Promise<void>;
  addEventListener(type: 'install', listener: () => void): void;
  addEventListener(type: 'message', listener: (event: MessageEvent<WorkerMessage>) => void): void;
  addEventListener(
    type: 'fetch',
    listener: (event: { request: Request; respondWith(response: Response): void }) => void,
  ): void;
}

const scope = self as unknown as Scope;
const offers = new Map<string, { offer: SaveOffer; port: MessagePort }>();
const everOffered = new Set<string>();

scope.addEventListener('install', () => void scope.skipWaiting());

scope.addEventListener('message', ({ data, ports: [port], source }) => {
  if (typeof data === 'string') {
    if (!everOffered.has(data)) source?.postMessage(data);
    return;
  }
  if (!port) return;
  everOffered.add(data.url);
  offers.set(data.url, { offer: data, port });
  // Before the download has begun, the only message is 'abort'.
  port.onmessage = () => offers.delete(data.url);
  tell(port, 'ready');
});

scope.addEventListener('fetch', (event) => {
  const waiting = offers.get(event.request.url);
  offers.delete(event.request.url);
  event.respondWith(
    waiting
      ? new Response(bodyFrom(waiting.port, waiting.offer.size), {
          headers: headersFor(waiting.offer),
        })
      : new Response('This download is over. Start it again from Strew.', { status: 404 }),
  );
});

/** Never touched: it brings the next collection forward, as the engine's `collectSoon` does. */
const ballast: ArrayBuffer[] = [];

/** Browsers save a stream that closes early as a success, so only the full size may close it. */
function bodyFrom(port: MessagePort, size: number): ReadableStream<Uint8Array> {
  let received = 0;
  let onAnswer = (): void => {};
  return new ReadableStream({
    start(controller) {
      const fail = (): void => {
        port.onmessage = null;
        controller.error(new Error('The download was cut short.'));
      };
      port.onmessage = ({ data }: MessageEvent<PageMessage>) => {
        if (data === 'abort') return fail();
        if (data !== 'end') received += data.length;
        if (data === 'end' ? received !== size : received > size) {
          tell(port, 'wrong-size');
          return fail();
        }
        if (data === 'end') {
          port.onmessage = null;
          controller.close();
          tell(port, 'saved');
        } else {
          // Spent chunks are left to the collector. Detaching them made Chromium keep them all.
          controller.enqueue(data);
          ballast[0] = new ArrayBuffer(4 * data.length);
        }
        onAnswer();
      };
    },
    pull: () =>
      new Promise<void>((resolve) => {
        onAnswer = resolve;
        tell(port, 'pull');
      }),
    cancel() {
      port.onmessage = null;
      tell(port, 'cancelled');
    },
  });
}

/** Always an attachment of no particular type: a stored page must never run in this origin. */
function headersFor({ name, size }: SaveOffer): HeadersInit {
  const encodedName = encodeURIComponent(name).replace(
    /['()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16)}`,
  );
  return {
    'content-type': 'application/octet-stream',
    'content-disposition': `attachment; filename*=UTF-8''${encodedName}`,
    'content-length': String(size),
    'content-security-policy': "default-src 'none'",
    'x-content-type-options': 'nosniff',
  };
}

function tell(port: MessagePort, event: SaveEvent): void {
  port.postMessage(event);
}
