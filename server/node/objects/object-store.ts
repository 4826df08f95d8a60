import type { ByteRange, ObjectKind, ObjectName } from '../../../web/engine/format/index.ts';
import type { ListPage } from '../../../web/engine/providers/index.ts';
import { fileBuffers } from '../util/spare-buffers.ts';

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** The part of an object that lies in a range, read from front to back. */
export interface RangeReader {
  readonly length: number;
  /** Fills all of `target`, which must not be longer than what is left. */
  fill(target: Uint8Array): Promise<void>;
}

/** Decides on a put whose bytes are all in and checked: it calls `publish`, or throws. */
export type PublishGuard = (size: number, publish: () => Promise<void>) => Promise<void>;

export interface ObjectSize {
  kind: ObjectKind;
  /** As it was put. */
  bytes: number;
  /** What it takes apart from shared spans. For the operator's reports only. */
  ownBytes: number;
}

/**
 * One tenant's objects. A failure comes out as a `Refusal`.
 *
 * Sizes are those of the objects as they were put. Quotas and replies are built from this interface
 * alone, so stores may share bytes between tenants without a tenant being able to tell.
 */
export interface ObjectStore {
  /** Marks the store as present, and deletes what a crash left half written. */
  prepare(): Promise<void>;
  /**
   * Resolves once the object is checked and durable. A chunk need last only until the next is asked for.
   * An earlier copy is replaced only by bytes that have passed the check.
   */
  put(name: ObjectName, chunks: Chunks, guard?: PublishGuard): Promise<void>;
  /** The reader is valid until `use` settles. */
  read<T>(name: ObjectName, range: ByteRange, use: (reader: RangeReader) => Promise<T>): Promise<T>;
  list(kind: ObjectKind, after: ObjectName | undefined, limit: number): Promise<ListPage>;
  delete(name: ObjectName): Promise<void>;
  /** Undefined for an absent object. */
  sizeOf(name: ObjectName): Promise<number | undefined>;
  /** The size of every object, a batch at a time. */
  sizes(): AsyncIterable<ObjectSize[]>;
}

/** Where a node keeps the objects of all its tenants. */
export interface Storage {
  storeOf(tenant: string): ObjectStore;
  /** Fails unless objects can be served now. */
  checkHealth(): Promise<void>;
}

/** Reads the whole range. Each slice is valid until the next is asked for. */
export async function* slicesOf(reader: RangeReader): AsyncGenerator<Uint8Array> {
  const buffer = fileBuffers.take();
  for (let left = reader.length; left > 0; left -= buffer.length) {
    const slice = buffer.subarray(0, Math.min(left, buffer.length));
    await reader.fill(slice);
    yield slice;
  }
  fileBuffers.give(buffer);
}
