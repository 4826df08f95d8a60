import { addressOf, type ProviderConfig } from '../config.ts';
import { discardBody, send } from '../http.ts';
import { NODE_PATHS } from '../node-protocol.ts';
import type { RequestOptions } from '../provider.ts';
import { S3Client } from '../s3-client.ts';
import { EXPOSED_HEADERS } from '../s3-cors.ts';

/** Outside a browser: asks what a browser would ask for a page from `origin`. */
export async function allowsOrigin(
  config: ProviderConfig,
  origin: string,
  options: RequestOptions,
): Promise<boolean> {
  const url = addressOf(config) + (config.type === 's3' ? '/packs/0' : NODE_PATHS.put);
  const isAllowed = ({ ok, headers }: Response): boolean =>
    ok && [origin, '*'].includes(headers.get('access-control-allow-origin') ?? '');
  for (const method of config.type === 's3' ? ['PUT', 'DELETE'] : ['PUT']) {
    const headers = { origin, 'access-control-request-method': method };
    const preflight = await send({ method: 'OPTIONS', url, headers }, undefined, options);
    discardBody(preflight);
    if (!isAllowed(preflight)) return false;
  }
  if (config.type !== 's3') return true;
  const listing = await new S3Client(config).sendShortListing({ origin }, options);
  const exposed = listing.headers.get('access-control-expose-headers')?.toLowerCase() ?? '';
  const names = exposed.split(/\s*,\s*/);
  const isExposed = (name: string): boolean =>
    names.includes(name.toLowerCase()) || names.includes('*');
  return isAllowed(listing) && EXPOSED_HEADERS.every(isExposed);
}
