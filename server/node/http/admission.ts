import cors from '@fastify/cors';
import rateLimit, { normalizeIP } from '@fastify/rate-limit';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { NAME_HEADER, NODE_HEADER, Refusal } from '../../../web/engine/providers/index.ts';
import type { Accounts } from '../access/accounts.ts';
import { type Action, LEVELS } from '../access/levels.ts';
import type { Described } from './openapi.ts';

const PREFLIGHT_MAX_AGE_SECONDS = 24 * 60 * 60;

declare module 'fastify' {
  interface FastifyContextConfig {
    /** What the token must allow. */
    needs?: Action | 'nothing';
    described?: Described;
  }
}

/** With no list, any page may ask: a token guards the node, and no browser attaches one unasked. */
export function admitOrigins(server: FastifyInstance, origins: string[] | undefined): void {
  server.addHook('onRequest', async ({ method, headers }, reply) => {
    if (origins && headers.origin !== undefined && !origins.includes(headers.origin)) {
      throw new Refusal('bad-origin', 'its operator can add the page with --origin');
    }
    if (method === 'OPTIONS' && headers['access-control-request-private-network'] === 'true') {
      reply.header('access-control-allow-private-network', 'true');
    }
  });
  server.register(cors, {
    origin: origins ?? '*',
    methods: ['GET', 'PUT', 'POST'],
    allowedHeaders: ['authorization', 'content-type', 'range', NAME_HEADER],
    exposedHeaders: [NODE_HEADER, 'content-range', 'date', 'retry-after'],
    maxAge: PREFLIGHT_MAX_AGE_SECONDS,
  });
}

/** Lets a request reach its route only with a token that allows it, and within that token's rate. */
export function admitTokens(
  server: FastifyInstance,
  accounts: Accounts,
  requestsPerSecond: number,
): void {
  // Strangers have their own counters, so that no number of them can push out a token's.
  const settings = { max: requestsPerSecond, timeWindow: 1000 };
  const keyGenerator = ({ exchange }: FastifyRequest) =>
    exchange.grant?.id ?? normalizeIP(exchange.address ?? '');
  server.register(rateLimit, { global: false }).after(() => {
    const countToken = server.createRateLimit({ ...settings, keyGenerator });
    const countStranger = server.createRateLimit({ ...settings, keyGenerator });

    server.addHook('onRequest', async (request) => {
      const { needs } = request.routeOptions.config;
      const authorization = needs === 'nothing' ? undefined : request.headers.authorization;
      const grant = await accounts.identify(authorization);
      request.exchange.grant = grant;
      const count = await (grant ? countToken : countStranger)(request);
      if (!count.isAllowed && count.isExceeded) {
        throw new Refusal('too-many-requests', `the limit is ${requestsPerSecond} a second`);
      }
      if (needs === 'nothing') return;
      if (!grant) throw new Refusal('bad-token');
      if (needs === undefined) throw new Refusal('no-such-route');
      const { allows, inWords } = LEVELS[grant.access];
      if (!allows.includes(needs)) throw new Refusal('not-allowed', inWords);
    });
  });
}
