import type { RangeAsk, RangeReply } from './protocol.ts';
import { type FetchEvent, scope } from './scope.ts';

/** Whatever the bytes are, no browser may take them for a page, or keep them. */
const INERT = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'none'; sandbox",
  'x-content-type-options': 'nosniff',
};

/**
 * Asks the page that made the request, and no other, for the bytes. So the address is worth nothing
 * in another tab, and this worker holds nothing that it could lose by being stopped.
 */
export async function serveMedia({ request, clientId }: FetchEvent): Promise<Response> {
  const page = request.mode === 'navigate' ? undefined : await scope.clients.get(clientId);
  if (!page) return gone();
  const [, first = 0, last] = /^bytes=(\d+)-(\d+)?$/.exec(request.headers.get('range') ?? '') ?? [];
  const offset = Number(first);
  const length = last === undefined ? Infinity : Number(last) + 1 - offset;
  const { port1, port2 } = new MessageChannel();
  page.postMessage({ mediaUrl: request.url, offset, length } satisfies RangeAsk, [port2]);
  const reply = await new Promise<RangeReply>((resolve) => {
    port1.onmessage = ({ data }) => resolve(data);
  });
  port1.close();
  if (reply === 'gone') return gone();
  if (reply === 'failed') return new Response(null, { status: 502, headers: INERT });
  const { type, size, bytes } = reply;
  if (bytes.length === 0) {
    return new Response(null, {
      status: 416,
      headers: { ...INERT, 'content-range': `bytes */${size}` },
    });
  }
  return new Response(bytes, {
    status: 206,
    headers: {
      ...INERT,
      'accept-ranges': 'bytes',
      'content-type': type,
      'content-length': String(bytes.length),
      'content-range': `bytes ${offset}-${offset + bytes.length - 1}/${size}`,
    },
  });
}

function gone(): Response {
  const text = 'This address works only inside the preview that it was made for.';
  return new Response(text, { status: 404 });
}
