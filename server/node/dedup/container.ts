import { randomBytes } from 'node:crypto';
import { type FileHandle, open } from 'node:fs/promises';
import { at, firstIndex, MIB } from '../../../web/engine/util/index.ts';
import { ignoring, readAt } from '../util/files.ts';
import { SpareBuffers } from '../util/spare-buffers.ts';
import { encodePreamble, readPreamble } from './preamble.ts';

// A container is a table of slots, their spans' fingerprints, then the spans. A span keeps its
// container and its slot for life, so compaction replaces one file and touches no list.

export const MAX_CONTAINER_BYTES = 4 * MIB;
export const MAX_SLOTS = 4096;
export const CONTAINER_ID_BYTES = 8;
export const CONTAINER_ID = /^[0-9a-f]{16}$/;
const FINGERPRINT_BYTES = 32;
const ENTRY_BYTES = 6;

export interface Place {
  container: string;
  slot: number;
}

export interface SlotContent {
  slot: number;
  fingerprint: Uint8Array;
  bytes: Uint8Array;
}

export interface Entry {
  slot: number;
  /** In the file. */
  offset: number;
  length: number;
}

const spanBuffers = new SpareBuffers(MAX_CONTAINER_BYTES, 8);

/** Lends room for all of a container's spans. */
export async function withSpanBuffer<T>(work: (buffer: Buffer) => Promise<T>): Promise<T> {
  const buffer = spanBuffers.take();
  return work(buffer).finally(() => spanBuffers.give(buffer));
}

/** Random, so that no id comes back even if the index and every container are lost. */
export function newContainerId(): string {
  return randomBytes(CONTAINER_ID_BYTES).toString('hex');
}

/** The file's parts, for slots in ascending order. */
export function encodeContainer(id: string, contents: readonly SlotContent[]): Uint8Array[] {
  const table = Buffer.alloc(contents.length * ENTRY_BYTES);
  contents.forEach(({ slot, bytes }, i) => {
    table.writeUint16BE(slot, i * ENTRY_BYTES);
    table.writeUint32BE(bytes.length, i * ENTRY_BYTES + 2);
  });
  return [
    encodePreamble('STRC', id, table),
    Buffer.concat(contents.map(({ fingerprint }) => fingerprint)),
    ...contents.map(({ bytes }) => bytes),
  ];
}

/** An open container. It stays readable while compaction replaces or deletes its file. */
export class Container {
  readonly entries: readonly Entry[];
  readonly #file: FileHandle;
  readonly #fingerprintsAt: number;

  /** `work` gets undefined if the file is missing or its table is damaged. */
  static async use<T>(
    path: string,
    id: string,
    work: (container: Container | undefined) => Promise<T>,
  ): Promise<T> {
    const file = await open(path, 'r').catch(ignoring('ENOENT'));
    if (!file) return work(undefined);
    try {
      const preamble = await readPreamble(file, 'STRC', id);
      const entries = preamble && decodeEntries(preamble.table, preamble.end);
      return await work(entries && new Container(file, entries, preamble.end));
    } finally {
      await file.close();
    }
  }

  private constructor(file: FileHandle, entries: Entry[], fingerprintsAt: number) {
    this.#file = file;
    this.entries = entries;
    this.#fingerprintsAt = fingerprintsAt;
  }

  /** Where `count` slots from `first` lie, end to end. Undefined unless all are here. */
  locate(first: number, count = 1): Entry | undefined {
    const index = this.#indexOf(first);
    const [start, last] = [this.entries[index], this.entries[index + count - 1]];
    if (start?.slot !== first || last?.slot !== first + count - 1) return undefined;
    return { slot: first, offset: start.offset, length: last.offset + last.length - start.offset };
  }

  /** Whether it was all there. What a file that was cut short lacks is left as zeros. */
  async read(target: Uint8Array, offset: number): Promise<boolean> {
    const filled = await readAt(this.#file, target, offset);
    target.fill(0, filled);
    return filled === target.length;
  }

  /** Gives the fingerprint of any slot that is here. */
  async readFingerprints(): Promise<(slot: number) => Buffer> {
    const all = Buffer.allocUnsafe(this.entries.length * FINGERPRINT_BYTES);
    await this.read(all, this.#fingerprintsAt);
    return (slot) => {
      const start = this.#indexOf(slot) * FINGERPRINT_BYTES;
      return all.subarray(start, start + FINGERPRINT_BYTES);
    };
  }

  /** Reads the spans of `entries` into `buffer`, neighbours in one call, and returns a view of each. */
  async readSpans(entries: readonly Entry[], buffer: Buffer): Promise<Buffer[]> {
    const spans: Buffer[] = [];
    let [unreadFrom, filled] = [0, 0];
    for (const [i, { offset, length }] of entries.entries()) {
      spans.push(buffer.subarray(filled, filled + length));
      filled += length;
      if (entries[i + 1]?.offset === offset + length) continue;
      await this.read(buffer.subarray(unreadFrom, filled), offset + length - (filled - unreadFrom));
      unreadFrom = filled;
    }
    return spans;
  }

  #indexOf(slot: number): number {
    return firstIndex(this.entries, (entry) => entry.slot >= slot);
  }
}

function decodeEntries(table: Buffer, tableEnd: number): Entry[] | undefined {
  const count = table.length / ENTRY_BYTES;
  if (!Number.isInteger(count)) return undefined;
  const spansAt = tableEnd + count * FINGERPRINT_BYTES;
  const entries: Entry[] = [];
  for (let i = 0, offset = spansAt; i < count; i++) {
    const slot = table.readUint16BE(i * ENTRY_BYTES);
    const length = table.readUint32BE(i * ENTRY_BYTES + 2);
    if (slot >= MAX_SLOTS || (i > 0 && slot <= at(entries, i - 1).slot)) return undefined;
    entries.push({ slot, offset, length });
    offset += length;
    if (length === 0 || offset - spansAt > MAX_CONTAINER_BYTES) return undefined;
  }
  return entries;
}
