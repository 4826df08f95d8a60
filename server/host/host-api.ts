import {
  type FastifyPluginAsyncTypebox,
  TypeBoxValidatorCompiler,
} from '@fastify/type-provider-typebox';
import type { FastifyError, FastifyInstance, FastifyRequest } from 'fastify';
import { Type } from 'typebox';
import { messageOf, StrewError } from '../../web/engine/errors.ts';
import {
  type Connector,
  formatProvidersFile,
  MAX_PROVIDERS_FILE_BYTES,
  type ProviderConfig,
  parseProvidersFile,
  probeProvider,
} from '../../web/engine/providers/index.ts';
import { HOST_PATHS, type HostedKit } from '../../web/host-protocol.ts';
import { bearerCheck } from '../node/access/bearer.ts';
import { prepareProviders, withFoldersFrom } from '../platform/local-providers.ts';
import { isFromLoopbackPage } from './admission.ts';
import { bridge } from './bridge.ts';
import type { HostKit } from './host-kit.ts';
import { Lender } from './lender.ts';
import type { Maintainer } from './maintenance/maintainer.ts';
import { METRICS_TYPE, metricsOf } from './maintenance/metrics.ts';

const WRONG_TOKEN = 'The token is wrong or missing. Open the link that "strew serve" printed.';
const NO_SET_UP = 'That takes the set-up link, opened on the computer that runs "strew serve".';

const Entry = Type.Record(Type.String(), Type.Unknown());
const PROPOSE = { schema: { body: Type.Object({ provider: Entry }) } };
const PROBE = {
  schema: {
    body: Type.Object({ provider: Entry, others: Type.Array(Entry) }),
  },
};
const REPLACE = {
  bodyLimit: 4 * MAX_PROVIDERS_FILE_BYTES,
  schema: { body: Type.Object({ kit: Type.String(), seen: Type.Optional(Type.String()) }) },
};
const UNLOCK = {
  schema: {
    body: Type.Object({ passphrase: Type.String({ minLength: 1 }), keep: Type.Boolean() }),
  },
};

export interface HostApiOptions {
  tokens: { page: string; setUp: string; metrics: string };
  kit: HostKit;
  connector: Connector;
  maintainer: Maintainer;
  /** Known only once the server listens. */
  publicAddress(): string | undefined;
}

type Check = (request: FastifyRequest) => boolean;

/** What "strew serve" offers beside the app's files. Each of its three tokens opens one part. */
export const hostApi: FastifyPluginAsyncTypebox<HostApiOptions> = async (server, options) => {
  const { tokens, kit, connector, maintainer } = options;
  const lender = new Lender(kit, connector);
  const hasToken = checkFor(tokens.page);
  const hasSetUpToken = checkFor(tokens.setUp);
  const maySetUp: Check = (request) => hasSetUpToken(request) && isFromLoopbackPage(request);
  const describeKit = async (): Promise<HostedKit> => {
    const file = await kit.read();
    lender.reconnect();
    const loans = file?.providers.map((it) => lender.loanOf(it)) ?? [];
    return {
      kit: file && formatProvidersFile(file),
      loans,
      publicAddress: options.publicAddress(),
    };
  };

  server.setValidatorCompiler(TypeBoxValidatorCompiler);
  server.setErrorHandler<FastifyError>((error, _request, reply) => {
    const status = error instanceof StrewError ? 409 : (error.statusCode ?? 500);
    reply.code(status).send({ message: messageOf(error) });
  });
  server.register(bridge, {
    prefix: `/${HOST_PATHS.bridge}`,
    isAllowed: hasToken,
    find: (id) => lender.ofKit(id),
  });
  server.register(bridge, {
    prefix: `/${HOST_PATHS.setUp}/bridge`,
    isAllowed: maySetUp,
    find: (id) => lender.ofCandidate(id),
  });

  server.register(async (scope) => {
    guard(scope, hasToken, 401, WRONG_TOKEN);
    scope.get(`/${HOST_PATHS.kit}`, describeKit);
    scope.get(`/${HOST_PATHS.status}`, async () => maintainer.status);
    scope.post(`/${HOST_PATHS.status}`, async () => {
      maintainer.wake();
      return maintainer.status;
    });
  });

  server.register(async (scope) => {
    guard(scope, checkFor(tokens.metrics), 401, 'This takes the token in the file metrics-token.');
    scope.get('/metrics', async (_request, reply) =>
      reply.type(METRICS_TYPE).send(await metricsOf(maintainer)),
    );
  });

  server.register(
    async (scope: typeof server) => {
      guard(scope, maySetUp, 403, NO_SET_UP);
      scope.post('/loans', PROPOSE, async ({ body }) => lender.propose(configOf(body.provider)));
      scope.post('/probe', PROBE, async ({ body }, reply) => {
        const left = new AbortController();
        reply.raw.once('close', () => left.abort());
        const config = configOf(body.provider);
        const others = body.others.map(configOf);
        await prepareProviders({ providers: [config] }, failingToCreate);
        const report = await probeProvider(connector, config, { others, signal: left.signal });
        return { config, report };
      });
      scope.put('/kit', REPLACE, async ({ body }) => {
        const file = withFoldersFrom(process.cwd(), parseProvidersFile(body.kit));
        if (await kit.replace(file, body.seen)) maintainer.wake();
        return describeKit();
      });
      scope.put('/passphrase', UNLOCK, async ({ body }) => {
        await maintainer.unlock(body.passphrase, body.keep);
        return maintainer.status;
      });
      scope.delete('/passphrase', async () => {
        await maintainer.lock();
        return maintainer.status;
      });
    },
    { prefix: `/${HOST_PATHS.setUp}` },
  );
};

function checkFor(token: string): Check {
  const check = bearerCheck(token);
  return ({ headers }) => check(headers.authorization);
}

function guard(scope: FastifyInstance, isAllowed: Check, status: number, message: string): void {
  scope.addHook('onRequest', async (request, reply) => {
    reply.header('cache-control', 'no-store');
    if (!isAllowed(request)) return reply.code(status).send({ message });
  });
}

/** Checked as an entry of a providers file is, and with its paths made absolute. */
function configOf(entry: object): ProviderConfig {
  const file = parseProvidersFile(JSON.stringify({ providers: [entry] }));
  return withFoldersFrom(process.cwd(), file).providers[0] as ProviderConfig;
}

function failingToCreate(address: string): (cause: unknown) => never {
  return (cause) => {
    throw new StrewError('failed', `Cannot create ${address}: ${messageOf(cause)}.`, { cause });
  };
}
