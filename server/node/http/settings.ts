import { MAX_OBJECT_BYTES } from '../../web/engine/format/names.ts';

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
