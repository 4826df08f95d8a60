import type { ByteRange, ObjectKind, ObjectName } from '../../web/engine/format/index.ts';
import { MAX_OBJECT_BYTES, splitName } from '../../web/engine/format/index.ts';
import type {
  GetOptions,
  ListPage,
  Provider,
  RequestOptions,
} from '../../web/engine/providers/index.ts';
import { MAX_PAGE_NAMES, pacedSlices } from '../../web/engine/providers/index.ts';
import { type Bytes, MIB } from '../../web/engine/util/index.ts';
import { checkSize, isStoredSound } from '../node/objects/object-check.ts';
import type { RangeReader } from '../node/objects/object-store.ts';
import { slicesOf } from '../node/objects/object-store.ts';
import { FolderStore } from '../node/storage/folder-store.ts';
import { inTurn } from './folder-queue.ts';

/** How much moves between reports of progress, and so between chances to abort. */
const SLICE_BYTES = MIB;

/**
 * A folder on this computer, laid out like a node's data folder. The folder must exist: a missing
 * one may be a disk that is not mounted.
 */
export class FolderProvider implements Provider {
  readonly #path: string;
  readonly #store: FolderStore;

  constructor(path: string) {
    this.#path = path;
    this.#store = new FolderStore(path);
  }

  put(name: ObjectName, bytes: Bytes, options: RequestOptions = {}): Promise<void> {
    return inTurn(this.#path, options, () => {
      checkSize(name, bytes.length);
      return this.#store.put(name, pacedSlices(bytes, options, SLICE_BYTES));
    });
  }

  get(name: ObjectName, range: ByteRange, options: GetOptions = {}): Promise<Bytes> {
    return inTurn(this.#path, options, () => {
      const length = Math.min(range.length, MAX_OBJECT_BYTES[splitName(name).kind]);
      return this.#store.read(name, { offset: range.offset, length }, (reader) =>
        readAll(reader, options),
      );
    });
  }

  check(name: ObjectName, options: RequestOptions = {}): Promise<boolean> {
    return inTurn(this.#path, options, () => isStoredSound(this.#store, name));
  }

  list(
    kind: ObjectKind,
    after: ObjectName | undefined,
    options: RequestOptions = {},
  ): Promise<ListPage> {
    return inTurn(this.#path, options, () => this.#store.list(kind, after, MAX_PAGE_NAMES));
  }

  delete(name: ObjectName, options: RequestOptions = {}): Promise<void> {
    return inTurn(this.#path, options, () => this.#store.delete(name));
  }
}

/** Never straight into `into`: a hung read may end long after that has been put to other use. */
async function readAll(reader: RangeReader, options: GetOptions): Promise<Bytes> {
  const { into, signal, onProgress, pace } = options;
  const bytes = into?.subarray(0, reader.length) ?? new Uint8Array(reader.length);
  let filled = 0;
  for await (const slice of slicesOf(reader)) {
    if (pace) await pace.wait(slice.length);
    signal?.throwIfAborted();
    bytes.set(slice, filled);
    filled += slice.length;
    onProgress?.(filled);
  }
  return bytes;
}
