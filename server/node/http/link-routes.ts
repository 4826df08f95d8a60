import { createHash } from 'node:crypto';
import { normalizeIP } from '@fastify/rate-limit';
import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Type } from 'typebox';
import type { ByteRange } from '../../../web/engine/format/index.ts';
import { hasExpired, LINK_FILE, MAX_OBJECT_BYTES } from '../../../web/engine/format/index.ts';
import {
  NODE_PATHS,
  PUBLIC_PATH,
  Refusal,
  SHELF_PATTERN,
} from '../../../web/engine/providers/index.ts';
import { type Account, type Accounts, SETTINGS_MAX_AGE_MS } from '../access/accounts.ts';
import type { Tenant } from '../access/tenants.ts';
import { DEFAULT_TENANT } from '../objects/tenant-folders.ts';
import { recent } from '../util/recent.ts';
import { sendRange } from './bodies.ts';
import { OCTETS } from './openapi.ts';
import type { Limits } from './settings.ts';

/** Each read holds a buffer of 1 MiB, and strangers may be slow on purpose. */
const READS_AT_ONCE = 256;
const READS_AT_ONCE_AN_ADDRESS = 64;
const WHOLE = { offset: 0, length: MAX_OBJECT_BYTES.links };

/** Tenants choose these bytes, so no browser may take them for a page or a script. */
const INERT = {
  'x-content-type-options': 'nosniff',
  'content-security-policy': "default-src 'none'; sandbox",
  'content-disposition': 'attachment',
  'x-robots-tag': 'noindex',
  'accept-ranges': 'bytes',
};

const File = Type.String({ pattern: `^${LINK_FILE}$` });
const Shelf = Type.String({ pattern: SHELF_PATTERN.source });

const SHELF = {
  schema: { operationId: 'shelf', summary: 'Ask where anyone can read the tenant’s link objects' },
  config: {
    needs: 'read',
    described: {
      replies: {
        200: Type.Object(
          { shelf: Type.Optional(Shelf) },
          { description: 'The default tenant has no shelf in its addresses.' },
        ),
      },
    },
  },
} as const;

const READ = {
  exposeHeadRoute: false,
  config: {
    needs: 'nothing',
    described: {
      replies: {
        200: { ...OCTETS, description: 'The whole object.' },
        206: { ...OCTETS, description: 'The range, as far as the object goes.' },
        416: Type.Null({ description: 'The object ends before the range starts.' }),
      },
    },
  },
} as const;

const headers = Type.Object({ range: Type.Optional(Type.String({ examples: ['bytes=0-99'] })) });

/** Serves the objects of share links to anyone who knows their names, until they expire. */
export const linkRoutes: FastifyPluginAsyncTypebox<{
  accounts: Accounts;
  limits: Limits;
}> = async (server, { accounts, limits: { linkReadsPerSecond } }) => {
  const addressOf = ({ exchange }: FastifyRequest): string => normalizeIP(exchange.address);
  const count = server.createRateLimit({
    max: linkReadsPerSecond,
    timeWindow: 1000,
    keyGenerator: addressOf,
  });
  const shelves = recent(SETTINGS_MAX_AGE_MS, async () => {
    const all = await accounts.all();
    return new Map(all.map((account) => [shelfOf(account.tenant), account]));
  });
  const underWay = new Map<FastifyRequest, string>();

  function checkServing(): void {
    if (linkReadsPerSecond === 0) throw new Refusal('no-links');
  }

  async function serve(request: FastifyRequest, reply: FastifyReply, file: string, shelf?: string) {
    checkServing();
    const rate = await count(request);
    if (!rate.isAllowed && rate.isExceeded) {
      throw new Refusal('too-many-requests', `the limit is ${linkReadsPerSecond} a second`);
    }
    if (hasExpired(file, Date.now())) throw new Refusal('link-expired');
    const address = addressOf(request);
    const own = [...underWay.values()].filter((other) => other === address);
    if (underWay.size >= READS_AT_ONCE || own.length >= READS_AT_ONCE_AN_ADDRESS) {
      throw new Refusal('too-many-requests', 'too many links are being read at once');
    }
    underWay.set(request, address);
    try {
      // Not "no such object": a tenant's folder that is missing has revoked no link.
      const account = (await shelves()).get(shelf);
      if (!account) throw new Refusal('no-such-route');
      await send(request, reply, account, file);
    } finally {
      underWay.delete(request);
    }
  }

  server.post(NODE_PATHS.shelf, SHELF, async ({ exchange: { grant } }) => {
    checkServing();
    if (!grant) throw new Refusal('bad-token');
    return { shelf: shelfOf((await accounts.of(grant)).tenant) };
  });

  server.get(
    `${PUBLIC_PATH}/links/:file`,
    {
      ...READ,
      schema: {
        operationId: 'readLink',
        summary: 'Read a link object of the default tenant, with no token',
        params: Type.Object({ file: File }),
        headers,
      },
    },
    (request, reply) => serve(request, reply, request.params.file),
  );

  server.get(
    `${PUBLIC_PATH}/:shelf/links/:file`,
    {
      ...READ,
      schema: {
        operationId: 'readShelvedLink',
        summary: 'Read a link object of another tenant, with no token',
        params: Type.Object({ shelf: Shelf, file: File }),
        headers,
      },
    },
    (request, reply) => serve(request, reply, request.params.file, request.params.shelf),
  );
};

/**
 * The protocol's "shelf" is the part of a public URL that selects a tenant. It comes from the
 * tenant's random id, so that the URL neither names the tenant nor outlives it.
 */
function shelfOf({ name, id }: Tenant): string | undefined {
  if (name === DEFAULT_TENANT) return undefined;
  return createHash('sha256').update(id).digest('hex').slice(0, 16);
}

async function send(
  { exchange, headers }: FastifyRequest,
  reply: FastifyReply,
  { store }: Account,
  file: string,
): Promise<void> {
  const range = parseRange(headers.range);
  await store.read(`links/${file}`, range ?? WHOLE, async (reader) => {
    reply.headers(INERT);
    if (range && reader.length === 0) return void reply.code(416).send();
    if (range) {
      const last = range.offset + reader.length - 1;
      reply.code(206).header('content-range', `bytes ${range.offset}-${last}/*`);
    }
    await sendRange(reply, reader);
    exchange.bytesOut = reader.length;
  });
}

/** HTTP lets a server answer any other kind of range with the whole. */
function parseRange(header = ''): ByteRange | undefined {
  const [, first, last] = /^bytes=(\d{1,15})-(\d{0,15})$/.exec(header) ?? [];
  if (first === undefined) return undefined;
  const offset = Number(first);
  const length = last ? Number(last) - offset + 1 : WHOLE.length;
  return length > 0 ? { offset, length: Math.min(length, WHOLE.length) } : undefined;
}
