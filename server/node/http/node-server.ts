import { TypeBoxValidatorCompiler } from '@fastify/type-provider-typebox';
import Fastify, { type FastifyError, type FastifyInstance, type FastifyReply } from 'fastify';
import { NODE_HEADER, RETRY_AFTER_SECONDS, Refusal } from '../../../web/engine/providers/index.ts';
import { KIB } from '../../../web/engine/util/index.ts';
import type { Accounts } from '../access/accounts.ts';
import type { Deduplicator } from '../dedup/deduplicator.ts';
import type { Storage } from '../objects/object-store.ts';
import { admitOrigins, admitTokens } from './admission.ts';
import { sendEarlyJson } from './bodies.ts';
import { linkRoutes } from './link-routes.ts';
import type { NodeLog } from './log.ts';
import { Metrics } from './metrics.ts';
import { objectRoutes } from './object-routes.ts';
import { describeRoutes } from './openapi.ts';
import { operatorRoutes } from './operator-routes.ts';
import { acceptPutSockets, PlainUnlessWebSocket } from './put-sockets.ts';
import type { Limits } from './settings.ts';
import type { TlsIdentity } from './tls.ts';
import { Traffic } from './traffic.ts';

const MAX_JSON_BYTES = 4 * KIB;
/** Measures silence, not duration, so a slow link can take as long as it needs. */
const IDLE_TIMEOUT_MS = 5 * 60 * 1000;

export interface NodeServerOptions {
  data: string;
  storage: Storage;
  deduplicator: Deduplicator;
  accounts: Accounts;
  limits: Limits;
  origins: string[] | undefined;
  /** The addresses and networks whose X-Forwarded-For is believed. */
  trustedProxies?: string[] | undefined;
  tls: TlsIdentity | undefined;
  log: NodeLog;
}

/** The storage node's HTTP interface, not yet listening. */
export function buildNodeServer(options: NodeServerOptions): {
  server: FastifyInstance;
  traffic: Traffic;
} {
  const { storage, accounts, limits, log } = options;
  const http = { IncomingMessage: PlainUnlessWebSocket };
  // Fastify's own logger stays off, because it quotes URLs.
  const server: FastifyInstance = Fastify({
    bodyLimit: MAX_JSON_BYTES,
    connectionTimeout: IDLE_TIMEOUT_MS,
    forceCloseConnections: true,
    ...(options.tls ? { https: { ...options.tls, ...http } } : { http }),
    trustProxy: options.trustedProxies ?? false,
  });
  server.setValidatorCompiler(TypeBoxValidatorCompiler);
  server.setErrorHandler<FastifyError>((error, _request, reply) =>
    refuse(reply, refusalFor(error)),
  );

  const metrics = new Metrics();
  const traffic = new Traffic(server, (exchange) => {
    metrics.exchange(exchange);
    log.exchange(exchange);
  });
  server.addHook('onRequest', async (request, reply) => {
    reply.header(NODE_HEADER, '1');
    if (request.method !== 'OPTIONS') reply.header('cache-control', 'no-store, no-transform');
  });
  // The order matters: a page can read only refusals that come after the CORS headers.
  admitOrigins(server, options.origins);
  server.addHook('onRequest', async () => {
    if (traffic.isDraining) throw new Refusal('stopping');
  });
  admitTokens(server, accounts, limits.requestsPerSecond);

  describeRoutes(server);
  server.register(objectRoutes, { accounts, limits });
  acceptPutSockets(server, IDLE_TIMEOUT_MS);
  server.register(linkRoutes, { accounts, limits });
  server.register(operatorRoutes, {
    checkHealth: () => accounts.checkPresent().then(() => storage.checkHealth()),
    scrape: () => metrics.scrape(options, traffic.inFlight),
    contentType: metrics.contentType,
  });
  return { server, traffic };
}

function refusalFor(cause: FastifyError): Refusal {
  if (cause instanceof Refusal) return cause;
  const isClientsFault = cause.statusCode !== undefined && cause.statusCode < 500;
  return isClientsFault
    ? new Refusal('bad-request', cause.message)
    : new Refusal('failed', undefined, { cause });
}

function refuse(reply: FastifyReply, refusal: Refusal): void {
  reply.request.exchange.refusal = refusal;
  if (refusal.refusal === 'bad-token') reply.header('www-authenticate', 'Bearer');
  if (refusal.refusal === 'too-many-requests') reply.header('retry-after', RETRY_AFTER_SECONDS);
  sendEarlyJson(reply.code(refusal.status), { error: refusal.refusal, detail: refusal.detail });
}
