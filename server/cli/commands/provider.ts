import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, Option } from 'commander';
import type { S3Config } from '../../../web/engine/index.ts';
import { addressOf, StrewError } from '../../../web/engine/index.ts';
import { TOKEN_FILE } from '../../node/access/tokens.ts';
import { DEFAULT_LIMITS, LOG_LEVELS, type LogLevel } from '../../node/http/settings.ts';
import { savedBucket } from '../../node/storage/bucket-file.ts';
import { byteSize, nonEmpty, numberFrom, tlsFilesOf, wholeNumber } from '../arguments.ts';
import { uninterrupted, untilAborted } from '../interruption.ts';
import { examples, running } from '../options.ts';
import { note, printResult, warn } from '../output.ts';
import { loadProvidersFile } from '../providers-file.ts';
import { addSpaceCommands } from './provider-space.ts';
import { defineTenant } from './provider-tenant.ts';
import { defineToken } from './provider-token.ts';

/** After the grace period, for deleting drafts. A disk that hangs gets no longer than this. */
const TIDYING_MS = 5000;
const MAX_GRACE_SECONDS = 24 * 60 * 60;
const LOOPBACK_HOST = /^(127\.[\d.]+|::1|localhost)$/;

interface ProviderOptions {
  data: string;
  port: number;
  host: string;
  token?: string;
  bucket?: string;
  tlsCert?: string;
  tlsKey?: string;
  origin?: string[];
  trustProxy?: string[];
  rate: number;
  concurrency: number;
  linkRate: number;
  maxObject: number;
  /** In seconds. */
  grace: number;
  log: LogLevel;
  json?: boolean;
  signal: AbortSignal;
}

export function define(provider: Command): void {
  const { requestsPerSecond, requestsAtOnce, objectBytes } = DEFAULT_LIMITS;
  provider
    .summary('run one storage node, or manage its tenants, tokens and space')
    .description('Runs one storage node. The commands below manage one, also while it runs.')
    .requiredOption('--data <DIR>', 'where the node keeps its data', nonEmpty)
    .option('--port <P>', 'the port; 0 picks a free one', wholeNumber, 7401)
    .option('--host <H>', 'the address to listen on', nonEmpty, '127.0.0.1')
    .option('--token <TOKEN>', 'for the default tenant (default: $STREW_TOKEN, or DIR/token)')
    .option(
      '--bucket <FILE>',
      'keep objects in the one s3 provider of this providers file',
      nonEmpty,
    )
    .option('--tls-cert <FILE>', 'serve HTTPS with this PEM certificate chain', nonEmpty)
    .option('--tls-key <FILE>', 'its PEM private key', nonEmpty)
    .option('--origin <URL...>', 'the only web pages that may call it (default: any)')
    .option('--trust-proxy <ADDRESS...>', 'reverse proxies whose X-Forwarded-For names the client')
    .option('--rate <N>', 'requests a second for each token', numberFrom(1), requestsPerSecond)
    .option('--concurrency <N>', 'requests at once for each token', numberFrom(1), requestsAtOnce)
    .option(
      '--link-rate <N>',
      'reads of share links a second for each address; 0 serves none',
      wholeNumber,
      DEFAULT_LIMITS.linkReadsPerSecond,
    )
    .addOption(
      new Option('--max-object <SIZE>', 'the largest object to take')
        .argParser(byteSize)
        .default(objectBytes, '48MiB'),
    )
    .option(
      '--grace <SECONDS>',
      'how long requests may take to finish when it stops',
      numberFrom(0, MAX_GRACE_SECONDS),
      8,
    )
    .addOption(
      new Option('--log <LEVEL>', 'what to log to standard error')
        .choices(LOG_LEVELS)
        .default('problems'),
    )
    .hook('preSubcommand', refuseServerOptions)
    .addHelpText(
      'after',
      examples(
        'provider --data /mnt/disk1/strew --port 7411',
        'provider --data DIR --host :: --tls-cert chain.pem --tls-key key.pem',
        'provider tenant add alice --quota 50GB --data DIR',
        'provider token add --tenant alice --data DIR',
        'provider usage --data DIR',
      ),
    )
    .action(running(runNode));
  defineTenant(provider.command('tenant'));
  defineToken(provider.command('token'));
  addSpaceCommands(provider);
}

async function runNode(options: ProviderOptions): Promise<void> {
  const { data, port, host } = options;
  const token = options.token ?? (process.env.STREW_TOKEN || undefined);
  const tls = tlsFilesOf(options);
  // Not at the top, so that the help and the subcommands load no web server.
  const { startNode } = await import('../../node/start-node.ts');
  const { NodeLog } = await import('../../node/http/log.ts');
  const node = await startNode({
    data,
    port,
    host,
    token,
    bucket: options.bucket === undefined ? undefined : await loadBucket(options.bucket),
    tls,
    origins: options.origin,
    trustedProxies: options.trustProxy,
    limits: {
      requestsPerSecond: options.rate,
      requestsAtOnce: options.concurrency,
      linkReadsPerSecond: options.linkRate,
      objectBytes: options.maxObject,
    },
    log: new NodeLog(options.log),
  });
  try {
    // The token itself is never printed: a server's output ends up in logs.
    const { url } = node;
    const tokenFile = token === undefined && node.token ? join(data, TOKEN_FILE) : undefined;
    const source = token ? 'the one you gave' : 'one from "strew provider token add"';
    const bucket = await savedBucket(data);
    note(
      `A storage node is keeping its data in ${bucket ? addressOf(bucket) : data}, and listening at:`,
    );
    await printResult(options, { url, tokenFile }, [url]);
    note(
      `Its entry for a providers file, where TOKEN is ${tokenFile ? `the text in ${tokenFile}` : source}:`,
    );
    note(`  { "type": "node", "url": "${url}", "token": "TOKEN" }`);
    if (!tls && !LOOPBACK_HOST.test(host)) {
      warn('Tokens cross the network in the clear. Add --tls-cert and --tls-key, or a TLS proxy.');
    }
    note('Press Ctrl-C to stop.');
    await untilAborted(options.signal);
  } finally {
    const graceMs = options.grace * 1000;
    const limitMs = graceMs + TIDYING_MS;
    await uninterrupted(() => Promise.race([node.stop(graceMs), sleep(limitMs)]), 2 * limitMs);
  }
}

async function loadBucket(path: string): Promise<S3Config> {
  const { providers } = await loadProvidersFile(path);
  if (providers.length === 1 && providers[0]?.type === 's3') return providers[0];
  throw new StrewError('invalid', '--bucket takes a providers file with one entry, of type "s3".');
}

/** Commander would accept them before a subcommand, and ignore them. */
function refuseServerOptions(provider: Command): void {
  const isGiven = (option: Option) =>
    provider.getOptionValueSource(option.attributeName()) === 'cli';
  const stray = provider.options.find((option) => option.long !== '--data' && isGiven(option));
  if (stray) provider.error(`${stray.long} is only for running a node`);
}
