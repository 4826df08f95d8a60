import type { ObjectKind, ObjectName } from '../../../web/src/engine/format/names.ts';
import { MAX_OBJECT_BYTES, splitName } from '../../../web/src/engine/format/names.ts';
import { MAX_PAGE_NAMES } from '../../../web/src/engine/providers/node-protocol.ts';
import type {
  ByteRange,
  GetOptions,
  ListPage,
  Provider,
  RequestOptions,
} from '../../../web/src/engine/providers/provider.ts';
import { type Bytes, MIB } from '../../../web/src/engine/util/bytes.ts';
import { FolderStore } from '../storage/folder-store.ts';
import { checkSize } from '../storage/object-check.ts';
import { isStoredSound } from '../storage/stored-check.ts';

/** How much moves between reports of progress, and so between chances to abort. */
const SLICE_BYTES = MIB;

/**
 * A folder on this computer, laid out like a node's data folder. The folder must exist: a missing
 * one may be a disk that is not mounted.
 */
export class FolderProvider implements Provider {
  readonly #store: FolderStore;

  constructor(path: string) {
    this.#store = new FolderStore(path);
  }

  async put(name: ObjectName, bytes: Bytes, options: RequestOptions = {}): Promise<void> {
    options.signal?.throwIfAborted();
    checkSize(name, bytes.length);
    await this.#store.put(name, slices(bytes, options));
  }

  async get(name: ObjectName, range: ByteRange, options: GetOptions = {}): Promise<Bytes> {
    options.signal?.throwIfAborted();
    const length = Math.min(range.length, MAX_OBJECT_BYTES[splitName(name).kind]);
    return this.#store.read(name, { offset: range.offset, length }, async (reader) => {
      const bytes = options.into?.subarray(0, reader.length) ?? new Uint8Array(reader.length);
      for (const slice of slices(bytes, options)) await reader.fill(slice);
      return bytes;
    });
  }

  async check(name: ObjectName, { signal }: RequestOptions = {}): Promise<boolean> {
    signal?.throwIfAborted();
    return isStoredSound(this.#store, name);
  }

  async list(
    kind: ObjectKind,
    after: ObjectName | undefined,
    { signal }: RequestOptions = {},
  ): Promise<ListPage> {
    signal?.throwIfAborted();
    return this.#store.list(kind, after, MAX_PAGE_NAMES);
  }

  async delete(name: ObjectName, { signal }: RequestOptions = {}): Promise<void> {
    signal?.throwIfAborted();
    await this.#store.delete(name);
  }
}

/** A slice counts as moved when the next one is asked for. */
function* slices(bytes: Bytes, { signal, onProgress }: RequestOptions): Generator<Bytes> {
  for (let offset = 0; offset < bytes.length; offset += SLICE_BYTES) {
    const slice = bytes.subarray(offset, offset + SLICE_BYTES);
    yield slice;
    onProgress?.(offset + slice.length);
    signal?.throwIfAborted();
  }
}
