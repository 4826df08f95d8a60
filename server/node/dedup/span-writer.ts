import { open } from 'node:fs/promises';
import { SHARED_BLOCK_BYTES, sharingOf } from '../../../web/engine/format/index.ts';
import { at, getOrAdd, range, sum } from '../../../web/engine/util/index.ts';
import { type CheckedPack, fingerprintOf } from '../objects/object-check.ts';
import { ignoringSystemErrors } from '../util/files.ts';
import {
  type Container,
  type Entry,
  MAX_CONTAINER_BYTES,
  MAX_SLOTS,
  newContainerId,
  type Place,
  withSpanBuffer,
} from './container.ts';
import type { SharedFolder } from './shared-folder.ts';
import type { SpanIndex } from './span-index.ts';

// Finds or makes a place for each span of a pack that has passed its check.

/** A span, or a block of one. The check has computed a span's hash, but not its blocks'. */
export interface Cut {
  length: number;
  sha256?: Uint8Array;
}

/** As many cuts as one container could hold, and the bytes of the pack that they cover. */
export interface Batch {
  offset: number;
  length: number;
  cuts: Cut[];
}

interface Incoming {
  /** The fingerprint, for maps. */
  key: string;
  fingerprint: Uint8Array;
  bytes: Buffer;
  /** The container that was last looked in. */
  triedIn?: string;
  place?: Place;
}

export function isShareable({ schemeCode, spans }: CheckedPack): boolean {
  const sharing = sharingOf(schemeCode);
  if (sharing !== 'spans') return sharing === 'blocks';
  return spans.every(({ length }) => length <= MAX_CONTAINER_BYTES);
}

export function* batchesOf(pack: CheckedPack): Generator<Batch> {
  let batch: Batch = { offset: pack.head.length, length: 0, cuts: [] };
  for (const cut of cutsOf(pack)) {
    if (batch.length + cut.length > MAX_CONTAINER_BYTES || batch.cuts.length === MAX_SLOTS) {
      yield batch;
      batch = { offset: batch.offset + batch.length, length: 0, cuts: [] };
    }
    batch.cuts.push(cut);
    batch.length += cut.length;
  }
  if (batch.length > 0) yield batch;
}

function cutsOf({ schemeCode, spans }: CheckedPack): Cut[] {
  if (sharingOf(schemeCode) === 'spans') return spans.filter(({ length }) => length > 0);
  const total = sum(spans.map(({ length }) => length));
  return range(0, Math.ceil(total / SHARED_BLOCK_BYTES)).map((block) => ({
    length: Math.min(SHARED_BLOCK_BYTES, total - block * SHARED_BLOCK_BYTES),
  }));
}

/** Several batches may be under way. A span that two of them bring is still stored once. */
export class SpanWriter {
  readonly #shared: SharedFolder;
  /** Asked each time, because a rebuild replaces the index. */
  readonly #index: () => SpanIndex | undefined;
  /** For each container that is being written, the keys of its spans. */
  readonly #writing = new Map<Promise<void>, Set<string>>();

  constructor(shared: SharedFolder, index: () => SpanIndex | undefined) {
    this.#shared = shared;
    this.#index = index;
  }

  /** A durable place for each of the cuts, which `bytes` holds end to end. */
  async place(cuts: readonly Cut[], bytes: Buffer): Promise<Place[]> {
    const distinct = new Map<string, Incoming>();
    let offset = 0;
    const spans = cuts.map(({ length, sha256 }) => {
      const span = bytes.subarray(offset, offset + length);
      offset += length;
      const fingerprint = sha256 ? Buffer.from(sha256) : fingerprintOf(span);
      const key = fingerprint.toString('latin1');
      return getOrAdd(distinct, key, () => ({ key, fingerprint, bytes: span }));
    });
    for (
      let left = [...distinct.values()];
      left.length > 0;
      left = left.filter((it) => !it.place)
    ) {
      await this.#advance(left);
    }
    return spans.map(({ place }) => place as Place);
  }

  /** One step of `place`. It decides without yielding, so that no other batch starts on the same spans meanwhile. */
  async #advance(spans: Incoming[]): Promise<void> {
    const matches = this.#lookUp(spans);
    for (const [id, bySlot] of matches) {
      // The spans of a container that the disk cannot read or repair are stored anew.
      await this.#shared
        .withContainer(id, async (container) => container && this.#reuse(id, container, bySlot))
        .catch(ignoringSystemErrors);
    }
    if (matches.size > 0) return;
    for (const [writing, keys] of this.#writing) {
      if (spans.some(({ key }) => keys.has(key))) return writing.catch(() => {});
    }
    const writing: Promise<void> = this.#store(spans).finally(() => this.#writing.delete(writing));
    this.#writing.set(writing, new Set(spans.map(({ key }) => key)));
    return writing;
  }

  /** The spans that the index knows and that are yet to be tried, by container and then by slot. */
  #lookUp(spans: Incoming[]): Map<string, Map<number, Incoming>> {
    const matches = new Map<string, Map<number, Incoming>>();
    for (const span of spans) {
      const match = this.#index()?.find(span.fingerprint);
      if (!match || match.container === span.triedIn) continue;
      span.triedIn = match.container;
      getOrAdd(matches, match.container, () => new Map()).set(match.slot, span);
    }
    return matches;
  }

  /** Shares only a span whose stored bytes are the ones that arrived, or have been made so. */
  async #reuse(id: string, container: Container, bySlot: Map<number, Incoming>): Promise<void> {
    const spanOf = ({ slot }: Entry) => bySlot.get(slot) as Incoming;
    const entries = container.entries.filter(
      ({ slot, length }) => bySlot.get(slot)?.bytes.length === length,
    );
    const differing: Entry[] = [];
    await withSpanBuffer(async (buffer) => {
      const stored = await container.readSpans(entries, buffer);
      for (const [i, entry] of entries.entries()) {
        const span = spanOf(entry);
        if (span.bytes.equals(at(stored, i))) span.place = { container: id, slot: entry.slot };
        else differing.push(entry);
      }
    });
    if (differing.length === 0) return;

    // Rewriting a damaged span repairs every pack that shares the span. The container, not the index,
    // must say that the slot is this span's.
    const fingerprintAt = await container.readFingerprints();
    const damaged = differing.filter((it) => fingerprintAt(it.slot).equals(spanOf(it).fingerprint));
    const file = await open(this.#shared.containerPath(id), 'r+');
    try {
      for (const entry of damaged) {
        const { bytesWritten } = await file.write(
          spanOf(entry).bytes,
          0,
          entry.length,
          entry.offset,
        );
        if (bytesWritten < entry.length) return;
      }
      await file.sync();
    } finally {
      await file.close();
    }
    for (const entry of damaged) spanOf(entry).place = { container: id, slot: entry.slot };
  }

  async #store(spans: Incoming[]): Promise<void> {
    if (spans.length === 0) return;
    const id = newContainerId();
    const contents = spans.map(({ fingerprint, bytes }, slot) => {
      return { slot, fingerprint, bytes, length: bytes.length };
    });
    await this.#shared.writeContainer(id, contents);
    this.#index()?.add([[id, contents]]);
    spans.forEach((span, slot) => {
      span.place = { container: id, slot };
    });
  }
}
