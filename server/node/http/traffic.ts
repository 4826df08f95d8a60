import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';
import type { Refusal } from '../../../web/engine/providers/index.ts';
import { Wakeup } from '../../../web/engine/util/index.ts';
import type { Grant } from '../access/tokens.ts';

/**
 * What is known of one request. Logs and metrics are made from this alone. It holds no header, URL
 * or body, because a client may have put its token in any of them.
 */
interface Exchange {
  /** The route's own path, or "other". */
  route: string;
  address: string;
  grant?: Grant | undefined;
  /** Only once it is known to be an object's name. */
  object?: string;
  bytesIn?: number;
  bytesOut?: number;
  refusal?: Refusal;
}

export interface FinishedExchange extends Exchange {
  /** 499 when the connection ended before any reply. */
  status: number;
  milliseconds: number;
}

declare module 'fastify' {
  interface FastifyRequest {
    exchange: Exchange;
  }
}

const NO_REPLY = 499;

/** Follows each request from its headers to its end, and so knows when a node has fallen idle. */
export class Traffic {
  #isDraining = false;
  #inFlight = 0;
  readonly #ended = new Wakeup();

  constructor(server: FastifyInstance, onFinished: (exchange: FinishedExchange) => void) {
    const sockets = new Set<Socket>();
    server.server.on('connection', (socket: Socket) => {
      sockets.add(socket.once('close', () => sockets.delete(socket)));
    });
    // Node's own way of closing all connections misses those still in their TLS handshake.
    server.addHook('preClose', async () => {
      for (const socket of sockets) socket.destroy();
    });

    server.decorateRequest('exchange');
    server.addHook('onRequest', (request, { raw: response }, done) => {
      const startedAt = performance.now();
      const { socket } = request.raw;
      const route = request.routeOptions.url;
      request.exchange = { route: route?.startsWith('/') ? route : 'other', address: request.ip };
      let isOver = false;
      const finish = () => {
        if (isOver) return;
        isOver = true;
        socket.off('close', finish);
        this.#inFlight -= 1;
        this.#ended.wake();
        const status = response.headersSent ? response.statusCode : NO_REPLY;
        onFinished({ ...request.exchange, status, milliseconds: performance.now() - startedAt });
      };
      this.#inFlight += 1;
      response.once('close', finish);
      // A response that waits behind a pipelined one hears nothing of the connection's end.
      if (!response.socket) socket.once('close', finish);
      done();
    });
  }

  get inFlight(): number {
    return this.#inFlight;
  }

  /** Whether new requests are to be turned away. */
  get isDraining(): boolean {
    return this.#isDraining;
  }

  /** Waits up to `graceMs` for the requests under way. Returns how many are left. */
  async drain(graceMs: number): Promise<number> {
    this.#isDraining = true;
    const deadline = performance.now() + graceMs;
    while (this.#inFlight > 0 && performance.now() < deadline) {
      await this.#ended.wait(Math.min(deadline - performance.now(), 1000));
    }
    return this.#inFlight;
  }
}
