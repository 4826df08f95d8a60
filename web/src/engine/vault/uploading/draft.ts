import type { ByteRange } from '../../providers/provider.ts';
import type { FileSource } from '../../transfer/source.ts';
import type { Extent } from '../../transfer/stripe.ts';
import { sum } from '../../util/lists.ts';

export interface PlacedPart extends Extent {
  fileOffset: number;
}

/** A file on its way into the vault: which of its bytes are in finished stripes. */
export class Draft {
  readonly file: FileSource;
  /** Where the list of its extents is stored, if that is too long for a record. */
  list: Extent[] | undefined;
  /** Whether the catalog has a version of exactly these parts. */
  isRecorded = false;
  /** The record of a version that this upload committed, and then found condemned. */
  replaces: string | undefined;
  /** Its record, until a reread has shown that it stands. */
  record: string | undefined;
  /** The extents of a version that an interrupted upload recorded. If they come out again, it stays. */
  earlier: Extent[] | undefined;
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

  get extents(): Extent[] {
    const parts: PlacedPart[] = [];
    for (const part of this.#inOrder()) append(parts, part);
    return parts.map(({ stripe, offset, length }) => ({ stripe, offset, length }));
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
      offset = part.fileOffset + part.length;
    }
    return gaps;
  }

  /** It must overlap no other. */
  place(part: PlacedPart): void {
    append(this.#parts, part);
    this.#placedBytes += part.length;
    if (this.earlier && this.isWhole) this.isRecorded = areSameExtents(this.extents, this.earlier);
  }

  /** Gives up whatever lies in these stripes, and the version that refers to them. */
  unplace(stripes: ReadonlySet<string>): void {
    this.#parts = this.#parts.filter(({ stripe }) => !stripes.has(stripe));
    this.#placedBytes = sum(this.#parts.map(({ length }) => length));
    this.list = undefined;
    this.earlier = undefined;
    this.isRecorded = false;
    this.replaces ??= this.record;
    this.record = undefined;
  }

  #inOrder(): PlacedPart[] {
    return this.#parts.sort((a, b) => a.fileOffset - b.fileOffset);
  }
}

export function areSameExtents(some: readonly Extent[], others: readonly Extent[]): boolean {
  const fields = ['stripe', 'offset', 'length'] as const;
  return (
    some.length === others.length &&
    some.every((extent, i) => fields.every((field) => extent[field] === others[i]?.[field]))
  );
}

/** Chunks that follow each other in both file and stripe make one part. */
function append(parts: PlacedPart[], part: PlacedPart): void {
  const last = parts.at(-1);
  const isNext =
    last?.stripe === part.stripe &&
    last.offset + last.length === part.offset &&
    last.fileOffset + last.length === part.fileOffset;
  if (isNext) last.length += part.length;
  else parts.push({ ...part });
}
