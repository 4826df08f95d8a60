import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { StrewError } from '../../../web/engine/errors.ts';
import { at } from '../../../web/engine/util/index.ts';
import { LOOPBACK } from '../../node/http/listen.ts';
import type { NodeConfig } from '../../node/local-node.ts';
import { Direction } from './direction.ts';
import { Flow } from './flow.ts';
import type { LinkShape } from './link-shape.ts';

const TICK_MS = 2;

/**
 * An emulated network in front of local nodes: a TCP proxy for each, on a port of its own. It
 * limits rates and adds delay. It has no loss, no slow start, and no delay for a handshake.
 */
export class Shaper {
  /** The nodes, at their shaped addresses. */
  readonly providers: NodeConfig[] = [];
  readonly #up: Direction;
  readonly #down: Direction;
  readonly #servers: Server[] = [];
  readonly #sockets = new Set<Socket>();
  #timer: NodeJS.Timeout | undefined;
  #tickedAt = 0;

  /** It starts with no limits. */
  static async start(nodes: readonly NodeConfig[]): Promise<Shaper> {
    const shaper = new Shaper(nodes.length);
    for (const [index, node] of nodes.entries()) await shaper.#listen(index, node);
    return shaper;
  }

  private constructor(count: number) {
    this.#up = new Direction(count);
    this.#down = new Direction(count);
  }

  /** Open connections take the new shape at once. */
  setShape({ upMbit, downMbit, providers }: LinkShape): void {
    if (providers.length !== this.providers.length) {
      const counts = `${providers.length} providers, but there are ${this.providers.length}`;
      throw new StrewError('invalid', `The link describes ${counts}.`);
    }
    this.#up.bytesPerMs = bytesPerMs(upMbit);
    this.#down.bytesPerMs = bytesPerMs(downMbit);
    providers.forEach(({ upMbit, downMbit, roundTripMs }, i) => {
      // A byte leaves at the next tick, and arrives at the first tick after it is due.
      const delayMs = Math.max(0, roundTripMs / 2 - TICK_MS);
      Object.assign(at(this.#up.lanes, i), { bytesPerMs: bytesPerMs(upMbit), delayMs });
      Object.assign(at(this.#down.lanes, i), { bytesPerMs: bytesPerMs(downMbit), delayMs });
    });
  }

  async close(): Promise<void> {
    for (const socket of this.#sockets) socket.destroy();
    await Promise.all(this.#servers.map((server) => once(server.close(), 'close')));
  }

  async #listen(index: number, node: NodeConfig): Promise<void> {
    const target = { host: LOOPBACK, port: Number(new URL(node.url).port) };
    const options = { allowHalfOpen: true, noDelay: true };
    const server = createServer(options, (client) =>
      this.#join(index, client, connect({ ...target, ...options })),
    );
    await once(server.listen(0, LOOPBACK), 'listening');
    this.#servers.push(server);
    const { port } = server.address() as AddressInfo;
    this.providers.push({ ...node, url: `http://${LOOPBACK}:${port}` });
  }

  #join(index: number, client: Socket, node: Socket): void {
    const wake = (): void => this.#wake();
    const upward = new Flow(client, node, wake);
    const downward = new Flow(node, client, wake);
    at(this.#up.lanes, index).flows.add(upward);
    at(this.#down.lanes, index).flows.add(downward);
    const cut = (): void => {
      at(this.#up.lanes, index).flows.delete(upward);
      at(this.#down.lanes, index).flows.delete(downward);
      for (const socket of [client, node]) this.#sockets.delete(socket.destroy());
    };
    // An HTTP client that closes has given up, and its reply should take no more of the link.
    this.#sockets.add(client.on('end', cut).on('close', cut).on('error', cut));
    this.#sockets.add(node.on('error', cut));
  }

  #wake(): void {
    if (this.#timer) return;
    this.#tickedAt = performance.now();
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
  }

  #tick(): void {
    const now = performance.now();
    for (const direction of [this.#up, this.#down]) direction.tick(now, now - this.#tickedAt);
    this.#tickedAt = now;
    if (!this.#up.isIdle || !this.#down.isIdle) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}

function bytesPerMs(mbit: number | null): number {
  return mbit === null ? Number.POSITIVE_INFINITY : (mbit * 1000) / 8;
}
