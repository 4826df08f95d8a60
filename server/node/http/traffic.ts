import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { Wakeup } from '../../../web/engine/util/async.ts';
import type { FinishedExchange } from './exchange.ts';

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
