import { TypeBoxValidatorCompiler } from '@fastify/type-provider-typebox';
import Fastify, { type FastifyError, type FastifyInstance, type FastifyReply } from 'fastify';
import {
  NODE_HEADER,
  RETRY_AFTER_SECONDS,
  Refusal,
} from '../../web/engine/providers/node-protocol.ts';
import { KIB } from '../../web/engine/util/bytes.ts';
import { admitOrigins, admitTokens } from './access/admission.ts';
import type { Gatekeeper } from './access/gatekeeper.ts';
import { sendEarlyJson } from './bodies.ts';
import type { Limits } from './limits.ts';
import { linkRoutes } from './link-routes.ts';
import { objectRoutes } from './object-routes.ts';
import type { Storage } from './object-store.ts';
import type { NodeLog } from './operation/log.ts';
import { Metrics } from './operation/metrics.ts';
import { describeRoutes } from './operation/openapi.ts';
import { operatorRoutes } from './operation/routes.ts';
import type { TlsIdentity } from './operation/tls.ts';
import { Traffic } from './operation/traffic.ts';
import type { Sharing } from './shared/sharing.ts';

const MAX_JSON_BYTES = 4 * KIB;
/** Measures silence, not duration, so a slow link can take as long as it needs. */
const IDLE_TIMEOUT_MS = 5 * 60 * 1000;

export interface NodeParts {
  data: string;
  storage: Storage;
  sharing: Sharing;
  gatekeeper: Gatekeeper;
  limits: Limits;
  origins: string[] | undefined;
  tls: TlsIdentity | undefined;
  log: NodeLog;
}

/** The storage node's HTTP interface, not yet listening. */
export function buildNodeServer(parts: NodeParts): { server: FastifyInstance; traffic: Traffic } {
  const { storage, gatekeeper, limits, log } = parts;
  // Fastify's own logger stays off, because it quotes URLs.
  const server: FastifyInstance = Fastify({
    bodyLimit: MAX_JSON_BYTES,
    connectionTimeout: IDLE_TIMEOUT_MS,
    forceCloseConnections: true,
    https: parts.tls ?? null,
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
  admitOrigins(server, parts.origins);
  server.addHook('onRequest', async () => {
    if (traffic.isDraining) throw new Refusal('stopping');
  });
  admitTokens(server, gatekeeper, limits.requestsPerSecond);

  describeRoutes(server);
  server.register(objectRoutes, { gatekeeper, limits });
  server.register(linkRoutes, { gatekeeper, limits });
  server.register(operatorRoutes, {
    checkHealth: () => gatekeeper.checkPresent().then(() => storage.checkHealth()),
    scrape: () => metrics.scrape(parts, traffic.inFlight),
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
