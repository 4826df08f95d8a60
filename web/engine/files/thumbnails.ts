import * as v from 'valibot';
import {
  type Attached,
  type CommitParts,
  type FileEntry,
  type FileVersion,
  findAgain,
  inStorageOrder,
  readRange,
  THUMBNAIL,
  versionsOf,
} from '../catalog/index.ts';
import { isUnreadable, StrewError } from '../errors.ts';
import { commitIfAllowed, mayCommitUnasked } from '../repair/index.ts';
import { type Coding, pieceCount } from '../schemes/index.ts';
import {
  type Extent,
  sliceExtents,
  storeBytes,
  type TransferContext,
  wholeOf,
} from '../transfer/index.ts';
import { type Bytes, concatBytes, getOrAdd, KIB } from '../util/index.ts';

export const MOST_THUMBNAIL_BYTES = 256 * KIB;

/** What is known of a picture or film without reading it. */
export interface PhotoFacts {
  /** By the camera's clock, with no time zone: "2024-05-01T12:30:00". */
  taken?: string | undefined;
  /** A film's length. */
  seconds?: number | undefined;
  /** The kinds of browser that could not decode it. Another may. */
  failedIn?: string[] | undefined;
}

export interface Thumbnail extends PhotoFacts {
  /** A JPEG, the right way up. It is empty for a file that could not be decoded. */
  bytes: Bytes;
}

/** Any writer may have stored these, so one that is malformed counts as absent. */
const factsSchema = v.object({
  size: v.number(),
  taken: v.fallback(
    v.optional(
      v.pipe(
        v.string(),
        v.regex(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d$/),
        v.check((it) => !Number.isNaN(Date.parse(it))),
      ),
    ),
    undefined,
  ),
  seconds: v.fallback(v.optional(v.pipe(v.number(), v.minValue(0), v.finite())), undefined),
  failedIn: v.fallback(v.optional(v.array(v.string())), undefined),
});

/** Undefined if none has been made. */
export function thumbnailOf({
  attachments,
}: FileVersion): (PhotoFacts & { size: number }) | undefined {
  const stored = attachments?.[THUMBNAIL];
  return stored && stored.size <= MOST_THUMBNAIL_BYTES && !stored.indirect
    ? v.parse(factsSchema, stored)
    : undefined;
}

type Parts = CommitParts & { context: TransferContext };

/**
 * The thumbnails of these versions, in their order, or undefined where one is lacking or lost. Those
 * that were stored together are fetched together.
 */
export async function readThumbnails(
  parts: Omit<Parts, 'snapshots'>,
  files: readonly FileVersion[],
  signal: AbortSignal | undefined,
): Promise<(Bytes | undefined)[]> {
  const wanted = files.flatMap((file, index) => {
    const stored = file.attachments?.[THUMBNAIL];
    return stored && thumbnailOf(file)?.size ? { ...stored, modified: 0, index } : [];
  });
  // A stripe at a time, so that a lost one does not take the others with it.
  const byStripe = new Map<string | undefined, typeof wanted>();
  for (const it of inStorageOrder(wanted))
    getOrAdd(byStripe, it.extents[0]?.stripe, () => []).push(it);
  const found: (Bytes | undefined)[] = files.map(() => undefined);
  const read = async (group: typeof wanted): Promise<void> => {
    const pieces: Bytes[] = [];
    try {
      for await (const it of readRange(parts, group, undefined, { signal, onProblem() {} }))
        pieces.push(it);
    } catch (error) {
      if (isUnreadable(error)) return;
      throw error;
    }
    const bytes = concatBytes(...pieces);
    let offset = 0;
    for (const { index, size } of group) {
      found[index] = bytes.subarray(offset, offset + size);
      offset += size;
    }
  };
  await Promise.all([...byStripe.values()].map(read));
  return found;
}

/** Small copies of pictures and films. The page makes them, and the vault keeps them with their files. */
export class Thumbnails {
  readonly #parts: Parts;
  readonly #coding: () => Coding;

  /** @internal */
  constructor(parts: Parts, coding: () => Coding) {
    this.#parts = parts;
    this.#coding = coding;
  }

  /** Aborts when the vault is closed, and no more need be made. */
  get closing(): AbortSignal {
    return this.#parts.session.signal;
  }

  /** Nobody asks for them, so none is stored where that would upgrade the vault or leave work for a repair. */
  get canSave(): boolean {
    const { providerSet } = this.#parts.catalog;
    return mayCommitUnasked(this.#parts) && providerSet.ids.every((id) => providerSet.isUsable(id));
  }

  /** In the order of `files`, with undefined where one is lacking or lost. */
  read(files: readonly FileVersion[], signal?: AbortSignal): Promise<(Bytes | undefined)[]> {
    return readThumbnails(this.#parts, files, signal);
  }

  /**
   * Packs them together in their order, and attaches each to its version. Gives false
   * without `canSave`, and if the providers refuse them.
   */
  save(made: readonly (readonly [FileEntry, Thumbnail])[]): Promise<boolean> {
    const parts = this.#parts;
    const { catalog, context } = parts;
    return parts.session.run(undefined, async (signal) => {
      const standing: (readonly [FileEntry, Thumbnail])[] = [];
      for (const [file, thumbnail] of made) {
        if (thumbnail.bytes.length > MOST_THUMBNAIL_BYTES)
          throw new StrewError('invalid', 'A thumbnail has at most 256 KiB.');
        const now = await findAgain<FileEntry>(catalog, file);
        if (now && versionsOf(now).some(({ id }) => id === file.id))
          standing.push([file, thumbnail]);
      }
      if (standing.length === 0) return true;
      if (!this.canSave) return false;
      // It takes no checkpoint: if a collector frees the stripe before its record, they are made again.
      return commitIfAllowed(parts, signal, async () => {
        const coding = this.#coding();
        const bytes = concatBytes(...standing.map(([, it]) => it.bytes));
        const settings = { coding, threshold: pieceCount(coding), signal };
        const stripes = bytes.length > 0 ? await storeBytes(context, bytes, settings) : [];
        const attached: Attached[] = [];
        let offset = 0;
        for (const [{ path, id }, { bytes, ...facts }] of standing) {
          const size = bytes.length;
          const extents: Extent[] = [];
          for await (const it of sliceExtents(wholeOf(stripes), { offset, length: size }))
            extents.push(it);
          offset += size;
          const thumbnail = { ...facts, size, extents };
          attached.push({ path, id, attachments: { [THUMBNAIL]: thumbnail } });
        }
        await catalog.commit({ stripes, attached }, { signal });
      });
    });
  }
}
