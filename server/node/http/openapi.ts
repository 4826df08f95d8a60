import swagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import { REFUSALS } from '../../../web/engine/providers/index.ts';

/** The parts of a route's description that Fastify must not act on, since bodies bypass it. */
export interface Described {
  /** By status. */
  replies: Record<number, object>;
  body?: object;
}

export const OCTETS = {
  content: { 'application/octet-stream': { schema: { type: 'string', format: 'binary' } } },
};

const REFUSAL = {
  type: 'object',
  description: Object.entries(REFUSALS)
    .map(([code, { status, cause }]) => `- ${status} \`${code}\`: ${cause}`)
    .join('\n'),
  required: ['error'],
  properties: {
    error: { type: 'string', enum: Object.keys(REFUSALS) },
    detail: { type: 'string' },
  },
};

/** Makes `server.swagger()` describe the routes that follow, from their own schemas. */
export function describeRoutes(server: FastifyInstance): void {
  server.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: {
        title: 'Strew storage node',
        version: '1',
        description: 'Keeps objects that are named by their hashes. A token selects the tenant.',
      },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    },
    transform({ schema, url, route }) {
      const { needs, described } = route.config ?? {};
      const response = { ...described?.replies, default: REFUSAL };
      const security = needs === 'nothing' ? [] : [{ token: [] }];
      return {
        url,
        schema: { ...schema, body: described?.body ?? schema.body, response, security },
      };
    },
  });
}
