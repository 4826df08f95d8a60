import { IncomingMessage, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import { Readable } from 'node:stream';
import type { FastifyInstance, InjectOptions } from 'fastify';
import { Type } from 'typebox';
import * as v from 'valibot';
import { type WebSocket, WebSocketServer } from 'ws';
import {
  NAME_HEADER,
  NODE_HEADER,
  NODE_PATHS,
  SOCKET_MESSAGE_BYTES,
} from '../../../web/engine/providers/index.ts';
import { discard, KIB } from '../../../web/engine/util/index.ts';

// Puts that arrive on a WebSocket. Each is handed to the HTTP routes as a request of its own, so
// that origins, tokens, quotas, limits, logs and metrics are the same. See docs/node-api.md.

/** What the route answers to a handshake that the node's hooks have let through. */
const UPGRADE_REQUIRED = 426;
const QUEUED_MESSAGES = 4;
const MOST_SPENT_CHUNKS = 16;
/** A slow link must show progress before a whole message has arrived. */
const REPORT_MS = 250;
/** A client that leaves more of our messages unread is cut off. */
const MOST_UNREAD_BYTES = 64 * KIB;

const SOCKET = {
  schema: { operationId: 'socket', summary: 'Open a WebSocket that takes puts' },
  config: {
    needs: 'nothing',
    described: { replies: { 426: Type.Null({ description: 'No WebSocket was asked for.' }) } },
  },
} as const;

const Head = v.pipe(
  v.string(),
  v.maxLength(4 * KIB),
  v.parseJson(),
  v.object({
    authorization: v.string(),
    name: v.string(),
    length: v.pipe(v.number(), v.safeInteger(), v.minValue(1)),
  }),
);

/** Node gives every upgrade to the listener. Java offers HTTP/2 that way, on ordinary requests. */
export class PlainUnlessWebSocket extends IncomingMessage {
  declare isUpgrade: boolean;

  get upgrade(): boolean {
    return this.isUpgrade && this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(isUpgrade: boolean) {
    this.isUpgrade = isUpgrade;
  }
}

export function acceptPutSockets(server: FastifyInstance, idleMs: number): void {
  const sockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: SOCKET_MESSAGE_BYTES,
  });
  server.register(async (scope) => {
    scope.get(NODE_PATHS.socket, SOCKET, (_, reply) => reply.code(UPGRADE_REQUIRED).send());
  });
  const upgrade = async (request: IncomingMessage, raw: Socket, head: Buffer): Promise<void> => {
    const { origin, 'x-forwarded-for': forwarded } = request.headers;
    const client = {
      remoteAddress: raw.remoteAddress,
      headers: { ...(origin && { origin }), ...(forwarded && { 'x-forwarded-for': forwarded }) },
    };
    const url = request.url === NODE_PATHS.socket ? request.url : '/';
    const { statusCode } = await server.inject({ ...client, method: 'GET', url });
    if (statusCode === UPGRADE_REQUIRED) {
      sockets.handleUpgrade(request, raw, head, (it) => servePuts(server, client, it, raw));
    } else {
      const lines = [`HTTP/1.1 ${statusCode} ${STATUS_CODES[statusCode]}`, `${NODE_HEADER}: 1`];
      raw.end(`${lines.join('\r\n')}\r\nconnection: close\r\n\r\n`, () => raw.destroy());
    }
    raw.setTimeout(idleMs, () => raw.destroy());
  };
  server.server.on('upgrade', (request, raw: Socket, head) => {
    raw.on('error', () => raw.destroy());
    upgrade(request, raw, head).catch(() => raw.destroy());
  });
}

function servePuts(
  server: FastifyInstance,
  client: Pick<InjectOptions, 'remoteAddress' | 'headers'>,
  socket: WebSocket,
  raw: Socket,
): void {
  let put: { body: Readable; left: number } | undefined;
  let progress = { received: 0, reported: 0, reportedAt: 0 };
  /** What the socket has read since the last message ended. */
  let spent: Buffer<ArrayBuffer>[] = [];
  const cutOff = (): void => socket.terminate();

  const begin = async (text: string): Promise<void> => {
    const { authorization, name, length } = v.parse(Head, text);
    // Objects, or the stream would join them, which is a copy.
    const read = (): void => socket.resume();
    const body = new Readable({ objectMode: true, highWaterMark: QUEUED_MESSAGES, read });
    put = { body, left: length };
    const reply = await server.inject({
      ...client,
      method: 'PUT',
      url: NODE_PATHS.put,
      headers: { ...client.headers, authorization, [NAME_HEADER]: name, 'content-length': length },
      payload: body,
    });
    [put, progress] = [undefined, { received: 0, reported: 0, reportedAt: 0 }];
    const retryAfter = reply.headers['retry-after']?.toString();
    socket.resume();
    socket.send(JSON.stringify({ status: reply.statusCode, body: reply.body, retryAfter }));
  };

  socket.binaryType = 'fragments';
  socket.on('message', (data, isBinary) => {
    if (!isBinary) return put ? cutOff() : void begin(data.toString()).catch(cutOff);
    for (const fragment of data as Buffer[]) {
      if (fragment.length === 0) continue;
      if (!put || fragment.length > put.left) return cutOff();
      put.left -= fragment.length;
      const isBorrowed = spent.some(({ buffer }) => buffer === fragment.buffer);
      if (!put.body.push(isBorrowed ? Buffer.from(fragment) : fragment)) socket.pause();
      if (put.left === 0) put.body.push(null);
    }
    // Left to V8, collecting these costs as much as the rest of a put. The last may hold more.
    discard(...spent.slice(0, -1).filter((it) => it.length === it.buffer.byteLength));
    spent = spent.slice(-1);
  });
  raw.prependListener('data', (chunk: Buffer<ArrayBuffer>) => {
    // Pings alone must not make the list grow.
    spent = [...spent.slice(-MOST_SPENT_CHUNKS), chunk];
    if (socket.bufferedAmount > MOST_UNREAD_BYTES) return cutOff();
    if (!put) return;
    progress.received += chunk.length;
    const { received, reported, reportedAt } = progress;
    const now = performance.now();
    if (received - reported < SOCKET_MESSAGE_BYTES && now - reportedAt < REPORT_MS) return;
    progress = { received, reported: received, reportedAt: now };
    socket.send(JSON.stringify({ received }));
  });
  socket.on('error', cutOff);
  socket.on('close', () => put?.body.destroy(new Error('The client has gone.')));
}
