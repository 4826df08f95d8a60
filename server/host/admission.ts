import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { StrewError } from '../../web/engine/errors.ts';
import { isLoopback } from '../../web/engine/providers/index.ts';
import { quote } from '../../web/engine/util/index.ts';
import { sendEarlyJson } from '../node/http/bodies.ts';
import type { TlsIdentity } from '../node/http/tls.ts';

// Who may talk to "strew serve" at all, whatever token they have.

const LOOPBACK_ADDRESS = /^((::ffff:)?127\.[\d.]+|::1|localhost)$/;
const PROXY_HEADERS = ['forwarded', 'x-forwarded-for', 'x-forwarded-host', 'x-real-ip', 'via'];

export interface Exposure {
  host: string;
  tls: TlsIdentity | undefined;
  /** Where a reverse proxy serves it. */
  proxy: URL | undefined;
}

export function parseProxy(typed: string): URL {
  const url = URL.canParse(typed) ? new URL(typed) : undefined;
  if (url?.protocol === 'https:' && !(url.username || url.password || url.search || url.hash)) {
    return new URL(url.origin + url.pathname.replace(/\/?$/, '/'));
  }
  throw new StrewError(
    'invalid',
    `--proxy takes the https:// address at which the proxy serves Strew, not ${quote(typed)}.`,
  );
}

export function checkExposure({ host, tls, proxy }: Exposure): void {
  if (LOOPBACK_ADDRESS.test(host) || tls || proxy) return;
  throw new StrewError(
    'invalid',
    `On ${host}, the vault’s credentials would cross the network in the clear. Add --tls-cert ` +
      'and --tls-key, or name your TLS proxy’s address with --proxy.',
  );
}

/** The address for other devices, if there is one. `bound` is where it listens. */
export function publicAddress({ host, tls, proxy }: Exposure, bound: string): string | undefined {
  if (proxy) return proxy.href;
  if (!tls || LOOPBACK_ADDRESS.test(host)) return undefined;
  const url = new URL(bound);
  const certificate = new X509Certificate(tls.cert);
  if (!isLoopback(bound) && isCertified(certificate, url)) return url.href;
  const name = /DNS:(?!localhost\b)([^*,\s]+)/.exec(certificate.subjectAltName ?? '')?.[1];
  if (name) url.hostname = name;
  return url.href;
}

/** Refuses names that another site could point at this computer, and requests by other sites' pages. */
export function admitOwnPages(server: FastifyInstance, { tls, proxy }: Exposure): void {
  const certificate = tls && new X509Certificate(tls.cert);
  const objection = (request: FastifyRequest): string | undefined => {
    const asked = addressAsked(request);
    const isOwnName =
      asked &&
      (isLoopback(asked.href) ||
        asked.hostname === proxy?.hostname ||
        (certificate && isCertified(certificate, asked)));
    if (!isOwnName) return 'Strew is not served under this name.';
    const { origin } = request.headers;
    if (origin === undefined || origin === asked.origin || origin === proxy?.origin) return;
    return 'Strew answers only its own page.';
  };
  server.addHook('onRequest', (request, reply, done) => {
    const cause = objection(request);
    if (cause === undefined) return done();
    const message = `${cause} Behind a reverse proxy, give "strew serve" its address with --proxy.`;
    sendEarlyJson(reply.code(403), { message });
  });
}

/** A proxy on this computer connects from loopback too, so the headers must agree. */
export function isFromLoopbackPage(request: FastifyRequest): boolean {
  const { headers, socket } = request;
  const asked = addressAsked(request);
  return (
    LOOPBACK_ADDRESS.test(socket.remoteAddress ?? '') &&
    asked !== undefined &&
    isLoopback(asked.href) &&
    (headers.origin ?? asked.origin) === asked.origin &&
    PROXY_HEADERS.every((name) => headers[name] === undefined)
  );
}

function addressAsked({ protocol, headers }: FastifyRequest): URL | undefined {
  const address = `${protocol}://${headers.host ?? ''}`;
  return URL.canParse(address) ? new URL(address) : undefined;
}

function isCertified(certificate: X509Certificate, { hostname }: URL): boolean {
  const bare = hostname.replace(/^\[|\]$/g, '');
  return (isIP(bare) ? certificate.checkIP(bare) : certificate.checkHost(bare)) !== undefined;
}
