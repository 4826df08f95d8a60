import type { VaultKeys } from '../membership/index.ts';
import { type Chunking, type Coding, schemeById } from '../schemes/index.ts';
import { type Stripe, stripeBytesOf } from '../transfer/index.ts';
import type { Tuning } from '../tuning.ts';
import { type Bytes, fromHex, KIB } from '../util/index.ts';
import type { ZoneInUse } from './zones.ts';

/** The index has an entry for each chunk, and one changed byte costs a chunk or two. */
const AVERAGE_BYTES = 128 * KIB;
const LEAST_AVERAGE_BYTES = KIB;
const LEAST_CHUNKS_PER_STRIPE = 8;

/** The stripes among which an upload deduplicates, and how it cuts and names their chunks. */
export interface ChunkScope {
  id: string;
  /** Keys the chunker and the fingerprints. */
  key: Bytes;
  chunking: Chunking;
  holds(stripe: Stripe): boolean;
}

/** Whether an upload cuts files by their content. The others leave deduplication to the storage. */
export function cutsChunks({ scheme }: Coding): boolean {
  return schemeById(scheme).deduplication !== 'blocks';
}

export function zoneScope({ id, zoneKey, chunking }: ZoneInUse): ChunkScope {
  const holds = (stripe: Stripe): boolean => !!stripe.chunks && stripe.zoneKey === zoneKey;
  return { id, key: fromHex(zoneKey), chunking, holds };
}

/** For a scheme with random keys: the vault's stripes of the same scheme and layout. */
export function vaultScope(keys: VaultKeys, coding: Coding, tuning: Tuning): ChunkScope {
  const nameOf = ({ scheme, k, r, z }: Coding): string => [scheme, k, r, z].join('-');
  const id = nameOf(coding);
  const fitting = stripeBytesOf(coding, tuning.stripeBytes) / LEAST_CHUNKS_PER_STRIPE;
  const averageBytes = Math.max(LEAST_AVERAGE_BYTES, Math.min(AVERAGE_BYTES, fitting));
  return {
    id,
    key: keys.chunks,
    chunking: {
      averageBytes: tuning.fixedChunkBytes ?? 2 ** Math.floor(Math.log2(averageBytes)),
      fixed: tuning.fixedChunkBytes !== undefined,
    },
    holds: (stripe) => stripe.listed !== undefined && nameOf(stripe) === id,
  };
}
