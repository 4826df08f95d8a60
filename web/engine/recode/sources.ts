import {
  type Catalog,
  type FileRow,
  isIn,
  References,
  type Slice,
  statementOf,
} from '../catalog/index.ts';
import { binsOf } from '../files/index.ts';
import { type ByteRange, isTrashed, isWithin, joinPath } from '../format/index.ts';
import type { Coding } from '../schemes/index.ts';
import type { Extent, Stripe } from '../transfer/index.ts';
import { addRange, at, firstIndex, getOrAdd, sum } from '../util/index.ts';
import { nameOfCoding, type Target } from './target.ts';

/** What is to be copied of one stripe. */
export interface Source {
  stripe: Stripe;
  to: Coding;
  /** Ascending and apart. They are cut wherever a file's extent starts or ends. */
  segments: ByteRange[];
  bytes: number;
  /** It has only thumbnails, so nothing is lost if it cannot be read. */
  isDispensable: boolean;
}

export interface Sources {
  sources: Source[];
  /** Of those, what files outside the path use too. */
  sharedBytes: number;
  /** What stays as it is, since those files would be weakened. */
  keptBytes: number;
  /** Versions and stripes of which the catalog does not say where their data is. */
  unknown: number;
}

/** Who reads one stripe. */
interface Use {
  cuts: Set<number>;
  inside: ByteRange[];
  /** By what history has inside the path. A file that was moved out of it is still there. */
  past: ByteRange[];
  outside: ByteRange[];
}

/**
 * The data of a slice that is not in its target's coding. It goes by stripes and not by files, so
 * what versions, copies and attachments share is copied once.
 */
export async function findSources(
  catalog: Catalog,
  slice: Slice,
  { path, target, signal }: { path: string; target: Target; signal: AbortSignal },
): Promise<Sources> {
  const isInside = await scopeOf(catalog, path);
  const { uses, found } = await catalog.read(async (view) => {
    const uses = new Map<string, Use>();
    const onRead = ({ stripe, offset, length }: Extent, row: FileRow, isPast: boolean): void => {
      const isOwn = isInside(row.path);
      if (isPast && !isOwn) return;
      const use = getOrAdd(uses, stripe, () => ({
        cuts: new Set<number>(),
        inside: [],
        past: [],
        outside: [],
      }));
      use.cuts.add(offset).add(offset + length);
      addRange(isPast ? use.past : use[isOwn ? 'inside' : 'outside'], { offset, length });
    };
    const isAsked = (id: string): boolean => isIn(slice, id);
    return {
      uses,
      found: await References.find(view, { isAsked, skipsRanges: true, onRead, signal }),
    };
  });
  const unknown = found.unreadable.filter(({ row }) => isInside(row.path)).length;
  const result: Sources = { sources: [], sharedBytes: 0, keptBytes: 0, unknown };
  for (const id of [...uses.keys()].sort()) {
    const use = uses.get(id) as Use;
    if (use.inside.length + use.past.length === 0) continue;
    const row = await catalog.read((view) => view.stripeRow(id));
    const stripe = statementOf(row);
    // One of a disputed stripe's statements is false, and a copy of that would outlast the truth.
    if (row.isDisputed) result.unknown += 1;
    if (!stripe || row.isDisputed) continue;
    const to = target.of(stripe);
    if (nameOfCoding(to) === nameOfCoding(stripe)) continue;
    const weakens = to.r < stripe.r || to.z < stripe.z;
    const segments = segmentsOf(use.cuts).filter((segment) => {
      const isOwn = covers(use.inside, segment);
      if (!covers(use.outside, segment)) return isOwn || covers(use.past, segment);
      if (isOwn) result[weakens ? 'keptBytes' : 'sharedBytes'] += segment.length;
      return isOwn && !weakens;
    });
    const bytes = sum(segments.map(({ length }) => length));
    const isDispensable = found.dispensable.has(id);
    if (bytes > 0) result.sources.push({ stripe, to, segments, bytes, isDispensable });
  }
  return result;
}

/** What is in the trash belongs to the folder that it came from. */
async function scopeOf(catalog: Catalog, top: string): Promise<(path: string) => boolean> {
  if (top === '') return () => true;
  const origins = new Map((await binsOf(catalog)).map((bin) => [bin.path, bin.origin ?? '']));
  return (path) => {
    if (!isTrashed(path)) return isWithin(path, top);
    const bin = path.split('/', 2).join('/');
    const origin = origins.get(bin);
    return origin !== undefined && isWithin(joinPath(origin, path.slice(bin.length + 1)), top);
  };
}

function segmentsOf(cuts: ReadonlySet<number>): ByteRange[] {
  const sorted = [...cuts].sort((a, b) => a - b);
  return sorted.slice(1).map((end, i) => ({ offset: at(sorted, i), length: end - at(sorted, i) }));
}

/** A segment lies wholly in a range, or in none. */
function covers(ranges: readonly ByteRange[], { offset }: ByteRange): boolean {
  const range = ranges[firstIndex(ranges, (it) => it.offset > offset) - 1];
  return range !== undefined && offset < range.offset + range.length;
}
