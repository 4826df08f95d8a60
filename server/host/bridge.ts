import {
  type FastifyPluginAsyncTypebox,
  TypeBoxValidatorCompiler,
} from '@fastify/type-provider-typebox';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { Type } from 'typebox';
import { ProviderError } from '../../web/engine/errors.ts';
import {
  type ByteRange,
  MAX_OBJECT_BYTES,
  OBJECT_KINDS,
  OBJECT_NAME_PATTERN,
  type ObjectName,
  splitName,
} from '../../web/engine/format/index.ts';
import {
  BusyError,
  MAX_PAGE_NAMES,
  NAME_HEADER,
  NODE_HEADER,
  NODE_PATHS,
  type Provider,
  RETRY_AFTER_SECONDS,
  Refusal,
} from '../../web/engine/providers/index.ts';
import { abandonOnAbort, type Bytes, KIB } from '../../web/engine/util/index.ts';
import { RELAYED } from '../../web/host-protocol.ts';
import { sendEarlyJson, takeOver } from '../node/http/bodies.ts';
import { checkSize, startCheck } from '../node/objects/object-check.ts';

/** A browser makes six, and each may hold an object in memory. */
const MOST_AT_ONCE = 32;
const JSON_BODY = { bodyLimit: 4 * KIB };
/** Well within the time that a page waits for a first byte. */
const SLOW_READ_MS = 2000;

const Name = Type.Unsafe<ObjectName>(Type.String({ pattern: OBJECT_NAME_PATTERN.source }));
const ByteCount = Type.Integer({ minimum: 0, maximum: Number.MAX_SAFE_INTEGER });
const NAMED = { ...JSON_BODY, schema: { body: Type.Object({ name: Name }) } };
const PUT = {
  bodyLimit: Math.max(...Object.values(MAX_OBJECT_BYTES)),
  schema: { headers: Type.Object({ [NAME_HEADER]: Name }) },
};
const READ = {
  ...JSON_BODY,
  schema: { body: Type.Object({ name: Name, offset: ByteCount, length: ByteCount }) },
};
const LIST = {
  ...JSON_BODY,
  schema: {
    body: Type.Object({
      kind: Type.Enum(OBJECT_KINDS),
      after: Type.Optional(Name),
      limit: Type.Optional(Type.Integer({ minimum: 1, maximum: MAX_PAGE_NAMES })),
    }),
  },
};

export interface BridgeOptions {
  isAllowed(request: FastifyRequest): boolean;
  find(id: string): Provider | undefined;
}

/** Lends providers through the node protocol, each below its id. It neither codes nor retries. */
export const bridge: FastifyPluginAsyncTypebox<BridgeOptions> = async (server, options) => {
  let underWay = 0;
  server.setValidatorCompiler(TypeBoxValidatorCompiler);
  server.setErrorHandler<FastifyError>((error, _request, reply) => refuse(reply, error));
  server.addContentTypeParser('application/octet-stream', { parseAs: 'buffer' }, (_, body, done) =>
    done(null, body),
  );
  server.addHook('onRequest', async (request, reply) => {
    reply.header(NODE_HEADER, '1').header('cache-control', 'no-store, no-transform');
    if (!options.isAllowed(request)) throw new Refusal('bad-token', 'by "strew serve"');
    if (underWay >= MOST_AT_ONCE) throw new Refusal('too-many-requests');
    underWay += 1;
    reply.raw.once('close', () => (underWay -= 1));
  });

  /** The page times its requests, and one that it gives up ends here too. */
  function relay<Result>(
    reply: FastifyReply,
    task: (provider: Provider, signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const provider = options.find((reply.request.params as { id: string }).id);
    if (!provider) throw new Refusal('no-such-route');
    const left = new AbortController();
    reply.raw.once('close', () => left.abort());
    return abandonOnAbort(task(provider, left.signal), left.signal);
  }

  server.put(`/:id${NODE_PATHS.put}`, PUT, async (request, reply) => {
    const { [NAME_HEADER]: name } = request.headers;
    if (!(request.body instanceof Uint8Array)) throw new Refusal('bad-request', 'it has no bytes');
    const { buffer, byteOffset, length } = request.body;
    const bytes = new Uint8Array(buffer, byteOffset, length) as Bytes;
    checkSize(name, length);
    // As a node does, since most providers would take any bytes under any name.
    const check = startCheck(name);
    check.update(bytes);
    check.finish();
    await relay(reply, (provider, signal) => provider.put(name, bytes, { signal }));
    return reply.code(204).send();
  });

  server.post(`/:id${NODE_PATHS.read}`, READ, async ({ body }, reply) => {
    const length = Math.min(body.length, MAX_OBJECT_BYTES[splitName(body.name).kind]);
    const range = { offset: body.offset, length };
    await relay(reply, (provider, signal) => relayRead(reply, provider, body.name, range, signal));
  });

  server.post(`/:id${NODE_PATHS.check}`, NAMED, ({ body }, reply) =>
    relay(reply, async (provider, signal) => {
      if (!provider.check) throw new Refusal('bad-request', 'it cannot check an object');
      return { sound: await provider.check(body.name, { signal }) };
    }),
  );

  server.post(`/:id${NODE_PATHS.list}`, LIST, ({ body }, reply) =>
    relay(reply, async (provider, signal) => {
      const { kind, after, limit = MAX_PAGE_NAMES } = body;
      if (after && !after.startsWith(`${kind}/`)) {
        throw new Refusal('bad-request', '"after" names another kind');
      }
      const { names, more } = await provider.list(kind, after, { signal });
      reply.header('date', new Date(Date.now() + (provider.clockOffsetMs ?? 0)).toUTCString());
      return { names: names.slice(0, limit), more: more || names.length > limit };
    }),
  );

  server.post(`/:id${NODE_PATHS.delete}`, NAMED, async ({ body }, reply) => {
    await relay(reply, (provider, signal) => provider.delete(body.name, { signal }));
    return reply.code(204).send();
  });
};

/** A slow provider's bytes are passed on as they come, or the page would take it for a stalled one. */
async function relayRead(
  reply: FastifyReply,
  provider: Provider,
  name: ObjectName,
  range: ByteRange,
  signal: AbortSignal,
): Promise<void> {
  const into = new Uint8Array(range.length);
  const slowFrom = performance.now() + SLOW_READ_MS;
  const early: Buffer[] = [];
  let sent = 0;
  reply.type('application/octet-stream');
  const onProgress = (filled: number): void => {
    if (signal.aborted || filled <= sent || performance.now() < slowFrom) return;
    const part = Buffer.from(into.subarray(sent, filled));
    (early.length === 0 ? takeOver(reply) : reply.raw).write(part);
    early.push(part);
    sent += part.length;
  };
  try {
    const bytes = await provider.get(name, range, { into, signal, onProgress });
    if (early.length === 0) takeOver(reply, bytes.length).end(bytes);
    else if (Buffer.concat(early).equals(bytes.subarray(0, sent))) {
      reply.raw.end(bytes.subarray(sent));
    } else reply.raw.destroy();
  } catch (error) {
    // A reply that ended in good order would read as an object that is cut short.
    if (early.length === 0) throw error;
    reply.raw.destroy();
  }
}

function refuse(reply: FastifyReply, error: FastifyError | ProviderError): void {
  const { refusal, status, detail } = refusalFor(error);
  if (refusal === 'too-many-requests') {
    const askedSeconds = error instanceof BusyError ? Math.ceil(error.retryAfterMs / 1000) : 0;
    reply.header('retry-after', Math.max(askedSeconds, RETRY_AFTER_SECONDS));
  }
  sendEarlyJson(reply.code(status), { error: refusal, detail });
}

/** Only a provider's own "no such object" is passed on as that. */
function refusalFor(error: FastifyError | ProviderError): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof BusyError) return new Refusal('too-many-requests');
  if (error instanceof ProviderError) {
    if (error.fault === 'absent') return new Refusal('no-such-object');
    const code = error.fault === 'corrupt' ? 'wrong-bytes' : RELAYED[error.fault];
    return new Refusal(code, error.message);
  }
  if (error.statusCode === 413) return new Refusal('too-large');
  const isClientsFault = error.statusCode !== undefined && error.statusCode < 500;
  return isClientsFault ? new Refusal('bad-request', error.message) : new Refusal('failed');
}
