import type { BigIntStats } from 'node:fs';
import { crc32 } from 'node:zlib';
import type { Bytes, FileSource } from '../../../web/engine/index.ts';
import { ignoringSystemErrors, type OpenFile, readAt } from '../../node/util/files.ts';
import { fileSource, stampOf, withOpenFile } from './file-source.ts';

// Stats cannot tell a log that was added to from a file that was rewritten longer, nor a chmod from
// a writer that put the time back. Reading some of the content twice can.

const SAMPLE_BYTES = 4096;
const STEP_BYTES = 1024 * 1024;
/** A file that was written this shortly before it was listed is probably being written still. */
const BUSY_MS = 1000;
const NEWLINE = 10;

/** The checksum that a range had when it was first read. */
interface Mark {
  offset: number;
  length: number;
  sum: number;
}

/**
 * The file as far as it reached when `listed` was taken. It may grow meanwhile, which calls
 * `onGrown` once, and its permissions may change. One that is rewritten fails to read.
 */
export async function liveFileSource(
  localPath: string,
  path: string,
  listed: BigIntStats,
  onGrown: () => void,
): Promise<FileSource> {
  const watch = new ChangeWatch(listed, onGrown);
  if (listed.size > 0n && Math.abs(Date.now() - Number(listed.mtimeMs)) < BUSY_MS) {
    await withOpenFile(localPath, (file) => watch.sampleEnds(file)).catch(ignoringSystemErrors);
  }
  return fileSource(localPath, path, listed, (...read) => watch.allows(...read));
}

class ChangeWatch {
  readonly #stamp: string;
  readonly #inode: bigint;
  readonly #modified: bigint;
  readonly #size: number;
  readonly #onGrown: () => void;
  /** Samples of what was read before any change, and all of what was read after one. */
  readonly #marks: Mark[] = [];
  #hasSamples = false;
  #hasGrown = false;
  /** The ranges that were read, as far as they do not yet join up with the file's start. */
  #ahead: [start: number, end: number][] = [];
  #readTo = 0;

  constructor(listed: BigIntStats, onGrown: () => void) {
    this.#stamp = stampOf(listed);
    this.#inode = listed.ino;
    this.#modified = listed.mtimeNs;
    this.#size = Number(listed.size);
    this.#onGrown = onGrown;
  }

  async sampleEnds(file: OpenFile): Promise<void> {
    const length = Math.min(this.#size, SAMPLE_BYTES);
    for (const offset of new Set([0, this.#size - length])) {
      this.#marks.push({ offset, length, sum: await sumOf(file, offset, length) });
    }
    this.#hasSamples = true;
  }

  async allows(file: OpenFile, now: BigIntStats, offset: number, bytes: Bytes): Promise<boolean> {
    const end = offset + bytes.length;
    const wasWhole = this.#readTo === this.#size;
    this.#noteRead(offset, end);
    const isWhole = this.#readTo === this.#size;
    if (stampOf(now) === this.#stamp) {
      // A file that one read takes whole cannot mix two states.
      if (bytes.length === this.#size || wasWhole) return true;
      const last = Math.max(0, bytes.length - SAMPLE_BYTES);
      this.#mark(offset, bytes.subarray(0, SAMPLE_BYTES));
      this.#mark(offset + last, bytes.subarray(last));
      this.#hasSamples = true;
      return true;
    }
    const hasGrown = now.size > this.#size;
    const isUnwritten = Number(now.size) === this.#size && now.mtimeNs === this.#modified;
    if (now.ino !== this.#inode || !(hasGrown || isUnwritten)) return false;
    this.#mark(offset, bytes);
    // With nothing to compare, only a file whose listed part ends with a line passes for a log.
    if (hasGrown && !this.#hasSamples && !(await endsLine(file, this.#size))) return false;
    // Once all is read, a second look at it shows whether it ever was in the file at one time.
    if (!isWhole) return true;
    const overlaps = (it: Mark): boolean => it.offset < end && offset < it.offset + it.length;
    for (const mark of this.#marks.filter((it) => !wasWhole || overlaps(it))) {
      if ((await sumOf(file, mark.offset, mark.length)) !== mark.sum) return false;
    }
    if (hasGrown && !this.#hasGrown) this.#onGrown();
    this.#hasGrown ||= hasGrown;
    return true;
  }

  #mark(offset: number, bytes: Bytes): void {
    this.#marks.push({ offset, length: bytes.length, sum: crc32(bytes) });
  }

  #noteRead(start: number, end: number): void {
    const ranges = [...this.#ahead, [start, end] as const].sort((a, b) => a[0] - b[0]);
    this.#ahead = [];
    for (const [from, to] of ranges) {
      if (from <= this.#readTo) this.#readTo = Math.max(this.#readTo, to);
      else this.#ahead.push([from, to]);
    }
  }
}

async function sumOf(file: OpenFile, offset: number, length: number): Promise<number> {
  const buffer = Buffer.allocUnsafe(Math.min(length, STEP_BYTES));
  let sum = 0;
  for (let done = 0; done < length; done += buffer.length) {
    const filled = await readAt(file, buffer.subarray(0, length - done), offset + done);
    sum = crc32(buffer.subarray(0, filled), sum);
  }
  return sum;
}

async function endsLine(file: OpenFile, size: number): Promise<boolean> {
  const last = Buffer.alloc(1);
  return size === 0 || ((await readAt(file, last, size - 1)) === 1 && last[0] === NEWLINE);
}
