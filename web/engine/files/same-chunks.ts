import { LRUCache } from 'lru-cache';
import {
  type Catalog,
  extentsOf,
  type FileVersion,
  inStorageOrder,
  locate,
  type Place,
  statementOf,
} from '../catalog/index.ts';
import { ChunkStore } from '../dedup/index.ts';
import { isUnreadable } from '../errors.ts';
import { type Chunking, fingerprintAt, MAX_STORED_BYTES } from '../schemes/index.ts';
import {
  chunkNameOf,
  type FilePart,
  type FileSource,
  type ListedChunk,
  moveScanJob,
  readChunkList,
  readParts,
  type Stripe,
} from '../transfer/index.ts';
import { type Bytes, firstIndex, forEachAhead, fromHex, getOrAdd, MIB } from '../util/index.ts';

const WINDOW_BYTES = 4 * MIB;
const WINDOWS_AT_ONCE = 3;
const LISTS_KEPT = 16;
/** Makes each segment of a scan one chunk. */
const UNCUT: Chunking = { averageBytes: MAX_STORED_BYTES, fixed: true };

/** Files are often compared one by one, and many lie in one stripe. */
const LISTS = new WeakMap<Catalog, LRUCache<string, ListedChunk[]>>();

interface ExpectedChunk extends Pick<ListedChunk, 'length' | 'fingerprint'> {
  /** Undefined for the vault's own key. */
  zoneKey: string | undefined;
}

interface Window extends Pick<ExpectedChunk, 'zoneKey'> {
  length: number;
  parts: (FilePart & { fingerprint: Bytes })[];
}

/**
 * Whether each source equals its version, which has the same size, by the fingerprints that the
 * stripes list. It downloads no file data. A source is left out where that cannot tell.
 */
export async function compareByFingerprints(
  catalog: Catalog,
  pairs: ReadonlyMap<FileVersion, FileSource>,
  signal: AbortSignal,
): Promise<Map<FileSource, boolean>> {
  const results = new Map([...pairs.values()].map((file) => [file, true]));
  const giveUp = (file: FileSource): void => void (results.get(file) && results.delete(file));

  async function* windows(): AsyncGenerator<Window> {
    let window: Window = { zoneKey: undefined, length: 0, parts: [] };
    for (const version of inStorageOrder([...pairs.keys()])) {
      const file = pairs.get(version) as FileSource;
      let fileOffset = 0;
      for await (const { zoneKey, length, fingerprint } of chunksOf(catalog, version, signal)) {
        if (!results.get(file)) break;
        if (window.length + length > WINDOW_BYTES || zoneKey !== window.zoneKey) {
          if (window.length > 0) yield window;
          window = { zoneKey, length: 0, parts: [] };
        }
        window.parts.push({ file, fileOffset, offset: window.length, length, fingerprint });
        window.length += length;
        fileOffset += length;
      }
      if (fileOffset < file.size) giveUp(file);
    }
    if (window.length > 0) yield window;
  }

  const { buffers, coders } = catalog.view.data.context;
  await forEachAhead(windows(), WINDOWS_AT_ONCE, signal, async (window, signal) => {
    const { parts } = window;
    const data = buffers.take(window.length);
    await readParts(joined(parts), data, signal, ({ file }) => giveUp(file));
    const zoneKey = window.zoneKey ? fromHex(window.zoneKey) : catalog.keys.chunks;
    const segments = parts.map(({ length }) => ({ length, isOpen: false }));
    const scan = await coders.run(signal, (coder) =>
      coder.scan(moveScanJob({ zoneKey, chunking: UNCUT, data, segments })),
    );
    buffers.give(scan.data);
    for (const [i, { file, fingerprint }] of parts.entries()) {
      if (
        results.has(file) &&
        chunkNameOf(fingerprint) !== chunkNameOf(fingerprintAt(scan.fingerprints, i))
      )
        results.set(file, false);
    }
  });
  catalog.view.data.context.trim();
  return results;
}

/** The version's chunks in order, as far as its stripes list them and can be read. */
async function* chunksOf(
  catalog: Catalog,
  version: FileVersion,
  signal: AbortSignal,
): AsyncGenerator<ExpectedChunk> {
  const { view } = catalog;
  const lists = getOrAdd(LISTS, catalog, () => new LRUCache({ max: LISTS_KEPT }));
  async function* located(): AsyncGenerator<Place> {
    for await (const stated of extentsOf(view, version)) yield* await locate(view, stated);
  }
  try {
    for await (const { extent, row } of located()) {
      const stripe = statementOf(row) as Stripe;
      const list =
        lists.get(stripe.id) ??
        (await new ChunkStore(catalog.cache, catalog.keys).listOf(stripe.id)) ??
        (await readChunkList(view.data.context, stripe, signal));
      lists.set(stripe.id, list);
      const end = extent.offset + extent.length;
      let next = firstIndex(list, (it) => it.offset >= extent.offset);
      for (let offset = extent.offset; offset < end; ) {
        const chunk = list[next++];
        if (chunk?.offset !== offset || chunk.length === 0 || offset + chunk.length > end) return;
        yield { zoneKey: stripe.zoneKey, length: chunk.length, fingerprint: chunk.fingerprint };
        offset += chunk.length;
      }
    }
  } catch (error) {
    if (!isUnreadable(error)) throw error;
  }
}

/** One read for each file. */
function joined(parts: readonly FilePart[]): FilePart[] {
  const reads: FilePart[] = [];
  for (const part of parts) {
    const last = reads.at(-1);
    if (last?.file === part.file) last.length += part.length;
    else reads.push({ ...part });
  }
  return reads;
}
