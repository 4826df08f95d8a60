import { StrewError } from '../errors.ts';
import { blocksOf, MetadataBlocks } from '../schemes/index.ts';
import {
  at,
  type Bytes,
  concatBytes,
  equalBytes,
  getOrAdd,
  randomBytes,
  sha256,
} from '../util/index.ts';
import {
  BLOCK_BYTES,
  DEFAULT_RESERVED_SLOTS,
  damaged,
  decodeHeader,
  decodeSummary,
  decodeTable,
  encodeBody,
  encodeHeader,
  Geometry,
  HEADER_BYTES,
  type Header,
  ignoringDamage,
  isReservedSlots,
  KEY_ID_BYTES,
  type KeyTable,
  MARK_BYTES,
  MAX_RESERVED_SLOTS,
  MIRROR_ID_BYTES,
  NO_KEY,
  type Summary,
} from './format.ts';
import type { Keyring, OuterKey } from './keys.ts';

const NO_MARK: Bytes = new Uint8Array(MARK_BYTES);

/** A file on storage that writes an aligned 4 KiB block wholly or not at all. */
export interface BlockStore {
  length(): Promise<number>;
  /** Gives the number of bytes read, which falls short only at the end of the file. */
  read(offset: number, target: Bytes): Promise<number>;
  write(offset: number, bytes: Bytes): Promise<void>;
  truncate(length: number): Promise<void>;
  /** Until this resolves, a crash may lose any of the earlier writes. */
  sync(): Promise<void>;
}

export interface MirrorSegment extends KeyTable {
  index: number;
  /** The key that its metadata block is sealed under. */
  outer: OuterKey;
}

/** The mirror may be sound, but it takes other keys than those at hand. */
export class OtherKeyError extends StrewError {
  constructor(message: string) {
    super('invalid', message);
  }
}

/** Reads and writes a mirror's blocks. The order of the writes is its callers' concern. */
export class MirrorFile {
  readonly store: BlockStore;
  readonly keyring: Keyring;
  readonly geometry: Geometry;
  /** How many blocks were written. */
  readonly written = { data: 0, metadata: 0 };
  readonly #id: Bytes;
  readonly #metadata = new Map<OuterKey, Promise<MetadataBlocks>>();
  /** The summary and the first table share the first block, so writing either takes both. */
  #summary: Summary;
  #firstTable: KeyTable;

  private constructor(store: BlockStore, keyring: Keyring, header: Omit<Header, 'outerId'>) {
    this.store = store;
    this.keyring = keyring;
    this.geometry = new Geometry(header.reservedSlots);
    this.#id = header.id;
    this.#firstTable = this.geometry.emptyTable();
    const { innerId } = keyring;
    this.#summary = {
      state: 'updating',
      size: 0,
      nextSize: 0,
      modified: 0,
      innerId,
      mark: NO_MARK,
    };
  }

  /** A mirror of nothing yet, for an empty store. Its first update writes it. */
  static create(
    store: BlockStore,
    keyring: Keyring,
    reservedSlots = DEFAULT_RESERVED_SLOTS,
  ): MirrorFile {
    if (!isReservedSlots(reservedSlots)) {
      throw new StrewError('invalid', `A mirror reserves from 1 to ${MAX_RESERVED_SLOTS} slots.`);
    }
    return new MirrorFile(store, keyring, { reservedSlots, id: randomBytes(MIRROR_ID_BYTES) });
  }

  /** It writes nothing, so a mirror that a crash left can be read from read-only storage. */
  static async open(store: BlockStore, keyring: Keyring): Promise<MirrorFile> {
    const block = await readBlock(store, 0);
    const header = decodeHeader(block);
    if (!header) throw new StrewError('invalid', 'It is not a mirror.');
    const file = new MirrorFile(store, keyring, header);
    const { body } = await file.#unseal(0, block);
    file.#summary = decodeSummary(body);
    file.#firstTable = decodeTable(body, file.geometry);
    if (!equalBytes(file.#summary.innerId, keyring.innerId)) {
      throw new OtherKeyError('The mirror was made under another inner key.');
    }
    if (file.#summary.state === 'resizing') await file.#decideSize();
    return file;
  }

  /** Never 'resizing' once opened: the size is then the one in force. */
  get summary(): Readonly<Summary> {
    return this.#summary;
  }

  async readSegment(index: number): Promise<MirrorSegment> {
    const block = await readBlock(this.store, this.geometry.metadataOffset(index));
    const { body, outer } = await this.#unseal(index, block);
    return { ...decodeTable(body, this.geometry), index, outer };
  }

  /** Decrypts a segment's first blocks into `plain`. Gives the key of each, or NO_KEY if it is bad. */
  async readBlocks(segment: MirrorSegment, plain: Bytes): Promise<Bytes[]> {
    const length = await this.store.read(this.geometry.dataOffset(segment.index, 0), plain);
    return Promise.all(
      blocksOf(plain, BLOCK_BYTES).map((block, slot) =>
        (slot + 1) * BLOCK_BYTES > length ? NO_KEY : this.#openBlock(segment, slot, block),
      ),
    );
  }

  /** The segment's keys. For each block of an interrupted commit, it tries which of two keys fits. */
  async keysInForce(segment: MirrorSegment): Promise<Bytes[]> {
    const keys = [...segment.keys];
    for (const slot of segment.oldKeys.keys()) {
      const block = await readBlock(this.store, this.geometry.dataOffset(segment.index, slot));
      keys[slot] = await this.#openBlock(segment, slot, block);
    }
    return keys;
  }

  async writeBlocks(segment: number, slot: number, stored: Bytes): Promise<void> {
    await this.store.write(this.geometry.dataOffset(segment, slot), stored);
    this.written.data += stored.length / BLOCK_BYTES;
  }

  async writeTable(index: number, { keys, oldKeys }: KeyTable): Promise<void> {
    if (index === 0) this.#firstTable = { keys: [...keys], oldKeys };
    const [outer] = this.keyring.outer;
    const header = this.#headerUnder(outer);
    const body = encodeBody({ keys, oldKeys }, index === 0 ? this.#summary : undefined);
    const sealed = await (await this.#metadataUnder(outer)).seal(header, index, body);
    await this.store.write(this.geometry.metadataOffset(index), concatBytes(header, sealed));
    this.written.metadata += 1;
  }

  writeSummary(changes: Partial<Summary>): Promise<void> {
    this.#summary = { ...this.#summary, nextSize: 0, mark: NO_MARK, ...changes };
    return this.writeTable(0, this.#firstTable);
  }

  /** Decrypts the block in place. Gives the key that fits it, or NO_KEY. */
  async #openBlock({ keys, oldKeys }: KeyTable, slot: number, block: Bytes): Promise<Bytes> {
    const { blocks } = this.keyring;
    const [key, oldKey] = [at(keys, slot), oldKeys.get(slot)];
    const stored = oldKey ? block.slice() : block;
    if (await blocks.open(key, stored, block)) return key;
    return oldKey && (await blocks.open(oldKey, stored, block)) ? oldKey : NO_KEY;
  }

  /** The size changes with the block at the edge, so that this block too is wholly old or new. */
  async #decideSize(): Promise<void> {
    const { size, nextSize, mark } = this.#summary;
    const edge = this.geometry.edgeBetween(size, nextSize);
    const segment = edge && (await this.readSegment(edge.segment).catch(ignoringDamage));
    const key = segment && at(await this.keysInForce(segment), edge.slot);
    const isNew = key && equalBytes(key.subarray(0, MARK_BYTES), mark);
    const decided = { size: isNew ? nextSize : size, nextSize: 0, mark: NO_MARK };
    this.#summary = { ...this.#summary, ...decided, state: 'updating' };
  }

  async #unseal(index: number, block: Bytes): Promise<{ body: Bytes; outer: OuterKey }> {
    const header = block.subarray(0, HEADER_BYTES);
    const sealed = block.subarray(HEADER_BYTES);
    let isKeyAtHand = false;
    for (const outer of this.keyring.outer) {
      const expected = this.#headerUnder(outer);
      const body = await (await this.#metadataUnder(outer)).open(expected, index, sealed);
      const isNamed = equalBytes(expected, header);
      if (body && isNamed) return { body, outer };
      // A body that opens shows that it is the key's id which is damaged.
      isKeyAtHand ||= isNamed || body !== undefined;
    }
    if (!isKeyAtHand && this.#isOwnHeader(header)) {
      throw new OtherKeyError(
        index === 0
          ? 'The mirror is under another outer key.'
          : 'Part of the mirror is under another outer key, as when a change of key was cut short.',
      );
    }
    throw damaged(`metadata block ${index} fails its check`);
  }

  /** Whether the header is this mirror's, whatever outer key it names. */
  #isOwnHeader(header: Bytes): boolean {
    const id = header.subarray(-MIRROR_ID_BYTES - KEY_ID_BYTES, -MIRROR_ID_BYTES);
    return equalBytes(this.#headerUnder({ id }), header);
  }

  #headerUnder({ id: outerId }: Pick<OuterKey, 'id'>): Bytes {
    return encodeHeader({ reservedSlots: this.geometry.reservedSlots, outerId, id: this.#id });
  }

  #metadataUnder(outer: OuterKey): Promise<MetadataBlocks> {
    return getOrAdd(this.#metadata, outer, () => MetadataBlocks.under(outer.key, this.#id));
  }
}

/** Ties the segments together, so that one which has gone back to an earlier state shows. */
export class KeyDigest {
  #digest: Bytes = new Uint8Array(32);

  get mark(): Bytes {
    return this.#digest.slice(0, MARK_BYTES);
  }

  /** The keys of the next segment's data blocks. */
  async add(keys: readonly Bytes[]): Promise<void> {
    this.#digest = await sha256(concatBytes(this.#digest, ...keys));
  }
}

async function readBlock(store: BlockStore, offset: number): Promise<Bytes> {
  const block = new Uint8Array(BLOCK_BYTES);
  return block.subarray(0, await store.read(offset, block));
}
