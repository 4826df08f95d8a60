import { addExtent, type FileRow, newestFirst, type ReferenceListener } from '../catalog/index.ts';
import { type ByteRange, isTrashed } from '../format/index.ts';
import { pieceCount } from '../schemes/index.ts';
import { dataBytesOf, type Extent, type Stripe } from '../transfer/index.ts';
import { addRange, sum } from '../util/index.ts';

/** What the vault's packs are held for. Data that several share counts for the first of them. */
export const SPACE_PARTS = [
  { id: 'files', title: 'Files' },
  { id: 'versions', title: 'Earlier versions' },
  { id: 'trash', title: 'Trash' },
  { id: 'thumbnails', title: 'Thumbnails' },
  { id: 'history', title: 'History' },
  { id: 'links', title: 'Shared links' },
  { id: 'freeable', title: 'Can be freed' },
  { id: 'other', title: 'Other' },
] as const;

export type SpacePart = (typeof SPACE_PARTS)[number]['id'];

/** Bytes at the providers. They add up to all that is held. */
export type Space = Record<SpacePart, number>;

const OWNERS = ['files', 'versions', 'trash', 'thumbnails'] as const;
type Owner = (typeof OWNERS)[number];
type RangesByStripe = Map<string, ByteRange[]>;

/** What so many bytes of a stripe's data take at the providers, without the packs' heads. */
export function shareBytesOf(stripe: Stripe, dataBytes: number): number {
  return (((dataBytes * pieceCount(stripe)) / stripe.k) * stripe.length) / dataBytesOf(stripe);
}

/** Sorts the data that versions refer to by who keeps it. */
export class Owners implements ReferenceListener {
  readonly #ranges: Record<Owner, RangesByStripe> = {
    files: new Map(),
    versions: new Map(),
    trash: new Map(),
    thumbnails: new Map(),
  };
  /** Of one path. Which is the current one is known only after the last. */
  #versions: { row: FileRow; ranges: RangesByStripe }[] = [];

  onVersion(row: FileRow): void {
    if (this.#versions[0]?.row.path !== row.path) this.#endPath();
    this.#versions.push({ row, ranges: new Map() });
  }

  onExtent(extent: Extent, isThumbnail: boolean): void {
    const ranges = isThumbnail ? this.#ranges.thumbnails : this.#versions.at(-1)?.ranges;
    if (ranges) addExtent(ranges, extent);
  }

  /** The bytes of a stripe's data that each keeps, once all versions have been heard of. */
  *of(stripe: string): Generator<[Owner, number]> {
    this.#endPath();
    const union: ByteRange[] = [];
    let counted = 0;
    for (const owner of OWNERS) {
      for (const range of this.#ranges[owner].get(stripe) ?? []) addRange(union, range);
      const total = sum(union.map(({ length }) => length));
      yield [owner, total - counted];
      counted = total;
    }
  }

  #endPath(): void {
    this.#versions.sort((a, b) => newestFirst(a.row, b.row));
    for (const [age, { row, ranges }] of this.#versions.entries()) {
      const owner = isTrashed(row.path) ? 'trash' : age === 0 ? 'files' : 'versions';
      for (const [stripe, list] of ranges)
        for (const range of list) addExtent(this.#ranges[owner], { stripe, ...range });
    }
    this.#versions = [];
  }
}
