import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import type { FastifyRequest } from 'fastify';
import { Type } from 'typebox';
import {
  OBJECT_KINDS,
  OBJECT_NAME_PATTERN,
  type ObjectName,
} from '../../../web/engine/format/index.ts';
import {
  MAX_PAGE_NAMES,
  NAME_HEADER,
  NODE_PATHS,
  overviewOf,
  Refusal,
} from '../../../web/engine/providers/index.ts';
import { getOrAdd } from '../../../web/engine/util/index.ts';
import type { Account, Accounts } from '../access/accounts.ts';
import { checkSize, isStoredSound } from '../objects/object-check.ts';
import { receiveBody, sendRange } from './bodies.ts';
import { OCTETS } from './openapi.ts';
import type { Limits } from './settings.ts';

const Name = Type.Unsafe<ObjectName>(Type.String({ pattern: OBJECT_NAME_PATTERN.source }));
const ByteCount = Type.Integer({ minimum: 0, maximum: Number.MAX_SAFE_INTEGER });

const PUT = {
  schema: {
    operationId: 'put',
    summary: 'Store an object, or repair a damaged copy of it',
    headers: Type.Object({ [NAME_HEADER]: Name }),
  },
  config: {
    needs: 'put',
    described: {
      body: OCTETS,
      replies: { 204: Type.Null({ description: 'The object is checked and durable.' }) },
    },
  },
} as const;

const READ = {
  schema: {
    operationId: 'read',
    summary: 'Read a range of an object',
    body: Type.Object({ name: Name, offset: ByteCount, length: ByteCount }),
  },
  config: {
    needs: 'read',
    described: {
      replies: { 200: { ...OCTETS, description: 'Fewer bytes where the object ends first.' } },
    },
  },
} as const;

const CheckResult = Type.Object(
  { sound: Type.Boolean() },
  { description: 'Whether the stored bytes still match the name.' },
);

const CHECK = {
  schema: {
    operationId: 'check',
    summary: 'Hash an object where it lies',
    body: Type.Object({ name: Name }),
  },
  config: { needs: 'read', described: { replies: { 200: CheckResult } } },
} as const;

const Page = Type.Object(
  { names: Type.Array(Name), more: Type.Boolean(), records: Type.Optional(Type.Array(Name)) },
  { description: 'In ascending order. While `more` is true, ask again after the last name.' },
);

const LIST = {
  schema: {
    operationId: 'list',
    summary: 'List a page of names',
    body: Type.Object({
      kind: Type.Enum(OBJECT_KINDS),
      after: Type.Optional(Name),
      limit: Type.Optional(Type.Integer({ minimum: 1, maximum: MAX_PAGE_NAMES })),
      records: Type.Optional(Type.Enum(['once', 'steady'])),
    }),
  },
  config: { needs: 'read', described: { replies: { 200: Page } } },
} as const;

const DELETE = {
  schema: { operationId: 'delete', summary: 'Delete an object', body: Type.Object({ name: Name }) },
  config: {
    needs: 'delete',
    described: { replies: { 204: Type.Null({ description: 'It is gone, or was not there.' }) } },
  },
} as const;

/** Put, read, check, list and delete. The token alone selects the tenant; no request can name one. */
export const objectRoutes: FastifyPluginAsyncTypebox<{
  accounts: Accounts;
  limits: Limits;
}> = async (server, { accounts, limits }) => {
  const underWay = new Map<string, Set<Promise<unknown>>>();
  // Closing cuts the connections; their puts then still have drafts to delete.
  server.addHook('onClose', () =>
    Promise.allSettled([...underWay.values()].flatMap((tasks) => [...tasks])),
  );

  function serve<T>({ exchange }: FastifyRequest, work: (account: Account) => Promise<T>) {
    const { grant } = exchange;
    if (!grant) throw new Refusal('bad-token');
    const tasks = getOrAdd(underWay, grant.id, () => new Set());
    if (tasks.size >= limits.requestsAtOnce) {
      throw new Refusal('too-many-requests', `the limit is ${limits.requestsAtOnce} at once`);
    }
    const task = accounts.of(grant).then(work);
    tasks.add(task);
    return task.finally(() => tasks.delete(task));
  }

  server.register(async (scope: typeof server) => {
    // The body stays in the socket, whatever type it claims, until the store asks for it.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', (_request, _body, done) => done(null));

    scope.put(NODE_PATHS.put, PUT, async (request, reply) => {
      const { [NAME_HEADER]: name, 'content-length': length } = request.headers;
      const declaredSize = length === undefined ? undefined : Number(length);
      request.exchange.object = name;
      checkSize(name, declaredSize ?? 0, limits.objectBytes);
      request.exchange.bytesIn = await serve(request, ({ quota }) =>
        quota.put(name, receiveBody(request.raw), declaredSize),
      );
      return reply.code(204).send();
    });
  });

  server.post(NODE_PATHS.read, READ, async (request, reply) => {
    const { body, exchange } = request;
    exchange.object = body.name;
    await serve(request, ({ store }) =>
      store.read(body.name, body, async (reader) => {
        await sendRange(reply, reader);
        exchange.bytesOut = reader.length;
      }),
    );
  });

  server.post(NODE_PATHS.check, CHECK, async (request) => {
    const { name } = request.body;
    request.exchange.object = name;
    return { sound: await serve(request, ({ store }) => isStoredSound(store, name)) };
  });

  server.post(NODE_PATHS.list, LIST, async (request) => {
    const { kind, after, limit = MAX_PAGE_NAMES, records } = request.body;
    if (after && !after.startsWith(`${kind}/`)) {
      throw new Refusal('bad-request', '"after" names another kind');
    }
    if (!records) return serve(request, ({ store }) => store.list(kind, after, limit));
    if (kind !== 'roots' || after) {
      throw new Refusal('bad-request', '"records" goes with the first page of roots');
    }
    const overview = await serve(request, ({ store }) =>
      overviewOf((it) => store.list(it, undefined, limit), records === 'steady'),
    );
    return { ...overview.roots, records: overview.records?.names };
  });

  server.post(NODE_PATHS.delete, DELETE, async (request, reply) => {
    const { name } = request.body;
    request.exchange.object = name;
    await serve(request, ({ quota }) => quota.delete(name));
    return reply.code(204).send();
  });
};
