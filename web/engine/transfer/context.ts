import { LRUCache } from 'lru-cache';
import type { ProviderSet } from '../providers/index.ts';
import { Budget, BufferPool, type Bytes, KIB, type Memo, MIB } from '../util/index.ts';
import type { CoderPool } from './coder-pool.ts';
import { Pacer } from './pacer.ts';

/** Data and packs of all stripes in flight: two default stripes being coded and one sent, or four sent. */
export const STRIPE_BUDGET_BYTES = 105 * MIB;
/** Packs still on their way to slow providers after their stripe has reached its threshold. */
const STRAGGLER_BUDGET_BYTES = 48 * MIB;
const HEAD_CACHE_BYTES = 4 * MIB;
/** What a cached head takes beside its bytes. For a tiny pack that is most of it. */
const HEAD_OVERHEAD_BYTES = KIB;

/** Something stored that failed its check. The operation that met it may still have succeeded. */
export interface Problem {
  kind: 'pack' | 'root' | 'record' | 'rollback';
  /** Where the bad copy is, when it is one provider's. */
  provider?: string;
  message: string;
  /** Set for a pack whose bytes are wrong, by the ids of its stripe and its provider. */
  damaged?: DamagedPack | undefined;
}

export interface DamagedPack {
  stripe: string;
  provider: string;
}

/** What all transfers of one open vault share. */
export class TransferContext {
  readonly providerSet: ProviderSet;
  readonly coders: CoderPool;
  readonly pacer: Pacer;
  readonly report: (problem: Problem) => void;
  readonly memory = new Budget(STRIPE_BUDGET_BYTES);
  readonly stragglers = new Budget(STRAGGLER_BUDGET_BYTES);
  readonly buffers = new BufferPool(
    STRIPE_BUDGET_BYTES,
    () => STRIPE_BUDGET_BYTES - this.memory.used - this.stragglers.used,
  );
  /** Checked heads of packs, by hash. */
  readonly heads: Memo<Bytes> = new LRUCache<string, Bytes>({
    maxSize: HEAD_CACHE_BYTES,
    sizeCalculation: (head) => head.length + HEAD_OVERHEAD_BYTES,
  });

  constructor(providerSet: ProviderSet, coders: CoderPool, report: (problem: Problem) => void) {
    this.providerSet = providerSet;
    this.coders = coders;
    this.pacer = new Pacer(coders);
    this.report = report;
  }

  /** Gives the pooled buffers back to the system, unless another transfer is running. */
  trim(): void {
    if (this.memory.used === 0) this.buffers.clear();
  }
}
