import { type AddressInfo, isIPv6 } from 'node:net';
import { Server as TlsServer } from 'node:tls';
import type { FastifyInstance } from 'fastify';
import { messageOf, StrewError } from '../../../web/engine/errors.ts';
import { errnoOf } from '../util/files.ts';

export const LOOPBACK = '127.0.0.1';
export const MAX_PORT = 65_535;

export function checkPort(port: number): void {
  if (!Number.isInteger(port) || port < 0 || port > MAX_PORT) {
    throw new StrewError('invalid', `The port must be a whole number from 0 to ${MAX_PORT}.`);
  }
}

/** Returns a URL that reaches the server from this computer. On failure the server is closed. */
export async function listen(server: FastifyInstance, host: string, port: number): Promise<string> {
  try {
    await server.listen({ host, port });
  } catch (cause) {
    await server.close();
    if (errnoOf(cause) === undefined) throw cause;
    throw new StrewError('invalid', explain(cause, host, port), { cause });
  }
  const bound = server.server.address() as AddressInfo;
  const scheme = server.server instanceof TlsServer ? 'https' : 'http';
  return `${scheme}://${hostInUrl(host)}:${bound.port}`;
}

function hostInUrl(host: string): string {
  if (host === '0.0.0.0' || host === '::') return LOOPBACK;
  return isIPv6(host) ? `[${host}]` : host;
}

function explain(error: unknown, host: string, port: number): string {
  switch (errnoOf(error)) {
    case 'EADDRINUSE':
      return `Port ${port} is already in use. Stop the program that has it, or choose another with --port.`;
    case 'EACCES':
      return `This user may not listen on port ${port}. Choose another with --port.`;
    case 'EADDRNOTAVAIL':
    case 'ENOTFOUND':
    case 'EAI_AGAIN':
      return `${host} is not an address of this computer. Choose another with --host.`;
    default:
      return `Cannot listen on ${host}, port ${port}: ${messageOf(error)}.`;
  }
}
