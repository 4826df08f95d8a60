import type { EncodedStripe } from '../../engine/schemes/packs.ts';
import type { SchemeId } from '../../engine/schemes/registry.ts';

// The shape of the JSON files in this folder. All bytes are in hexadecimal.

export type Stage = 'head' | 'span' | 'tag' | 'canary' | 'fingerprint' | 'too-few-pieces';

/** What an encrypting scheme notices by itself, when all hashes match. */
export function ownCheckOf(scheme: SchemeId): Stage {
  const others: Partial<Record<SchemeId, Stage>> = {
    'aont-rs': 'canary',
    'caont-rs': 'fingerprint',
    lamassu: 'fingerprint',
  };
  return others[scheme] ?? 'tag';
}

export interface StoredPack {
  head: string;
  /** The piece of chunk 0, in a scheme that keeps metadata blocks there. */
  metadataSpan?: string;
  /** The piece of the stripe's last chunk. Earlier pieces, of 64 KiB each, are left out. */
  lastSpan: string;
}

export interface Read {
  name: string;
  /** The indexes of the packs at hand. */
  packs: number[];
  /** Packs of which only the head is at hand. */
  heads?: number[];
  /** What arrives in place of the first pack's own bytes. */
  damage?: Partial<StoredPack>;
  /** Within `lastChunk`; all of it by default. */
  range?: { from: number; to: number };
  /** Absent when the read must give the data. */
  failsAt?: Stage;
}

export interface Vector {
  name: string;
  stripe: EncodedStripe;
  /** The data of the stripe's last chunk. */
  lastChunk: string;
  packs: StoredPack[];
  reads: Read[];
}
