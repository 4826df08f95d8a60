import { KEY_BYTES } from '../schemes/index.ts';
import { type Bytes, randomBytes } from '../util/index.ts';
import { storableTime } from './format.ts';
import type { Keyring, MirrorKeys } from './keys.ts';
import { recoverMirror, rekeyMirror } from './maintenance.ts';
import { type BlockStore, MirrorFile } from './mirror-file.ts';
import { checkMirror, type MirrorCheckDepth, type MirrorOptions, readMirror } from './read.ts';
import { type MirrorSource, type UpdateOptions, updateMirror } from './update.ts';

export type MirrorWrites = MirrorFile['written'];

/** A random outer key, with a team's inner key or else a random one. */
export function newMirrorKeys(inner = randomBytes(KEY_BYTES)): MirrorKeys {
  return { inner, outer: randomBytes(KEY_BYTES) };
}

/** One mirrored file, as code outside the engine uses it. */
export class Mirror {
  readonly #file: MirrorFile;

  static async open(store: BlockStore, keyring: Keyring): Promise<Mirror> {
    return new Mirror(await MirrorFile.open(store, keyring));
  }

  /** Mirrors `source` into an empty store. Each metadata block is counted once. */
  static async create(
    store: BlockStore,
    keyring: Keyring,
    source: MirrorSource,
    options: UpdateOptions & { reservedSlots?: number } = {},
  ): Promise<MirrorWrites> {
    const file = MirrorFile.create(store, keyring, options.reservedSlots);
    await updateMirror(file, source, options);
    return { ...file.written, metadata: file.geometry.segmentCount(source.size) };
  }

  private constructor(file: MirrorFile) {
    this.#file = file;
  }

  /** Of the plain file. */
  get size(): number {
    return this.#file.summary.size;
  }

  get modified(): number {
    return this.#file.summary.modified;
  }

  /** Whether the last update was cut short, so that each block is either old or new. */
  get isUnfinished(): boolean {
    return this.#file.summary.state !== 'settled';
  }

  /** The blocks written since it was opened. */
  get written(): MirrorWrites {
    return this.#file.written;
  }

  /** Compares only size and time. */
  seemsToHold({ size, modified }: MirrorSource): boolean {
    return this.size === size && this.modified === storableTime(modified) && !this.isUnfinished;
  }

  read(options?: MirrorOptions): AsyncGenerator<Bytes> {
    return readMirror(this.#file, options);
  }

  check(depth: MirrorCheckDepth, options?: MirrorOptions): Promise<string[]> {
    return checkMirror(this.#file, depth, options);
  }

  update(source: MirrorSource, options?: UpdateOptions): Promise<void> {
    return updateMirror(this.#file, source, options);
  }

  recover(options?: MirrorOptions): Promise<number> {
    return recoverMirror(this.#file, options);
  }

  rekey(options?: MirrorOptions): Promise<void> {
    return rekeyMirror(this.#file, options);
  }
}
