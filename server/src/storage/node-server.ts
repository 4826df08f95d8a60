import cors from '@fastify/cors';
import {
  type FastifyPluginAsyncTypebox,
  TypeBoxValidatorCompiler,
} from '@fastify/type-provider-typebox';
import Fastify, { type FastifyError, type FastifyInstance, type FastifyReply } from 'fastify';
import { Type } from 'typebox';
import {
  OBJECT_KINDS,
  OBJECT_NAME_PATTERN,
  type ObjectName,
} from '../../../web/src/engine/format/names.ts';
import {
  MAX_PAGE_NAMES,
  NAME_HEADER,
  NODE_HEADER,
  NODE_PATHS,
  Refusal,
} from '../../../web/src/engine/providers/node-protocol.ts';
import { KIB } from '../../../web/src/engine/util/bytes.ts';
import { bearerCheck } from './bearer.ts';
import { receiveBody, sendEarlyJson, sendRange } from './bodies.ts';
import { checkSize } from './object-check.ts';
import type { ObjectStore } from './object-store.ts';

const HEALTH_PATH = '/health';
const MAX_JSON_BYTES = 4 * KIB;
const PREFLIGHT_MAX_AGE_SECONDS = 24 * 60 * 60;
/** Measures silence, not duration, so a slow link can take as long as it needs. */
const IDLE_TIMEOUT_MS = 5 * 60 * 1000;

const Name = Type.Unsafe<ObjectName>(Type.String({ pattern: OBJECT_NAME_PATTERN.source }));
const ByteCount = Type.Integer({ minimum: 0, maximum: Number.MAX_SAFE_INTEGER });

const putSchema = { headers: Type.Object({ [NAME_HEADER]: Name }) };
const readSchema = { body: Type.Object({ name: Name, offset: ByteCount, length: ByteCount }) };
const deleteSchema = { body: Type.Object({ name: Name }) };
const listSchema = {
  body: Type.Object({
    kind: Type.Enum(OBJECT_KINDS),
    after: Type.Optional(Name),
    limit: Type.Optional(Type.Integer({ minimum: 1, maximum: MAX_PAGE_NAMES })),
  }),
};

/** The storage node's HTTP interface, not yet listening. */
export function buildNodeServer(store: ObjectStore, token: string): FastifyInstance {
  const server = Fastify({
    bodyLimit: MAX_JSON_BYTES,
    connectionTimeout: IDLE_TIMEOUT_MS,
    forceCloseConnections: true,
  });
  server.setValidatorCompiler(TypeBoxValidatorCompiler);
  server.setErrorHandler<FastifyError>((error, _request, reply) =>
    refuse(reply, refusalFor(error)),
  );
  server.setNotFoundHandler((_request, reply) => refuse(reply, new Refusal('no-such-route')));

  server.addHook('onRequest', async (request, reply) => {
    reply.header(NODE_HEADER, '1');
    if (request.method !== 'OPTIONS') reply.header('cache-control', 'no-store, no-transform');
    else if (request.headers['access-control-request-private-network'] === 'true') {
      reply.header('access-control-allow-private-network', 'true');
    }
  });
  // Any origin may ask: a token guards the node, and browsers never attach one by themselves.
  server.register(cors, {
    origin: '*',
    methods: ['GET', 'PUT', 'POST'],
    allowedHeaders: ['authorization', 'content-type', NAME_HEADER],
    exposedHeaders: [NODE_HEADER],
    maxAge: PREFLIGHT_MAX_AGE_SECONDS,
  });
  const isAuthorized = bearerCheck(token);
  server.addHook('onRequest', async (request, reply) => {
    if (request.routeOptions.url === HEALTH_PATH) return;
    if (isAuthorized(request.headers.authorization)) return;
    reply.header('www-authenticate', 'Bearer');
    throw new Refusal('bad-token');
  });

  server.register(putRoute, { store });
  server.register(jsonRoutes, { store });
  return server;
}

type Routes = FastifyPluginAsyncTypebox<{ store: ObjectStore }>;

const putRoute: Routes = async (server, { store }) => {
  // The body stays in the socket, whatever type it claims, until the store asks for it.
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', (_request, _body, done) => done(null));

  // Closing cuts the connections; their puts then still have drafts to delete.
  const putsInFlight = new Set<Promise<void>>();
  server.addHook('onClose', () => Promise.allSettled(putsInFlight));

  server.put(NODE_PATHS.put, { schema: putSchema }, async (request, reply) => {
    const name = request.headers[NAME_HEADER];
    checkSize(name, Number(request.headers['content-length'] ?? 0));
    const put = store.put(name, receiveBody(request.raw));
    putsInFlight.add(put);
    await put.finally(() => putsInFlight.delete(put));
    return reply.code(204).send();
  });
};

const jsonRoutes: Routes = async (server, { store }) => {
  server.get(HEALTH_PATH, async () => {
    await store.checkPresent();
    return { status: 'ok' };
  });

  server.post(NODE_PATHS.read, { schema: readSchema }, ({ body }, reply) =>
    store.read(body.name, body, (reader) => sendRange(reply, reader)),
  );

  server.post(NODE_PATHS.list, { schema: listSchema }, ({ body }) =>
    store.list(body.kind, body.after, body.limit ?? MAX_PAGE_NAMES),
  );

  server.post(NODE_PATHS.delete, { schema: deleteSchema }, async ({ body }, reply) => {
    await store.delete(body.name);
    return reply.code(204).send();
  });
};

function refusalFor(error: FastifyError): Refusal {
  if (error instanceof Refusal) return error;
  const isClientsFault = error.statusCode !== undefined && error.statusCode < 500;
  return isClientsFault ? new Refusal('bad-request', error.message) : new Refusal('failed');
}

function refuse(reply: FastifyReply, { status, refusal, detail }: Refusal): void {
  sendEarlyJson(reply.code(status), { error: refusal, detail });
}
