import { join } from 'node:path';
import { messageOf, StrewError } from '../../../web/src/engine/errors.ts';
import { Refusal, TOKEN_PATTERN } from '../../../web/src/engine/providers/node-protocol.ts';
import { keepSecret } from './bearer.ts';
import { createPrivateFolder, errnoOf } from './files.ts';
import { checkPort, LOOPBACK, listen } from './listen.ts';
import { buildNodeServer } from './node-server.ts';
import { ObjectStore } from './object-store.ts';

const TOKEN_FILE = 'token';

export interface NodeOptions {
  /** Created if it is missing. */
  data: string;
  /** 0 picks a free one. */
  port: number;
  host?: string;
  /** By default a random one, kept in the data folder. */
  token?: string;
}

export interface RunningNode {
  url: string;
  token: string;
  /** Cuts every connection. A put that was not acknowledged leaves the whole object or nothing. */
  close(): Promise<void>;
}

export async function startNode(options: NodeOptions): Promise<RunningNode> {
  const { data, port } = options;
  checkPort(port);
  if (options.token !== undefined && !TOKEN_PATTERN.test(options.token)) {
    throw new StrewError('invalid', 'A token is 1 to 1024 ASCII characters, with no spaces.');
  }
  const store = new ObjectStore(data);
  const token = await inDataFolder(data, async () => {
    await createPrivateFolder(data);
    await store.prepare();
    return options.token ?? keepSecret(join(data, TOKEN_FILE));
  });
  const server = buildNodeServer(store, token);
  // An empty host would mean every interface.
  const url = await listen(server, options.host || LOOPBACK, port);
  return { url, token, close: () => server.close() };
}

/** Runs start-up work, and words a failure of the disk so that it names the folder. */
export async function inDataFolder<T>(data: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    const errno = errnoOf(cause);
    if (errno === undefined && !(cause instanceof Refusal)) throw cause;
    const isNewer = cause instanceof Refusal && cause.refusal === 'newer-format';
    const reason = errno === 'EEXIST' ? 'it is a file' : messageOf(cause);
    throw new StrewError(
      isNewer ? 'newer-format' : 'invalid',
      `Cannot keep data in ${data}: ${reason}.`,
      { cause },
    );
  }
}
