import { isIP } from 'node:net';
import { StrewError } from '../../../web/engine/errors.ts';
import { MAX_OBJECT_BYTES } from '../../../web/engine/format/index.ts';
import { quote } from '../../../web/engine/util/index.ts';

// What an operator may set. The command line reads this file without loading the server.

export interface Limits {
  /** For each token, and for each address that shows none. */
  requestsPerSecond: number;
  /** For each token. */
  requestsAtOnce: number;
  /** For each address. With 0 the node serves no links. */
  linkReadsPerSecond: number;
  objectBytes: number;
}

/** More than one process can serve, so that they stop only a client that has run wild. */
export const DEFAULT_LIMITS: Limits = {
  requestsPerSecond: 50_000,
  requestsAtOnce: 1024,
  linkReadsPerSecond: 1000,
  objectBytes: MAX_OBJECT_BYTES.packs,
};

export const LOG_LEVELS = ['off', 'problems', 'requests'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** An IP address, or a network such as 10.0.0.0/8. */
export function parseNetwork(text: string): string {
  const [, address = '', bits] = /^([^/]+)(?:\/([1-9]\d*))?$/.exec(text.trim()) ?? [];
  const version = isIP(address);
  if (version > 0 && Number(bits ?? 0) <= (version === 4 ? 32 : 128)) return text.trim();
  throw new StrewError(
    'invalid',
    `${quote(text)} is not a proxy’s IP address, such as 127.0.0.1, or a network, such as 10.0.0.0/8.`,
  );
}

/** An origin as browsers spell it. A pasted address may have a path, which is dropped. */
export function parseOrigin(text: string): string {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.host.includes('*')) return url.origin;
  throw new StrewError(
    'invalid',
    `${quote(text)} is not an origin. Give each in full, such as https://drive.example.org.`,
  );
}
