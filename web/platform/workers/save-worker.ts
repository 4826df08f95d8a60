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

/** Chromium frees at once what is moved to this port, and Safari keeps it: see `discard`. */
const { port1: nowhere, port2: gone } = new MessageChannel();
gone.close();
const IS_CHROMIUM = navigator.userAgent.includes('Chrome/');

/** The page fills the next chunks while one is written. */
const CHUNKS_AHEAD = 3;

/** Browsers save a stream that closes early as a success, so only the full size may close it. */
function bodyFrom(port: MessagePort, size: number): ReadableStream<Uint8Array> {
  const arrived: Exclude<PageMessage, 'abort'>[] = [];
  let spent: ArrayBuffer[] = [];
  let received = 0;
  let onArrival = (): void => {};
  const fail = (controller: ReadableStreamDefaultController): void => {
    port.onmessage = null;
    controller.error(new Error('The download was cut short.'));
  };
  const source: UnderlyingDefaultSource<Uint8Array> = {
    start(controller) {
      port.onmessage = ({ data }: MessageEvent<PageMessage>) => {
        if (data === 'abort') return fail(controller);
        arrived.push(data);
        onArrival();
      };
      for (let ahead = 0; ahead < CHUNKS_AHEAD; ahead++) tell(port, 'pull');
    },
    async pull(controller) {
      // The stream queues nothing ahead, so the browser has taken all of the last chunk.
      if (IS_CHROMIUM) nowhere.postMessage(null, spent);
      if (arrived.length === 0) {
        await new Promise<void>((resolve) => {
          onArrival = resolve;
        });
      }
      const next = arrived.shift() ?? 'end';
      if (next !== 'end') received += next.length;
      if (next === 'end' ? received !== size : received > size) {
        tell(port, 'wrong-size');
        fail(controller);
      } else if (next === 'end') {
        port.onmessage = null;
        controller.close();
        tell(port, 'saved');
      } else {
        spent = [next.buffer];
        controller.enqueue(next);
        tell(port, 'pull');
      }
    },
    cancel() {
      port.onmessage = null;
      tell(port, 'cancelled');
    },
  };
  return new ReadableStream(source, { highWaterMark: 0 });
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
