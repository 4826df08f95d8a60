import { join } from 'node:path';
import { StrewError } from '../../web/engine/errors.ts';
import { formatProvidersFile, type ProviderConfig } from '../../web/engine/providers/index.ts';
import { keepSecret } from '../node/access/bearer.ts';
import { checkPort, LOOPBACK, listen, MAX_PORT } from '../node/http/listen.ts';
import { LocalNode } from '../node/local-node.ts';
import { inDataFolder } from '../node/storage/data-folder.ts';
import { tryClaim } from '../node/util/claim.ts';
import { createPrivateFolder, replaceFile } from '../node/util/files.ts';
import { buildAppServer } from './app-server.ts';
import { checkCount, chooseCount, commitToCount, nodeFolder } from './node-count.ts';
import { tryOutApi } from './try-out-api.ts';

const PROVIDERS_FILE = 'providers.json';
const SECRET_FILE = 'secret';

export interface TryOutOptions {
  data: string;
  /** The app's. The nodes take the ports after it; with 0, all are free ones. */
  port: number;
  /** By default as many nodes as the folder has, or six. */
  count?: number;
  appFolder: string;
  /** Called on every start, with the nodes running. It creates the vault if there is none. */
  prepareVault(providers: ProviderConfig[]): Promise<unknown>;
}

export interface TryOut {
  /** Its fragment holds the secret that lets the page in. */
  url: string;
  close(): Promise<void>;
}

/** The web app and its storage nodes, all in this process. A failure leaves nothing running. */
export async function startTryOut(options: TryOutOptions): Promise<TryOut> {
  const { data, port } = options;
  checkPort(port);
  if (options.count !== undefined) checkCount(options.count);
  const app = buildAppServer(options.appFolder);
  const nodes: LocalNode[] = [];
  const releaseFolder = await inDataFolder(data, async () => {
    await createPrivateFolder(data);
    return claimFolder(data, port);
  });
  const close = async () => {
    // The app goes first, so that no page can switch a node back on.
    await app.close();
    await Promise.all(nodes.map((node) => node.stop()));
    await releaseFolder();
  };

  const start = async () => {
    const count = await chooseCount(data, options.count);
    checkRoomForNodes(port, count);
    const secret = await keepSecret(join(data, SECRET_FILE));
    let announceVault = () => {};
    const vaultReady = new Promise<void>((resolve) => {
      announceVault = resolve;
    });
    app.register(tryOutApi, { secret, nodes, vaultReady });
    const origin = await listen(app, LOOPBACK, port);
    for (let number = 1; number <= count; number++) {
      const nodePort = port === 0 ? 0 : port + number;
      nodes.push(await LocalNode.launch(`Node ${number}`, nodeFolder(data, number), nodePort));
    }
    const providers = nodes.map((node) => node.config);
    const file = formatProvidersFile({ app: `${origin}/`, providers });
    await replaceFile(join(data, PROVIDERS_FILE), file, 0o600);
    await commitToCount(data, count, () => options.prepareVault(providers));
    announceVault();
    return `${origin}/#secret=${encodeURIComponent(secret)}`;
  };

  try {
    return { url: await inDataFolder(data, start), close };
  } catch (error) {
    await close();
    throw error;
  }
}

function checkRoomForNodes(port: number, count: number): void {
  if (port + count > MAX_PORT) {
    throw new StrewError(
      'invalid',
      `The nodes need the ports after ${port}, and ports end at ${MAX_PORT}. Choose a lower --port.`,
    );
  }
}

/** Keeps other try-outs off a data folder until the returned function is called. */
async function claimFolder(data: string, port: number): Promise<() => Promise<void>> {
  const claim = await tryClaim(data, port);
  if ('release' in claim) return claim.release;
  const where = claim.port === 0 ? '' : ` and port ${claim.port}`;
  throw new StrewError(
    'invalid',
    `Strew is already running with ${data}${where} in use (process ${claim.pid}). ` +
      'Stop it first, or choose another --data and --port. ' +
      `If that process is not Strew, delete ${claim.claimsFolder}.`,
  );
}
