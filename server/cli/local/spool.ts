import { type Cipher, createCipheriv, randomBytes } from 'node:crypto';
import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { addAbortSignal, type Readable } from 'node:stream';
import type { Bytes, FileSource } from '../../../web/engine/index.ts';
import { formatBytes, quote } from '../../../web/engine/index.ts';
import { readAt } from '../../node/util/files.ts';
import { failingAs } from '../failures.ts';
import { note } from '../output.ts';
import { type Show, withStatus } from '../progress.ts';
import { readCommand } from './command-output.ts';
import { withDraft } from './drafts.ts';

const BLOCK_BYTES = 16;
/** Deciphering gives a new buffer, so a stripe is done in small steps. */
const STEP_BYTES = 65_536;

/** A command's output, a stream to open, or else standard input. */
export interface Input {
  command?: readonly string[];
  open?(): Readable;
}

/** Reads the input to its end, and holds it in `folder` for the length of `task`. */
export async function withSpool(
  folder: string,
  { command, open: openInput }: Input,
  signal: AbortSignal,
  task: (spool: Spool) => Promise<void>,
): Promise<void> {
  if (!command && !openInput && process.stdin.isTTY)
    note('Reading standard input. End it with Ctrl-D.');
  const spool = await Spool.open(folder).catch(cannotHoldIn(folder));
  try {
    const reading = (show?: Show): Promise<void> => {
      const take = (input: Readable): Promise<void> =>
        spool.take(input, signal, () => show?.(0, `Read ${formatBytes(spool.size)}`));
      return command ? readCommand(command, signal, take) : take(openInput?.() ?? process.stdin);
    };
    // A bar would draw over what is being typed.
    await (process.stdin.isTTY ? reading() : withStatus(reading));
    await task(spool);
  } finally {
    await spool.close();
  }
}

function cannotHoldIn(folder: string): (error: unknown) => never {
  return failingAs(`Cannot hold the input in ${quote(folder)} (--cache names another folder)`);
}

/**
 * Holds a stream on disk, because an upload must know its size and may read a part twice. The file
 * is encrypted under a key that only this process has, and loses its name as soon as it is open.
 */
export class Spool {
  size = 0;
  readonly #file: FileHandle;
  readonly #folder: string;
  readonly #key = randomBytes(32);

  static async open(folder: string): Promise<Spool> {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    return new Spool(await withDraft(folder, (draft) => open(draft, 'wx+', 0o600)), folder);
  }

  private constructor(file: FileHandle, folder: string) {
    this.#file = file;
    this.#folder = folder;
  }

  async take(input: Readable, signal: AbortSignal, onPart: () => void): Promise<void> {
    const cipher = this.#keystreamFrom(0);
    for await (const part of addAbortSignal(signal, input) as AsyncIterable<Buffer>) {
      await this.#file.writeFile(cipher.update(part)).catch(cannotHoldIn(this.#folder));
      this.size += part.length;
      onPart();
    }
  }

  sourceAt(path: string): FileSource {
    const read = (offset: number, target: Bytes): Promise<void> => this.#read(offset, target);
    return { type: 'file', path, size: this.size, modified: Date.now(), read };
  }

  close(): Promise<void> {
    return this.#file.close();
  }

  async #read(offset: number, target: Bytes): Promise<void> {
    const filled = await readAt(this.#file, target, offset);
    if (filled < target.length) throw new Error('its copy on disk is cut short');
    const cipher = this.#keystreamFrom(offset);
    for (let start = 0; start < target.length; start += STEP_BYTES) {
      target.set(cipher.update(target.subarray(start, start + STEP_BYTES)), start);
    }
  }

  #keystreamFrom(offset: number): Cipher {
    const counter = Buffer.alloc(BLOCK_BYTES);
    counter.writeBigUInt64BE(BigInt(Math.floor(offset / BLOCK_BYTES)), BLOCK_BYTES - 8);
    const cipher = createCipheriv('aes-256-ctr', this.#key, counter);
    cipher.update(Buffer.alloc(offset % BLOCK_BYTES));
    return cipher;
  }
}
