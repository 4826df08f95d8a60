import type { FastifyPluginAsync } from 'fastify';
import { Type } from 'typebox';
import type { Metrics } from './metrics.ts';

const HEALTH = {
  schema: { operationId: 'health', summary: 'Ask whether the node can serve objects' },
  config: {
    needs: 'nothing',
    described: {
      replies: { 200: Type.Object({ status: Type.Literal('ok') }, { description: 'It can.' }) },
    },
  },
} as const;

const METRICS = {
  schema: { operationId: 'metrics', summary: 'Read the metrics, with a token for metrics' },
  config: {
    needs: 'metrics',
    described: {
      replies: {
        200: {
          description: 'In the text format of Prometheus.',
          content: { 'text/plain': { schema: Type.String() } },
        },
      },
    },
  },
} as const;

const OPENAPI = { schema: { hide: true }, config: { needs: 'nothing' } } as const;

/** What an operator's tools ask for. */
export const operatorRoutes: FastifyPluginAsync<{
  checkHealth(): Promise<void>;
  scrape(): Promise<string>;
  contentType: Metrics['contentType'];
}> = async (server, { checkHealth, scrape, contentType }) => {
  server.get('/health', HEALTH, async () => {
    await checkHealth();
    return { status: 'ok' };
  });
  server.get('/metrics', METRICS, async (_request, reply) =>
    reply.type(contentType).send(await scrape()),
  );
  server.get('/openapi.json', OPENAPI, async () => server.swagger());
};
