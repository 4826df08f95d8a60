import { StrewError } from '../errors.ts';
import { blocksOf, KEY_BYTES } from '../schemes/index.ts';
import type { FileSource } from '../transfer/index.ts';
import { at, type Bytes, concatBytes, equalBytes, MIB } from '../util/index.ts';
import { type BlockChange, commit, type SegmentChange } from './commit.ts';
import { BLOCK_BYTES, ignoringDamage, MARK_BYTES, storableTime } from './format.ts';
import { beginUpdate, trim } from './maintenance.ts';
import { KeyDigest, type MirrorFile, OtherKeyError } from './mirror-file.ts';
import { checkMirror, type MirrorOptions } from './read.ts';

/** Changes wait in memory up to this much, so that many segments share each sync. */
const BATCH_BYTES = 8 * MIB;

export type MirrorSource = Pick<FileSource, 'size' | 'modified' | 'read'>;

export interface UpdateOptions extends MirrorOptions {
  /** Also reads the stored blocks, and writes again whatever is damaged. */
  repair?: boolean | undefined;
}

/** Makes the mirror equal to the source, in place, by writing only the blocks that differ. */
export async function updateMirror(
  file: MirrorFile,
  source: MirrorSource,
  options: UpdateOptions = {},
): Promise<void> {
  const isNew = (await file.store.length()) === 0;
  if (!isNew && !options.repair) {
    // Before the first write, so that a missing key does not leave half an update.
    const [fault] = await checkMirror(file, 'metadata', { signal: options.signal });
    if (fault) throw new StrewError('damaged', fault);
  }
  await new Update(file, source, options).run();
}

class Update {
  readonly #file: MirrorFile;
  readonly #source: MirrorSource;
  readonly #options: UpdateOptions;
  readonly #oldSize: number;
  readonly #digest = new KeyDigest();
  readonly #buffer: Bytes;
  #batch: SegmentChange[] = [];
  #batchBytes = 0;
  /** The block in which the shorter of the two sizes ends. It changes last, with the size. */
  #edge: SegmentChange | undefined;
  #hasBegun = false;

  constructor(file: MirrorFile, source: MirrorSource, options: UpdateOptions) {
    this.#file = file;
    this.#source = source;
    this.#options = options;
    this.#oldSize = file.summary.size;
    const largest = Math.max(this.#oldSize, source.size);
    this.#buffer = new Uint8Array(file.geometry.blocksIn(0, largest) * BLOCK_BYTES);
  }

  async run(): Promise<void> {
    if (this.#file.summary.state !== 'settled') await this.#begin();
    for (let index = 0; index < this.#file.geometry.segmentCount(this.#source.size); index++) {
      this.#options.signal?.throwIfAborted();
      await this.#updateSegment(index);
      if (this.#batchBytes >= BATCH_BYTES) await this.#commitBatch();
    }
    await this.#commitBatch();
    await this.#commitEdge();
    await this.#settle();
    await trim(this.#file);
  }

  async #updateSegment(index: number): Promise<void> {
    const { geometry, keyring } = this.#file;
    const { keys, isStale } = await this.#storedKeys(index);
    const plain = await this.#readSource(index);
    const blocks = blocksOf(plain, BLOCK_BYTES);
    // In one buffer: many small ones that wait in a batch are slow to be collected.
    const joined = concatBytes(...(await Promise.all(blocks.map(keyring.blocks.keyOf))));
    const newKeys = blocksOf(joined, KEY_BYTES);
    await this.#digest.add(newKeys);

    const kept = Math.min(blocks.length, geometry.blocksIn(index, this.#oldSize));
    const edge = geometry.edgeBetween(this.#oldSize, this.#source.size);
    const changes: BlockChange[] = [];
    for (const [slot, key] of newKeys.entries()) {
      if (slot < kept && equalBytes(key, at(keys, slot))) continue;
      const block = at(blocks, slot);
      await keyring.blocks.encrypt(key, block, block);
      if (slot >= kept) {
        keys[slot] = key;
      } else if (edge?.segment === index && edge.slot === slot) {
        this.#edge = { index, keys, blocks: [{ slot, key, stored: block.slice() }] };
      } else {
        changes.push({ slot, key, stored: block.slice() });
      }
    }
    if (kept < blocks.length) {
      // Nothing reads past the size in force, so these blocks need no multiphase commit.
      await this.#begin();
      await this.#file.writeBlocks(index, kept, plain.subarray(kept * BLOCK_BYTES));
    }
    if (isStale || changes.length > 0 || kept < blocks.length) {
      this.#batch.push({ index, keys, blocks: changes });
      // The keys count too: as objects, they take a few blocks' worth of memory.
      this.#batchBytes += (8 + changes.length) * BLOCK_BYTES;
    }
  }

  /** A block that is lost has no key, and so differs from whatever the source has. */
  async #storedKeys(index: number): Promise<{ keys: Bytes[]; isStale: boolean }> {
    const file = this.#file;
    const { repair } = this.#options;
    const count = file.geometry.blocksIn(index, this.#oldSize);
    const reading = count > 0 ? file.readSegment(index) : undefined;
    const segment = await (repair ? reading?.catch(ignoringLoss) : reading);
    if (!segment) return { keys: file.geometry.emptyTable().keys, isStale: count > 0 };
    const keys = await file.keysInForce(segment);
    if (repair) {
      const sound = await file.readBlocks(segment, this.#buffer.subarray(0, count * BLOCK_BYTES));
      keys.splice(0, count, ...sound);
    }
    return { keys, isStale: segment.oldKeys.size > 0 };
  }

  /** Zeros fill the last block. */
  async #readSource(index: number): Promise<Bytes> {
    const { geometry } = this.#file;
    const { size } = this.#source;
    const plain = this.#buffer.subarray(0, geometry.blocksIn(index, size) * BLOCK_BYTES);
    const offset = geometry.plainOffset(index);
    const length = Math.min(plain.length, size - offset);
    await this.#source.read(offset, plain.subarray(0, length));
    this.#options.onProgress?.(length);
    return plain.fill(0, length);
  }

  async #begin(): Promise<void> {
    if (!this.#hasBegun) await beginUpdate(this.#file);
    this.#hasBegun = true;
  }

  async #commitBatch(): Promise<void> {
    if (this.#batch.length === 0) return;
    await this.#begin();
    await commit(this.#file, this.#batch, this.#options.signal);
    this.#batch = [];
    this.#batchBytes = 0;
  }

  async #commitEdge(): Promise<void> {
    if (!this.#edge) return;
    await this.#begin();
    // The commit's first sync also covers all that the next size relies on.
    const mark = at(this.#edge.blocks, 0).key.slice(0, MARK_BYTES);
    await this.#file.writeSummary({ state: 'resizing', nextSize: this.#source.size, mark });
    await commit(this.#file, [this.#edge], this.#options.signal);
  }

  async #settle(): Promise<void> {
    const { summary, store } = this.#file;
    const { size } = this.#source;
    const modified = storableTime(this.#source.modified);
    const { mark } = this.#digest;
    const isSame = size === summary.size && modified === summary.modified;
    if (isSame && summary.state === 'settled' && equalBytes(mark, summary.mark)) return;
    await store.sync();
    await this.#file.writeSummary({ state: 'settled', size, modified, mark });
    await store.sync();
  }
}

function ignoringLoss(error: unknown): undefined {
  return error instanceof OtherKeyError ? undefined : ignoringDamage(error);
}
