import { EXTENT_RUN_BYTES } from '../../engine/catalog/index.ts';
import { packHeadBytes, SHARED_BLOCK_BYTES } from '../../engine/format/index.ts';
import { LEAST_LIVE_SHARE } from '../../engine/gc/index.ts';
import {
  type Coding,
  FINGERPRINT_BYTES,
  pieceCount,
  piecesNeeded,
  StripeShape,
  schemeById,
} from '../../engine/schemes/index.ts';
import { KIB, MIB } from '../../engine/util/index.ts';
import type { CostInputs } from './inputs.ts';

const OBJECT_BYTES = 4 * MIB;
/** A pack's head and its pieces are fetched apart. */
const GETS_PER_PACK = 2;
const SPAN_ENTRY_BYTES = packHeadBytes(0, 1) - packHeadBytes(0, 0);
/** In a file's recipe. Neighbouring chunks often share one, so one for each is the worst case. */
const EXTENT_BYTES = EXTENT_RUN_BYTES;
/** A chunk's fingerprint in its stripe, and its length in the catalog. */
const CHUNK_ENTRY_BYTES = FINGERPRINT_BYTES + 6;
/** A node's entry for a span or block in a container, and at worst in the list of each pack with it. */
const NODE_ENTRY_BYTES = { container: 38, list: 16 };
/** A node rewrites a container when a fifth of it is dead. */
const NODE_LEAST_LIVE_SHARE = 0.8;
/** Repacking a stripe moves this many live bytes for each dead one that it frees. */
const MOVED_PER_DEAD_BYTE = LEAST_LIVE_SHARE / (1 - LEAST_LIVE_SHARE);

/** What one byte of a backup comes to, over all providers. */
export interface Footprint {
  /** Bytes kept for as long as the backup is. */
  shares: number;
  metadata: number;
  /** Dead data that shares a stripe or a container with live data. */
  unfreed: number;
  /** Bytes sent for it, and fetched to repack what it leaves behind. */
  sent: number;
  fetchedForMaintenance: number;
  /** Bytes fetched to restore it. */
  fetched: number;
  putsPerSentByte: number;
  getsPerFetchedByte: number;
  nodes: number;
}

const NO_DEDUPLICATION = { unfreed: 0, fetchedForMaintenance: 0, nodes: 0 };

/** One encrypted copy at one provider. */
export const SINGLE_CLOUD: Footprint = {
  ...NO_DEDUPLICATION,
  shares: 1,
  metadata: 0,
  sent: 1,
  fetched: 1,
  putsPerSentByte: 1 / OBJECT_BYTES,
  getsPerFetchedByte: 1 / OBJECT_BYTES,
};

export function footprintOf(coding: Coding, inputs: CostInputs): Footprint {
  const { deduplication } = schemeById(coding.scheme);
  if (deduplication === 'chunks') return chunkFootprint(coding, inputs);
  return deduplication === 'blocks' ? blockFootprint(coding, inputs) : wholeFootprint(coding);
}

/** Every backup has stripes of its own, which are deleted whole when it expires. */
function wholeFootprint(coding: Coding): Footprint {
  const { storedBytes, length, packBytes } = StripeShape.full(coding);
  const sent = storedBytes / length;
  const shares = pieceCount(coding) / coding.k;
  return {
    ...NO_DEDUPLICATION,
    shares,
    metadata: sent - shares,
    sent,
    fetched: (sent * piecesNeeded(coding)) / pieceCount(coding),
    putsPerSentByte: 1 / packBytes,
    getsPerFetchedByte: GETS_PER_PACK / packBytes,
  };
}

/** Everything is sent, and the nodes keep each block once. Metadata never repeats. */
function blockFootprint(coding: Coding, { ratio, countsMaintenance }: CostInputs): Footprint {
  const whole = wholeFootprint(coding);
  const shares = whole.shares / ratio;
  const { container, list } = NODE_ENTRY_BYTES;
  const references = (shares * container + whole.sent * list) / SHARED_BLOCK_BYTES;
  return {
    ...whole,
    shares,
    metadata: whole.metadata + references,
    unfreed: countsMaintenance ? unfreedBeside(shares, NODE_LEAST_LIVE_SHARE) : 0,
    nodes: pieceCount(coding),
  };
}

/** Only new chunks are sent. The recipe of every backup still names all of its chunks. */
function chunkFootprint(coding: Coding, inputs: CostInputs): Footprint {
  const { ratio, chunkKiB, countsMaintenance } = inputs;
  const n = pieceCount(coding);
  const chunkBytes = Math.round(chunkKiB * KIB);
  const factor = n / coding.k;
  const pieceBytes = schemeById(coding.scheme).pieceBytes(coding, chunkBytes);
  const inPacks = (n * (pieceBytes + SPAN_ENTRY_BYTES)) / chunkBytes;
  const onNodes = n * (NODE_ENTRY_BYTES.container + NODE_ENTRY_BYTES.list);
  const indexed = inPacks + (onNodes + factor * CHUNK_ENTRY_BYTES) / chunkBytes;
  const recipes = (factor * EXTENT_BYTES) / chunkBytes;
  const moved = countsMaintenance ? MOVED_PER_DEAD_BYTE / ratio : 0;
  return {
    ...wholeFootprint(coding),
    shares: factor / ratio,
    metadata: (indexed - factor) / ratio + recipes,
    unfreed: countsMaintenance ? unfreedBeside(indexed / ratio, LEAST_LIVE_SHARE) : 0,
    sent: inPacks * (1 / ratio + moved) + recipes,
    fetchedForMaintenance: (moved * inPacks) / factor,
    fetched: inPacks / factor,
    nodes: n,
  };
}

/** Chunks die at random, so the live share decays exponentially from 1 to `least`, again and again. */
function unfreedBeside(live: number, least: number): number {
  const meanLiveShare = (1 - least) / -Math.log(least);
  return live / meanLiveShare - live;
}
