import { type FileHandle, open, unlink } from 'node:fs/promises';
import type { ByteRange } from '../../../web/engine/format/index.ts';
import {
  OBJECT_KINDS,
  type ObjectKind,
  type ObjectName,
} from '../../../web/engine/format/index.ts';
import type { ListPage, S3Provider } from '../../../web/engine/providers/index.ts';
import { discardBody, Refusal } from '../../../web/engine/providers/index.ts';
import type { Budget, BufferPool } from '../../../web/engine/util/index.ts';
import { writeDraft } from '../objects/draft.ts';
import { openRange } from '../objects/file-range.ts';
import { sizeLimit } from '../objects/object-check.ts';
import type {
  Chunks,
  ObjectSize,
  ObjectStore,
  PublishGuard,
  RangeReader,
} from '../objects/object-store.ts';
import { StoreFolder } from '../objects/store-folder.ts';
import { onDisk } from '../util/disk-refusal.ts';
import { askBucket } from './bucket-call.ts';

/** Shared by all tenants: what is on its way to the bucket. */
export interface UploadMemory {
  budget: Budget;
  buffers: BufferPool;
}

/**
 * One tenant's objects in a bucket. A put waits in a local file until all of it is checked: a bucket
 * cannot take an overwrite back, and a slow client would otherwise hold on to memory.
 */
export class BucketStore implements ObjectStore {
  readonly #bucket: S3Provider;
  readonly #drafts: StoreFolder;
  readonly #memory: UploadMemory;
  readonly #maxObjectBytes: number | undefined;

  constructor(bucket: S3Provider, folder: string, memory: UploadMemory, maxObjectBytes?: number) {
    this.#bucket = bucket;
    this.#drafts = new StoreFolder(folder);
    this.#memory = memory;
    this.#maxObjectBytes = maxObjectBytes;
  }

  prepare(): Promise<void> {
    return onDisk('not-writable', () => this.#drafts.sweepDrafts());
  }

  put(name: ObjectName, chunks: Chunks, guard?: PublishGuard): Promise<void> {
    return onDisk('not-writable', async () => {
      const draft = this.#drafts.newDraftPath();
      const file = await this.#drafts.createIn(draft, () => open(draft, 'wx+'));
      try {
        // Without a name it lasts while it is open, so not even a crash leaves it behind.
        await unlink(draft);
        const { size } = await writeDraft(file, name, chunks, this.#maxObjectBytes);
        const publish = () => this.#upload(name, file, size);
        await (guard ? guard(size, publish) : publish());
      } finally {
        await file.close();
      }
    });
  }

  async read<T>(
    name: ObjectName,
    range: ByteRange,
    use: (reader: RangeReader) => Promise<T>,
  ): Promise<T> {
    const length = Math.min(range.length, sizeLimit(name));
    // No object reaches further, and services differ in the offsets that they can parse.
    const offset = Math.min(range.offset, sizeLimit(name));
    const request = new AbortController();
    const response = await askBucket(
      (options) => this.#bucket.openRange(name, { offset, length }, options),
      { request },
    );
    if (!response) return use({ length: 0, fill: async () => {} });
    const body = response.body?.getReader();
    let rest: Uint8Array = new Uint8Array(0);
    const fill = (target: Uint8Array) =>
      askBucket(
        async ({ onProgress }) => {
          for (let filled = 0; filled < target.length; ) {
            if (rest.length === 0) rest = (await body?.read())?.value ?? cutShort();
            const part = rest.subarray(0, target.length - filled);
            target.set(part, filled);
            rest = rest.subarray(part.length);
            filled += part.length;
            onProgress?.(filled);
          }
        },
        { request },
      );
    try {
      return await use({ length: Math.min(length, sizeIn(response, 'content-length')), fill });
    } finally {
      body?.cancel().catch(() => {});
    }
  }

  async list(kind: ObjectKind, after: ObjectName | undefined, limit: number): Promise<ListPage> {
    const { names, more } = await askBucket((options) => this.#bucket.list(kind, after, options));
    return { names: names.slice(0, limit), more: more || names.length > limit };
  }

  delete(name: ObjectName): Promise<void> {
    return askBucket((options) => this.#bucket.delete(name, options));
  }

  /** By a read of one byte, because the 404 of a HEAD does not tell a key from a bucket. */
  async sizeOf(name: ObjectName): Promise<number | undefined> {
    try {
      const response = await askBucket((options) =>
        this.#bucket.openRange(name, { offset: 0, length: 1 }, options),
      );
      if (!response) return 0;
      discardBody(response);
      return sizeIn(response, response.status === 206 ? 'content-range' : 'content-length');
    } catch (error) {
      if (error instanceof Refusal && error.fault === 'absent') return undefined;
      throw error;
    }
  }

  async *sizes(): AsyncGenerator<ObjectSize[]> {
    for (const kind of OBJECT_KINDS) {
      let next: string | undefined;
      do {
        const page = await askBucket((options) => this.#bucket.listSizes(kind, next, options));
        yield page.sizes.map((bytes) => ({ kind, bytes, ownBytes: bytes }));
        next = page.next;
      } while (next);
    }
  }

  #upload(name: ObjectName, file: FileHandle, size: number): Promise<void> {
    const { budget, buffers } = this.#memory;
    return budget.run(size, undefined, async () => {
      const bytes = buffers.take(size);
      await (await openRange(file, { offset: 0, length: size })).fill(bytes);
      await askBucket((options) => this.#bucket.put(name, bytes, options), { bodyBytes: size });
      // Not after a failure, when a socket may still be sending from it.
      buffers.give(bytes);
    });
  }
}

/** The number that a header ends in. */
function sizeIn({ headers }: Response, header: 'content-length' | 'content-range'): number {
  const digits = /(?:^|\/)(\d+)$/.exec(headers.get(header) ?? '')?.[1];
  if (digits === undefined) throw new Refusal('bucket-failed', `its reply has no ${header}`);
  return Number(digits);
}

function cutShort(): never {
  throw new Error('The reply ended early.');
}
