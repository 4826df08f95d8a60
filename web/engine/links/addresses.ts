import { StrewError } from '../errors.ts';
import { isLoopback } from '../providers/index.ts';
import { quote } from '../util/index.ts';

export const MAX_ADDRESS_LENGTH = 255;

/** Who can get to a link: only this computer, only its local network, or anyone. */
export type Reach = 'computer' | 'network' | 'anywhere';

const PRIVATE_IPV4 = /^(10|192\.168|169\.254|172\.(1[6-9]|2\d|3[01]))(\.\d+)+$/;
const PRIVATE_NAME = /^([^.[]+|.+\.(local|lan|internal|home\.arpa)|\[f[cde].*)$/;

/** Completes "the address …". One spelling only, so that none can hide a query or a password. */
export function whyUnfitAddress(address: string): string | undefined {
  if (address.length > MAX_ADDRESS_LENGTH) return `is longer than ${MAX_ADDRESS_LENGTH} characters`;
  const url = webUrl(address);
  const isPlain = url && address === (url.origin + url.pathname).replace(/\/$/, '');
  return isPlain ? undefined : 'is not a plain http:// or https:// address';
}

/** A typed address of the web app, without the fragment, in which try-out mode has its secret. */
export function cleanAppAddress(typed: string): string {
  const url = webUrl(typed.trim());
  if (url) return url.origin + url.pathname;
  throw new StrewError(
    'invalid',
    `${quote(typed)} is not an address. Give it in full, such as https://drive.example.org.`,
  );
}

export function reachOf(address: string): Reach {
  if (isLoopback(address)) return 'computer';
  const { hostname } = new URL(address);
  return PRIVATE_IPV4.test(hostname) || PRIVATE_NAME.test(hostname) ? 'network' : 'anywhere';
}

/** A reader must get to the app, and to k of the addresses. */
export function reachOfLink(app: string, addresses: readonly string[], k: number): Reach {
  const isWithin = (reaches: Reach[]): boolean =>
    reaches.includes(reachOf(app)) &&
    addresses.filter((address) => reaches.includes(reachOf(address))).length >= k;
  if (isWithin(['anywhere'])) return 'anywhere';
  return isWithin(['anywhere', 'network']) ? 'network' : 'computer';
}

function webUrl(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}

export const REACH_WARNINGS: Record<Exclude<Reach, 'anywhere'>, string> = {
  computer:
    'The link works only on this computer, in any browser or profile, because the app or its ' +
    'providers have addresses that reach no further.',
  network: 'The link works only on this local network, where the app or its providers are.',
};
