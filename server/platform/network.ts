import * as net from 'node:net';
import { ProviderError } from '../../web/engine/errors.ts';
import { isLoopback, sendThrough, UnreachableError } from '../../web/engine/providers/index.ts';

/** For each of a host's addresses but the last. Node's own 250 ms is less than a far round trip. */
const CONNECT_ATTEMPT_MS = 2500;

type Fetch = Parameters<typeof sendThrough>[0];

/** Makes requests to providers honour HTTP_PROXY, HTTPS_PROXY and NO_PROXY, and wait for distant hosts. */
export function setUpNetwork(): void {
  if (net.getDefaultAutoSelectFamilyAttemptTimeout() < CONNECT_ATTEMPT_MS) {
    net.setDefaultAutoSelectFamilyAttemptTimeout(CONNECT_ATTEMPT_MS);
  }
  const variable = (name: string): string =>
    (process.env[name.toLowerCase()] || process.env[name] || '').trim();
  const hasProxy = variable('HTTP_PROXY') || variable('HTTPS_PROXY');
  let proxied: Promise<Fetch> | undefined;
  sendThrough(async (url, init) => {
    // To a proxy, a loopback address would mean its own computer.
    if (!hasProxy || isLoopback(url)) return fetch(url, init);
    proxied ??= proxiedFetch(variable);
    return (await proxied)(url, init);
  });
}

/** Loaded on demand, since it would slow the start of every command. */
async function proxiedFetch(variable: (name: string) => string): Promise<Fetch> {
  const undici = await import('undici');
  const httpProxy = proxyUrl('HTTP_PROXY', variable('HTTP_PROXY'));
  const httpsProxy = proxyUrl('HTTPS_PROXY', variable('HTTPS_PROXY'));
  const dispatcher = new undici.EnvHttpProxyAgent({
    httpProxy,
    httpsProxy,
    noProxy: variable('NO_PROXY'),
    // Many proxies allow CONNECT only to port 443.
    proxyTunnel: false,
  });
  const proxies = [httpProxy, httpsProxy].filter(Boolean).map((it) => new URL(it));
  return async (url, init) => {
    const request = { ...init, dispatcher } as Parameters<typeof undici.fetch>[1];
    const response = await undici.fetch(url, request).catch((error) => {
      throw blameProxy(error, proxies) ?? error;
    });
    return response as unknown as Response;
  };
}

/** The message leaves the value out, since it may hold a password. */
function proxyUrl(name: string, text: string): string {
  const url = text === '' || text.includes('://') ? text : `http://${text}`;
  if (url === '' || (/^https?:/i.test(url) && URL.canParse(url))) return url;
  throw new ProviderError('permanent', `${name} is not an address like http://proxy.example:3128`);
}

function blameProxy(error: Error, proxies: readonly URL[]): ProviderError | undefined {
  for (let cause: unknown = error; cause instanceof Error; cause = cause.cause) {
    const status = /^Proxy .*\((\d+)\)/.exec(cause.message)?.[1];
    if (status === '407') {
      return new ProviderError('permanent', 'the proxy wants a user name and password (HTTP 407)');
    }
    if (status)
      return new UnreachableError('transient', `the proxy did not connect to it (HTTP ${status})`);
    const [first = cause] = cause instanceof AggregateError ? cause.errors : [];
    const isProxy = ({ hostname, port }: URL): boolean =>
      first.hostname === hostname ||
      (first.port === Number(port) && (first.address === hostname || !net.isIP(hostname)));
    const proxy = proxies.find(isProxy);
    if (proxy) return new UnreachableError('transient', `the proxy ${proxy.host} is not reachable`);
  }
  return undefined;
}
