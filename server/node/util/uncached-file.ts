import { constants, type FileHandle, open } from 'node:fs/promises';
import { KIB } from '../../../web/engine/util/index.ts';
import { ignoringSystemErrors } from './files.ts';

/** Positions, lengths and buffers must be multiples of the disk's block, which is at most this. */
export const BLOCK_BYTES = 4 * KIB;

/**
 * A second handle on a pack's file, which goes past the system's cache. A pack is synced at once and
 * seldom read twice, and filling the cache costs more processor time than hashing it does.
 *
 * It is only a short cut: each method returns how many bytes it moved, and the caller moves the
 * rest in the usual way. That is all of them after any error: file systems refuse such access in
 * various ways, and a real fault shows again.
 */
export class UncachedFile {
  readonly #path: string;
  readonly #flags: number;
  #opening: Promise<FileHandle | undefined> | undefined;

  constructor(path: string, use: 'reading' | 'writing') {
    this.#path = path;
    this.#flags = use === 'reading' ? constants.O_RDONLY : constants.O_WRONLY;
  }

  async write(bytes: Uint8Array, position: number): Promise<number> {
    const file = await this.#open();
    const done = await file?.write(bytes, 0, bytes.length, position).catch(ignoringSystemErrors);
    return done?.bytesWritten ?? 0;
  }

  async read(target: Uint8Array, position: number): Promise<number> {
    const file = await this.#open();
    const done = await file?.read(target, 0, target.length, position).catch(ignoringSystemErrors);
    return done?.bytesRead ?? 0;
  }

  async close(): Promise<void> {
    await (await this.#opening)?.close();
  }

  #open(): Promise<FileHandle | undefined> | undefined {
    if (process.platform !== 'linux') return undefined;
    this.#opening ??= open(this.#path, this.#flags | constants.O_DIRECT).catch(
      ignoringSystemErrors,
    );
    return this.#opening;
  }
}
