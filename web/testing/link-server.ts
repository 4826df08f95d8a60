import { vi } from 'vitest';
import { NODE_HEADER } from '../engine/providers/node-protocol.ts';

/** Only a name: no request leaves the process. */
export const LINK_ORIGIN = 'http://127.0.0.1:7401';

/**
 * Answers every `fetch` of "/provider/object" as a node answers a stranger. `read` gives the
 * object, or undefined if it is absent, and throws for a provider that is down.
 */
export function answerLinkRequests(read: (provider: string, name: string) => Uint8Array) {
  vi.stubGlobal('fetch', async (url, options) => {
    options.signal?.throwIfAborted();
    const [, provider, ...name] = new URL(url).pathname.split('/');
    const bytes = read(provider, name.join('/'));
    const headers = { [NODE_HEADER]: '1', 'access-control-allow-origin': '*' };
    if (!bytes) return new Response('{"error":"no-such-object"}', { status: 404, headers });
    const [first, last] = new Headers(options.headers).get('range').match(/\d+/g).map(Number);
    const part = bytes.subarray(first, last + 1);
    headers['content-range'] = `bytes ${first}-${first + part.length - 1}/${bytes.length}`;
    headers['content-length'] = String(part.length);
    return new Response(part, { status: 206, headers });
  });
}
