import { open } from 'node:fs/promises';
import { SHARED_BLOCK_BYTES, sharingOf } from '../../../../web/src/engine/format/pack.ts';
import { at, getOrAdd, range, sum } from '../../../../web/src/engine/util/lists.ts';
import { ignoringSystemErrors } from '../files.ts';
import { type CheckedPack, fingerprintOf } from '../object-check.ts';
import {
  type Container,
  type Entry,
  MAX_CONTAINER_BYTES,
  MAX_SLOTS,
  newContainerId,
  type Place,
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
  fingerprint: Uint8Array;
  bytes: Buffer;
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

/** Takes one batch at a time, so that two tenants who send a span together store it once. */
export class Intake {
  readonly #shared: SharedFolder;
  readonly #index: SpanIndex;
  readonly #scratch: Buffer;

  /** `scratch` has room for a container's spans. */
  constructor(shared: SharedFolder, index: SpanIndex, scratch: Buffer) {
    this.#shared = shared;
    this.#index = index;
    this.#scratch = scratch;
  }

  /** A durable place for each of the cuts, which `bytes` holds end to end. */
  async place(cuts: readonly Cut[], bytes: Buffer): Promise<Place[]> {
    const distinct = new Map<string, Incoming>();
    let offset = 0;
    const spans = cuts.map(({ length, sha256 }) => {
      const span = bytes.subarray(offset, offset + length);
      offset += length;
      const fingerprint = sha256 ? Buffer.from(sha256) : fingerprintOf(span);
      return getOrAdd(distinct, fingerprint.toString('latin1'), () => ({
        fingerprint,
        bytes: span,
      }));
    });

    const leads = new Map<string, Map<number, Incoming>>();
    for (const span of distinct.values()) {
      const lead = this.#index.find(span.fingerprint);
      if (lead) getOrAdd(leads, lead.container, () => new Map()).set(lead.slot, span);
    }
    for (const [id, bySlot] of leads) {
      // The spans of a container that the disk cannot read or mend are stored anew.
      await this.#shared
        .withContainer(id, async (container) => container && this.#follow(id, container, bySlot))
        .catch(ignoringSystemErrors);
    }
    await this.#store([...distinct.values()].filter(({ place }) => !place));
    return spans.map(({ place }) => place as Place);
  }

  /** Shares only a span whose stored bytes are the ones that arrived, or have been made so. */
  async #follow(id: string, container: Container, bySlot: Map<number, Incoming>): Promise<void> {
    const spanOf = ({ slot }: Entry) => bySlot.get(slot) as Incoming;
    const entries = container.entries.filter(
      ({ slot, length }) => bySlot.get(slot)?.bytes.length === length,
    );
    const stored = await container.readSpans(entries, this.#scratch);
    const differing: Entry[] = [];
    for (const [i, entry] of entries.entries()) {
      const span = spanOf(entry);
      if (span.bytes.equals(at(stored, i))) span.place = { container: id, slot: entry.slot };
      else differing.push(entry);
    }
    if (differing.length === 0) return;

    // Mending in place mends every pack that shares the span. The container, not the index, must
    // say that the slot is this span's.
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
    this.#index.add([[id, contents]]);
    spans.forEach((span, slot) => {
      span.place = { container: id, slot };
    });
  }
}
