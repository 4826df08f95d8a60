import type { Server as TlsServer } from 'node:tls';
import { StrewError } from '../../web/engine/errors.ts';
import type { S3Config } from '../../web/engine/providers/index.ts';
import { TOKEN_PATTERN } from '../../web/engine/providers/index.ts';
import { Accounts } from './access/accounts.ts';
import { keepFileToken } from './access/tokens.ts';
import { Deduplicator } from './dedup/deduplicator.ts';
import { checkPort, LOOPBACK, listen } from './http/listen.ts';
import { NodeLog } from './http/log.ts';
import { buildNodeServer } from './http/node-server.ts';
import { DEFAULT_LIMITS, type Limits, parseNetwork, parseOrigin } from './http/settings.ts';
import { followRenewals, loadTls, type TlsFiles } from './http/tls.ts';
import { adoptBucket } from './storage/bucket-file.ts';
import { inDataFolder, prepareDataFolder } from './storage/data-folder.ts';
import { openStorage } from './storage/open-storage.ts';

export interface NodeOptions {
  /** Created if it is missing. */
  data: string;
  /** 0 picks a free one. */
  port: number;
  host?: string;
  /** For the default tenant. By default a random one, kept in the data folder. */
  token?: string;
  /** Keeps the objects there, on this and every later start. */
  bucket?: S3Config;
  tls?: TlsFiles;
  /** The web pages that may call the node. By default, any. */
  origins?: string[];
  /** Reverse proxies, as addresses or networks. Limits and logs then go by the client that they name. */
  trustedProxies?: string[] | undefined;
  limits?: Partial<Limits>;
  /** By default the node is silent. */
  log?: NodeLog;
}

export interface RunningNode {
  url: string;
  /** The given token or the one in the token file. Empty if the node has only issued ones. */
  token: string;
  /**
   * Turns new requests away, gives those under way `graceMs` to finish, and cuts every connection.
   * A put that was not acknowledged leaves the whole object or nothing.
   */
  stop(graceMs: number): Promise<void>;
  /** Stops at once. */
  close(): Promise<void>;
}

export async function startNode(options: NodeOptions): Promise<RunningNode> {
  const { data, port, log = new NodeLog() } = options;
  checkPort(port);
  if (options.token !== undefined && !TOKEN_PATTERN.test(options.token)) {
    throw new StrewError('invalid', 'A token is 1 to 1024 ASCII characters, with no spaces.');
  }
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  const trustedProxies = options.trustedProxies?.flatMap((it) => it.split(',')).map(parseNetwork);
  const origins = options.origins?.map(parseOrigin);
  const tls = options.tls && (await loadTls(options.tls));
  const deduplicator = new Deduplicator(data, log);
  const { token, ...parts } = await inDataFolder(data, async () => {
    await prepareDataFolder(data);
    if (options.bucket) await adoptBucket(data, options.bucket);
    const storage = await openStorage(data, limits.objectBytes, deduplicator);
    const accounts = new Accounts(data, storage, options.token);
    await accounts.open();
    return { storage, accounts, token: options.token ?? (await keepFileToken(data)) ?? '' };
  });
  const { server, traffic } = buildNodeServer({
    ...parts,
    deduplicator,
    data,
    limits,
    origins,
    trustedProxies,
    tls,
    log,
  });
  // An empty host would mean every interface.
  const url = await listen(server, options.host || LOOPBACK, port);
  await deduplicator.start();
  const stopFollowing =
    options.tls &&
    tls &&
    followRenewals(server.server as unknown as TlsServer, options.tls, tls, log);

  const close = async () => {
    stopFollowing?.();
    await server.close();
    await deduplicator.close();
  };
  const stop = async (graceMs: number) => {
    log.event('info', 'stopping', { requests: traffic.inFlight });
    const cut = await traffic.drain(graceMs);
    await close();
    log.event('info', 'stopped', { requestsCut: cut });
  };
  return { url, token, stop, close };
}
