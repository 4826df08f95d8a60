import {
  type FastifyPluginAsyncTypebox,
  TypeBoxValidatorCompiler,
} from '@fastify/type-provider-typebox';
import { Type } from 'typebox';
import { messageOf } from '../../web/engine/errors.ts';
import { bearerCheck } from '../node/access/bearer.ts';
import type { LocalNode } from '../node/local-node.ts';
import { measureSpace } from '../node/space.ts';
import { LinkShape } from './shaping/link-shape.ts';
import { Shaper } from './shaping/shaper.ts';

export interface TryOutApiOptions {
  secret: string;
  nodes: readonly LocalNode[];
  /** Requests wait for this, so that a page left open never finds a vault half made. */
  vaultReady: Promise<void>;
}

const switchSchema = {
  params: Type.Object({ index: Type.String({ pattern: '^\\d+$' }) }),
  body: Type.Object({ running: Type.Boolean() }),
};

/** Tells the page about the local nodes, and lets it switch them. Only its own origin may ask. */
export const tryOutApi: FastifyPluginAsyncTypebox<TryOutApiOptions> = async (
  server,
  { secret, nodes, vaultReady },
) => {
  const isAuthorized = bearerCheck(secret);
  const state = () => ({
    providers: nodes.map((node) => node.config),
    running: nodes.map((node) => node.running),
  });

  server.setValidatorCompiler(TypeBoxValidatorCompiler);
  server.addHook('onRequest', async (request, reply) => {
    reply.header('cache-control', 'no-store');
    if (isAuthorized(request.headers.authorization)) return vaultReady;
    return reply
      .code(401)
      .header('www-authenticate', 'Bearer')
      .send({ message: 'The secret is wrong or missing. Open the link that Strew printed.' });
  });

  server.get('/api/try-out', async () => state());

  // Here the user is the nodes' operator, and may see what deduplication has saved.
  server.get('/api/try-out/space', async () => ({
    nodes: await Promise.all(
      nodes.map(async ({ config, data }) => ({ name: config.name, ...(await measureSpace(data)) })),
    ),
  }));

  server.put('/api/try-out/nodes/:index', { schema: switchSchema }, async (request, reply) => {
    const node = nodes[Number(request.params.index)];
    if (!node) return reply.code(404).send({ message: 'There is no such node.' });
    try {
      await (request.body.running ? node.start() : node.stop());
    } catch (error) {
      return reply.code(409).send({ message: messageOf(error) });
    }
    return state();
  });

  // The lab's emulated link has ports of its own, so that it never slows the drive.
  let starting: Promise<Shaper> | undefined;
  server.addHook('onClose', async () => (await starting)?.close());
  server.put('/api/try-out/link', { schema: { body: LinkShape } }, async (request, reply) => {
    starting ??= Shaper.start(state().providers);
    const shaper = await starting;
    try {
      shaper.setShape(request.body);
    } catch (error) {
      return reply.code(400).send({ message: messageOf(error) });
    }
    return { providers: shaper.providers };
  });
};
