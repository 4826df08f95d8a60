import { type FileVersion, isSameExtent } from '../catalog/index.ts';
import { type ByteRange, storableMetaOf } from '../format/index.ts';
import type { Extent, FileSource } from '../transfer/index.ts';
import { absorbRepeat, type FilePart, fileBytesOf } from '../transfer/index.ts';
import { sum } from '../util/index.ts';

export interface PlacedPart extends Extent, Omit<FilePart, 'file'> {}

/** A version of the file that an interrupted upload recorded. */
export interface EarlierVersion {
  parts: PlacedPart[];
  list: Extent[] | undefined;
}

/** A file on its way into the vault: which of its bytes are in finished stripes. */
export class Draft {
  readonly file: FileSource;
  /** Where the list of its extents is stored, if that is too long for a record. */
  list: Extent[] | undefined;
  /** Whether the catalog has a version of exactly these parts. */
  isRecorded = false;
  /** The ids of versions that this upload committed, and then found to rely on a lost stripe. */
  readonly replaces: string[] = [];
  /** Its version's id, until a reread has shown that it stands. */
  record: string | undefined;
  #earlier: EarlierVersion | undefined;
  #parts: PlacedPart[] = [];
  #placedBytes = 0;

  constructor(file: FileSource) {
    this.file = file;
  }

  get placedBytes(): number {
    return this.#placedBytes;
  }

  get isWhole(): boolean {
    return this.#placedBytes === this.file.size;
  }

  /** The extents of a whole draft, one at a time, since a part that repeats is an extent each time. */
  *extents(): Generator<Extent> {
    let open: Extent | undefined;
    for (const { stripe, offset, length, times = 1 } of this.#inOrder()) {
      for (let i = 0; i < times; i++) {
        if (open?.stripe === stripe && open.offset + open.length === offset) {
          open.length += length;
          continue;
        }
        if (open) yield open;
        open = { stripe, offset, length };
      }
    }
    if (open) yield open;
  }

  /** Of a whole draft, once any long list is stored. */
  get version(): FileVersion {
    const where = this.list
      ? { extents: this.list, indirect: true as const }
      : { extents: [...this.extents()] };
    return { size: this.file.size, ...storableMetaOf(this.file), ...where };
  }

  get stripes(): string[] {
    return [...this.#parts, ...(this.list ?? [])].map(({ stripe }) => stripe);
  }

  /** The ranges that are still to be sent. */
  get gaps(): ByteRange[] {
    const gaps: ByteRange[] = [];
    let offset = 0;
    for (const part of [...this.#inOrder(), { fileOffset: this.file.size, length: 0 }]) {
      if (part.fileOffset > offset) gaps.push({ offset, length: part.fileOffset - offset });
      offset = part.fileOffset + fileBytesOf(part);
    }
    return gaps;
  }

  /** Call it before any part is placed. If the same extents come out again, that version stays. */
  adopt(version: EarlierVersion): void {
    this.#earlier = version;
    this.#compareWithEarlier();
  }

  /** The part must overlap no other. */
  place(part: PlacedPart): void {
    append(this.#parts, part);
    this.#placedBytes += fileBytesOf(part);
    this.#compareWithEarlier();
  }

  /** Gives up whatever lies in these stripes, and the version that refers to them. */
  unplace(stripes: ReadonlySet<string>): void {
    this.#parts = this.#parts.filter(({ stripe }) => !stripes.has(stripe));
    this.#placedBytes = sum(this.#parts.map(fileBytesOf));
    this.list = undefined;
    this.#earlier = undefined;
    this.isRecorded = false;
    if (this.record) this.replaces.push(this.record);
    this.record = undefined;
  }

  #compareWithEarlier(): void {
    if (!this.#earlier || !this.isWhole) return;
    const extents = this.extents();
    // Both add up to the file's size, so neither has any left over.
    this.isRecorded = this.#earlier.parts.every((it) => isSameExtent(it, extents.next().value));
    // The reread must find no tombstone on the list's stripes either.
    if (this.isRecorded) this.list = this.#earlier.list;
  }

  #inOrder(): PlacedPart[] {
    return this.#parts.sort((a, b) => a.fileOffset - b.fileOffset);
  }
}

/** Chunks that follow each other in both file and stripe make one part, and so do repeats of one. */
function append(parts: PlacedPart[], part: PlacedPart): void {
  const last = parts.at(-1);
  if (last?.stripe === part.stripe && absorbRepeat(last, part)) return;
  const isNext =
    last?.stripe === part.stripe &&
    !(last.times || part.times) &&
    last.offset + last.length === part.offset &&
    last.fileOffset + last.length === part.fileOffset;
  if (isNext) last.length += part.length;
  else parts.push({ ...part });
}
