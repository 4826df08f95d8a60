import { createHash } from 'node:crypto';
import { NODE_PRIMITIVES } from '../../server/cli/mirror/disk.ts';
import { type Keyring, keyringOf, type MirrorKeys } from '../engine/mirror/keys.ts';
import { type BlockStore, MirrorFile } from '../engine/mirror/mirror-file.ts';
import { readMirror } from '../engine/mirror/read.ts';
import { type MirrorSource, type UpdateOptions, updateMirror } from '../engine/mirror/update.ts';
import { seededBytes } from './rig.ts';

export const BLOCK = 4096;

/** One thing that a disk does wholly or not at all. */
export type Step = { offset: number; block: Buffer } | { length: number } | 'sync';

/** A file in memory that notes each step. */
export class MemoryStore implements BlockStore {
  readonly steps: Step[] = [];
  bytes: Buffer;
  readBytes = 0;

  constructor(bytes: Uint8Array = new Uint8Array(0), steps: readonly Step[] = []) {
    this.bytes = Buffer.from(bytes);
    for (const step of steps) this.#apply(step);
  }

  async length(): Promise<number> {
    return this.bytes.length;
  }

  async read(offset: number, target: Uint8Array): Promise<number> {
    const part = this.bytes.subarray(offset, offset + target.length);
    target.set(part);
    this.readBytes += part.length;
    return part.length;
  }

  async write(offset: number, bytes: Uint8Array): Promise<void> {
    if (offset % BLOCK || bytes.length % BLOCK) throw new Error('A write is not aligned.');
    if (offset + bytes.length > this.bytes.length) this.#apply({ length: offset + bytes.length });
    for (let at = 0; at < bytes.length; at += BLOCK) {
      this.#take({ offset: offset + at, block: Buffer.from(bytes.subarray(at, at + BLOCK)) });
    }
  }

  async truncate(length: number): Promise<void> {
    this.#take({ length });
  }

  async sync(): Promise<void> {
    this.#take('sync');
  }

  #take(step: Step): void {
    this.steps.push(step);
    this.#apply(step);
  }

  #apply(step: Step): void {
    if (step === 'sync') return;
    const length = 'block' in step ? Math.max(this.bytes.length, step.offset + BLOCK) : step.length;
    if (length !== this.bytes.length) this.bytes = Buffer.concat([this.bytes], length);
    if ('block' in step) this.bytes.set(step.block, step.offset);
  }
}

export function keysOf(inner: string, outer: string): MirrorKeys {
  return { inner: seededBytes(32, `inner ${inner}`), outer: seededBytes(32, `outer ${outer}`) };
}

export function keyring(...keys: [MirrorKeys, ...MirrorKeys[]]): Promise<Keyring> {
  return keyringOf(keys, NODE_PRIMITIVES);
}

function sourceOf(bytes: Uint8Array, modified = 1e12): MirrorSource {
  return {
    size: bytes.length,
    modified,
    read: async (offset, target) => target.set(bytes.subarray(offset, offset + target.length)),
  };
}

export async function mirrorOf(plain: Uint8Array, keys: Keyring, reservedSlots?: number) {
  const store = new MemoryStore();
  await updateMirror(MirrorFile.create(store, keys, reservedSlots), sourceOf(plain));
  return store.bytes;
}

export async function updated(
  stored: Uint8Array,
  plain: Uint8Array,
  keys: Keyring,
  options?: UpdateOptions,
) {
  const store = new MemoryStore(stored);
  const file = await MirrorFile.open(store, keys);
  await updateMirror(file, sourceOf(plain), options);
  return { store, written: file.written };
}

export async function restored(stored: Uint8Array, keys: Keyring): Promise<Buffer> {
  const parts: Buffer[] = [];
  const file = await MirrorFile.open(new MemoryStore(stored), keys);
  for await (const part of readMirror(file)) parts.push(Buffer.from(part));
  return Buffer.concat(parts);
}

/** What storage that deduplicates aligned 4 KiB blocks would keep of these files. */
export function distinctBlocks(...files: Uint8Array[]): Set<string> {
  const hashes = new Set<string>();
  for (const file of files) {
    for (let at = 0; at < file.length; at += BLOCK) {
      hashes.add(
        createHash('sha256')
          .update(file.subarray(at, at + BLOCK))
          .digest('base64'),
      );
    }
  }
  return hashes;
}

/** `redundancy` of its units, at seeded places, repeat an earlier one. */
export function redundantBytes(units: number, unitBytes: number, redundancy: number): Uint8Array {
  const bytes = seededBytes(units * unitBytes, `redundant ${redundancy}`);
  const random = new Uint32Array(seededBytes(8 * units).buffer);
  let left = Math.round(units * redundancy);
  for (let unit = 1; unit < units; unit++) {
    if (random[2 * unit] % (units - unit) >= left) continue;
    const from = (random[2 * unit + 1] % unit) * unitBytes;
    bytes.copyWithin(unit * unitBytes, from, from + unitBytes);
    left -= 1;
  }
  return bytes;
}
