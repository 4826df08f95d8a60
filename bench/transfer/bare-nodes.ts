import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { finished } from 'node:stream/promises';
import { NAME_HEADER, NODE_HEADER, NODE_PATHS } from '../../web/engine/providers/index.ts';
import { range } from '../../web/engine/util/index.ts';
import type { NodeAddress } from './ceiling.ts';

const HEADERS = {
  [NODE_HEADER]: '1',
  'access-control-allow-origin': '*',
  'access-control-allow-methods': 'PUT, POST',
  'access-control-allow-headers': `authorization, content-type, ${NAME_HEADER}`,
  'access-control-expose-headers': NODE_HEADER,
  'access-control-max-age': '600',
};

export interface BareNodes {
  nodes: NodeAddress[];
  close(): void;
}

/** HTTP sinks and sources that pose as nodes with these packs. They hash, write and read nothing. */
export async function startBareNodes(
  count: number,
  packs: number,
  packBytes: number,
): Promise<BareNodes> {
  const pack = randomBytes(packBytes);
  const servers = range(0, count).map(() => bareServer(packs, pack));
  await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
  return {
    nodes: servers.map((server) => ({
      url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      token: 'none',
    })),
    close() {
      for (const server of servers) server.close().closeAllConnections();
    },
  };
}

function bareServer(packs: number, pack: Buffer): Server {
  const names = range(0, packs).map(() => `packs/${randomBytes(32).toString('hex')}`);
  const bodies: Record<string, string | Buffer> = {
    [NODE_PATHS.list]: JSON.stringify({ names, more: false }),
    [NODE_PATHS.read]: pack,
  };
  return createServer(async (request, response) => {
    await finished(request.resume());
    const body = request.method === 'POST' ? bodies[request.url ?? ''] : undefined;
    const length = body ? { 'content-length': body.length } : {};
    response.writeHead(body ? 200 : 204, { ...HEADERS, ...length }).end(body);
  });
}
