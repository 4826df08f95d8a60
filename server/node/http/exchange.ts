import type { Refusal } from '../../../web/engine/providers/node-protocol.ts';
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
