import { once } from 'node:events';
import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { MAX_OBJECT_BYTES } from '../../web/engine/format/names.ts';
import { NodeProvider } from '../../web/engine/providers/node.ts';
import { type NodeOptions, startNode } from '../node/start-node.ts';
import { enrol, type Holders } from './enrol.ts';
import { scratchFolder } from './scratch.ts';

export const WHOLE = { offset: 0, length: MAX_OBJECT_BYTES.packs };

export interface Address {
  url: string;
  token: string;
}

export interface Client extends Address {
  provider: NodeProvider;
}

/** A node with tenants and tokens, until the test ends. */
export async function sharedNode<Name extends string>(
  holders: Holders<Name>,
  options: Partial<NodeOptions> = {},
) {
  const data = options.data ?? (await scratchFolder());
  const tokens = await enrol(data, holders);
  const node = await startNode({ data, port: 0, ...options });
  onTestFinished(node.close);
  const clients = Object.entries<string>(tokens).map(([name, token]) => [
    name,
    clientOf({ url: node.url, token }),
  ]);
  return { node, data, ...(Object.fromEntries(clients) as Record<Name, Client>) };
}

export function clientOf({ url, token }: Address): Client {
  return { url, token, provider: new NodeProvider({ url, token }) };
}

export function post({ url, token }: Address, path: string, body: unknown): Promise<Response> {
  return fetch(url + path, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
}

/** A put whose body the test writes by hand. Without `length` it is chunked. */
export function startPut({ url, token }: Address, name: string, length?: number): ClientRequest {
  const put = request(`${url}/v1/object`, {
    method: 'PUT',
    headers: { authorization: `Bearer ${token}`, 'strew-name': name },
  });
  if (length !== undefined) put.setHeader('content-length', length);
  // These puts are cut off on purpose.
  put.on('error', () => {}).flushHeaders();
  onTestFinished(() => void put.destroy());
  return put;
}

export async function replyTo(put: ClientRequest): Promise<[number | undefined, unknown]> {
  const [response] = (await once(put, 'response')) as [IncomingMessage];
  return [response.statusCode, response.statusCode === 204 ? undefined : await json(response)];
}
