import * as v from 'valibot';
import { ProviderError } from '../errors.ts';
import { type Bytes, KIB, MIB, onAbort } from '../util/index.ts';
import { NODE_HEADER, SOCKET_MESSAGE_BYTES } from './node-protocol.ts';
import type { RequestOptions } from './provider.ts';

/** Smaller objects would not pay for opening a socket. */
export const LEAST_SOCKET_BYTES = 256 * KIB;
/** Sent, but not yet reported by the node. The browser holds a copy of about this much. */
export const SOCKET_WINDOW_BYTES = MIB;
/** A link that takes longer is too slow for a socket to help. */
const OPENING_MS = 2000;
const IDLE_MS = 10_000;
/** How long HTTP is used after a socket has failed. */
const REST_MS = 60_000;

const NodeMessage = v.pipe(
  v.string(),
  v.maxLength(4 * KIB),
  v.parseJson(),
  v.union([
    v.object({ received: v.number() }),
    v.object({
      status: v.pipe(v.number(), v.integer(), v.minValue(200), v.maxValue(599)),
      body: v.string(),
      retryAfter: v.optional(v.pipe(v.string(), v.digits())),
    }),
  ]),
);

interface IdleSocket {
  socket: WebSocket;
  timer: ReturnType<typeof setTimeout>;
}

/**
 * Puts large objects on a node through WebSockets, one at a time on each. For a browser that takes
 * about half the processor time of an HTTP body, which it copies through a Blob in another process.
 */
export class PutSockets {
  readonly #connect: () => WebSocket;
  readonly #idle: IdleSocket[] = [];
  #restUntil = 0;

  constructor(url: string, Socket: typeof WebSocket) {
    this.#connect = () => new Socket(url.replace(/^http/i, 'ws'));
  }

  /** The reply that HTTP would give. Undefined if the object is to go by HTTP instead. */
  async put(
    head: { authorization: string; name: string },
    bytes: Bytes,
    options: RequestOptions,
  ): Promise<Response | undefined> {
    if (bytes.length < LEAST_SOCKET_BYTES || performance.now() < this.#restUntil) return undefined;
    options.signal?.throwIfAborted();
    let socket: WebSocket | undefined;
    try {
      socket = this.#takeIdle() ?? this.#connect();
      const response = await exchange(socket, { ...head, length: bytes.length }, bytes, options);
      this.#keep(socket);
      return response;
    } catch {
      // An abort may be a stall. If the node is at fault, HTTP finds that out and says it better.
      socket?.close();
      this.#restUntil = performance.now() + REST_MS;
      options.signal?.throwIfAborted();
      return undefined;
    }
  }

  #takeIdle(): WebSocket | undefined {
    for (let idle = this.#idle.pop(); idle; idle = this.#idle.pop()) {
      clearTimeout(idle.timer);
      if (idle.socket.readyState === idle.socket.OPEN) return idle.socket;
    }
    return undefined;
  }

  #keep(socket: WebSocket): void {
    this.#idle.push({ socket, timer: setTimeout(() => socket.close(), IDLE_MS) });
  }
}

async function exchange(
  socket: WebSocket,
  head: object,
  bytes: Bytes,
  { signal, onProgress, pace }: RequestOptions,
): Promise<Response> {
  const step = Math.min(SOCKET_MESSAGE_BYTES, pace?.stepBytes ?? SOCKET_MESSAGE_BYTES);
  let [sent, received] = [0, 0];
  let isOver = false;
  let onReceived = (): void => {};
  // A report that repeats itself is no progress, or it would keep a stalled put alive.
  const advanceTo = (count: number): void => {
    if (count <= received) return;
    received = count;
    onProgress?.(received);
  };
  const sendAll = async (): Promise<void> => {
    socket.send(JSON.stringify(head));
    while (sent < bytes.length) {
      const slice = bytes.subarray(sent, sent + step);
      while (sent - received >= SOCKET_WINDOW_BYTES)
        await new Promise<void>((it) => (onReceived = it));
      if (pace) await pace.wait(slice.length);
      // `bytes` is the caller's again.
      if (isOver) return;
      socket.send(slice);
      sent += slice.length;
    }
  };
  let timer: ReturnType<typeof setTimeout> | undefined;
  let unlink: (() => void) | undefined;
  try {
    return await new Promise<Response>((resolve, reject) => {
      const fail = (): void => reject(new ProviderError('transient', 'the socket broke'));
      const start = (): void => {
        clearTimeout(timer);
        sendAll().catch(reject);
      };
      unlink = onAbort(signal, fail);
      socket.onopen = start;
      socket.onclose = socket.onerror = fail;
      socket.onmessage = ({ data }) => {
        const { success, output: message } = v.safeParse(NodeMessage, data);
        if (!success) return fail();
        if ('status' in message) {
          if (sent < bytes.length) return fail();
          advanceTo(sent);
          return resolve(responseOf(message));
        }
        advanceTo(Math.min(sent, message.received));
        onReceived();
      };
      if (socket.readyState === socket.OPEN) start();
      else timer = setTimeout(fail, OPENING_MS);
    });
  } finally {
    isOver = true;
    clearTimeout(timer);
    unlink?.();
    socket.onopen = socket.onclose = socket.onmessage = null;
  }
}

function responseOf(reply: { status: number; body: string; retryAfter?: string }): Response {
  const { status, body, retryAfter } = reply;
  const headers = { [NODE_HEADER]: '1', ...(retryAfter && { 'retry-after': retryAfter }) };
  return new Response([204, 205, 304].includes(status) ? null : body, { status, headers });
}
