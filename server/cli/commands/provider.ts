import { join } from 'node:path';
import { StrewError } from '../../../web/engine/errors.ts';
import { addressOf, type S3Config } from '../../../web/engine/providers/config.ts';
import { sleep } from '../../../web/engine/util/async.ts';
import { TOKEN_FILE } from '../../node/access/tokens.ts';
import { NodeLog } from '../../node/http/log.ts';
import type { LogLevel } from '../../node/http/settings.ts';
import type { TlsFiles } from '../../node/http/tls.ts';
import { startNode } from '../../node/start-node.ts';
import { savedBucket } from '../../node/storage/bucket-file.ts';
import { uninterrupted, untilAborted } from '../interruption.ts';
import { note, printResult, warn } from '../output.ts';
import { loadProvidersFile } from '../providers-file.ts';

/** After the grace period, for deleting drafts. A disk that hangs gets no longer than this. */
const TIDYING_MS = 5000;
const LOOPBACK_HOST = /^(127\.[\d.]+|::1|localhost)$/;

export interface ProviderOptions {
  data: string;
  port: number;
  host: string;
  token?: string;
  bucket?: string;
  tlsCert?: string;
  tlsKey?: string;
  origin?: string[];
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

export async function provider(options: ProviderOptions): Promise<void> {
  const { data, port, host } = options;
  const token = options.token ?? (process.env.STREW_TOKEN || undefined);
  const tls = tlsFilesOf(options);
  const node = await startNode({
    data,
    port,
    host,
    token,
    bucket: options.bucket === undefined ? undefined : await loadBucket(options.bucket),
    tls,
    origins: options.origin,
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

function tlsFilesOf({ tlsCert: cert, tlsKey: key }: ProviderOptions): TlsFiles | undefined {
  if (cert && key) return { cert, key };
  if (!cert && !key) return undefined;
  throw new StrewError('invalid', 'TLS needs both --tls-cert and --tls-key.');
}
