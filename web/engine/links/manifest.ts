import * as v from 'valibot';
import { path } from '../catalog/index.ts';
import type { Argon2Parameters } from '../core/index.ts';
import { messageOf, newerFormat, StrewError } from '../errors.ts';
import { MOST_THUMBNAIL_BYTES } from '../files/index.ts';
import {
  type ByteRange,
  checkFields,
  encodePlainPack,
  type FileMeta,
  hex,
  integer,
  linkObjectName,
  type ObjectName,
  parseJson,
  SHARED_META_FIELDS,
  STRIPE_ID_BYTES,
  splitPath,
  time,
} from '../format/index.ts';
import { importSealingKey, seal, stretchingSchema, unseal } from '../membership/index.ts';
import type { Coding } from '../schemes/index.ts';
import { pieceCount, STRIPE_KEY_BYTES, StripeShape } from '../schemes/index.ts';
import type { Stripe } from '../transfer/index.ts';
import {
  at,
  type Bytes,
  concatBytes,
  deflate,
  firstIndex,
  fromHex,
  inflate,
  MIB,
  sum,
  utf8,
} from '../util/index.ts';

/** Only one with thumbnails has the second, so that release 1 opens all others. */
const VERSIONS = { plain: 1, withThumbnails: 2 };
export const MAX_LINK_ENTRIES = 200_000;
export const MAX_MANIFEST_JSON_BYTES = 64 * MIB;
/** A version, and with a password the three numbers of Argon2id. */
const HEADER_BYTES = { open: 1, locked: 7 };

export interface ListedThumbnail {
  size: number;
  /** A film's length. */
  seconds?: number | undefined;
}

/** What a link holds. Its files, and then their thumbnails, lie end to end in its stripes, in the order of both lists. */
export interface Manifest {
  type: 'file' | 'folder';
  name: string;
  created: number;
  /** Below the shared folder, each after the one that holds it. */
  folders: (FileMeta & { path: string })[];
  files: (FileMeta & { path: string; size: number; thumbnail?: ListedThumbnail | undefined })[];
  stripes: { id: string; key: string; length: number; packs: string[] }[];
}

/** The length comes first, so that a huge list is refused before it is gone through. */
const listOf = <Item>(item: v.GenericSchema<unknown, Item>): v.GenericSchema<unknown, Item[]> =>
  v.pipe(
    v.unknown(),
    v.check((list) => Array.isArray(list) && list.length <= MAX_LINK_ENTRIES),
    v.array(item),
  );

const thumbnailSchema = v.object({
  size: integer(1, MOST_THUMBNAIL_BYTES),
  seconds: v.optional(v.pipe(v.number(), v.minValue(0))),
});

const manifestSchema: v.GenericSchema<unknown, Manifest> = v.object({
  type: v.picklist(['file', 'folder']),
  name: v.pipe(path, v.excludes('/')),
  created: time,
  folders: listOf(v.object({ path, ...SHARED_META_FIELDS })),
  files: listOf(
    v.object({
      path,
      size: integer(0),
      thumbnail: v.optional(thumbnailSchema),
      ...SHARED_META_FIELDS,
    }),
  ),
  stripes: listOf(
    v.object({
      id: hex(STRIPE_ID_BYTES),
      key: hex(STRIPE_KEY_BYTES),
      length: integer(1),
      packs: listOf(hex(32)),
    }),
  ),
});

/** In a link's own provider set, a provider's id is its position. */
export function stripeOf(coding: Coding, { packs, ...rest }: Manifest['stripes'][number]): Stripe {
  const placed = packs.map((hash, index) => ({ hash, holders: [String(index)], tried: [] }));
  return { ...coding, ...rest, packs: placed };
}

export async function sealManifest(
  link: string,
  key: Bytes,
  stretching: Argon2Parameters | undefined,
  manifest: Manifest,
  hasThumbnails = false,
): Promise<PlainPack> {
  const header = new Uint8Array(stretching ? HEADER_BYTES.locked : HEADER_BYTES.open);
  header[0] = hasThumbnails ? VERSIONS.withThumbnails : VERSIONS.plain;
  if (stretching) {
    new DataView(header.buffer).setUint32(1, stretching.memoryKiB);
    header.set([stretching.iterations, stretching.parallelism], 5);
  }
  const body = await deflate(utf8(JSON.stringify(manifest)));
  const sealed = await seal(await importSealingKey(key), concatBytes(fromHex(link), header), body);
  return plainPack(link, header, sealed);
}

/** How the password is stretched, from the extra bytes of the manifest's pack; undefined for none. */
export function stretchingIn(link: string, header: Bytes): Argon2Parameters | undefined {
  const [version = 0, , , , , iterations, parallelism] = header;
  if (version > VERSIONS.withThumbnails) throw newerFormat('The link’s list of files', version);
  if (version >= VERSIONS.plain && header.length === HEADER_BYTES.open) return undefined;
  if (version < VERSIONS.plain || header.length !== HEADER_BYTES.locked) {
    throw damagedManifest('its header is not valid');
  }
  const memoryKiB = new DataView(header.buffer, header.byteOffset).getUint32(1);
  const stretching = { salt: link, memoryKiB, iterations, parallelism };
  if (v.is(stretchingSchema, stretching)) return stretching;
  throw damagedManifest('its password settings are out of bounds');
}

/** Undefined when the key is wrong. Anyone can make a link, so nothing in it is taken on trust. */
export async function openManifest(
  link: string,
  key: Bytes,
  { header, sealed }: { header: Bytes; sealed: Bytes },
  coding: Coding,
): Promise<Manifest | undefined> {
  const body = await unseal(
    await importSealingKey(key),
    concatBytes(fromHex(link), header),
    sealed,
  );
  if (!body) return undefined;
  const json = await inflate(body, MAX_MANIFEST_JSON_BYTES).catch(() => {
    throw damagedManifest('it does not unpack within its limit');
  });
  try {
    const manifest = checkFields(manifestSchema, parseJson(json));
    checkTree(manifest);
    checkStripes(manifest, coding);
    return manifest;
  } catch (error) {
    throw damagedManifest(messageOf(error));
  }
}

function checkTree({ type, name, folders, files }: Manifest): void {
  const known = { folders: new Set(['']), files: new Set<string>() };
  const admit = (path: string, paths: Set<string>): void => {
    if (!known.folders.has(splitPath(path).folder)) throw new Error('a folder is missing');
    if (paths.has(path)) throw new Error('a path is there twice');
    paths.add(path);
  };
  for (const { path } of folders) admit(path, known.folders);
  for (const { path } of files) admit(path, known.files);
  const isOneFile = folders.length === 0 && files.length === 1 && known.files.has(name);
  if (type === 'file' && !isOneFile) throw new Error('it is not one file');
}

function checkStripes({ files, stripes }: Manifest, coding: Coding): void {
  const longest = StripeShape.full(coding).length;
  const fit = stripes.every((it) => it.packs.length === pieceCount(coding) && it.length <= longest);
  const areDistinct = new Set(stripes.map(({ id }) => id)).size === stripes.length;
  const addUp =
    sum(files.map(({ size, thumbnail }) => size + (thumbnail?.size ?? 0))) ===
    sum(stripes.map(({ length }) => length));
  if (!fit || !areDistinct || !addUp) throw new Error('its stripes do not fit its files');
}

export function damagedManifest(reason: string): StrewError {
  return new StrewError('damaged', `The link’s list of files is damaged: ${reason}.`);
}

export interface PlainPack {
  hash: string;
  name: ObjectName;
  bytes: Bytes;
}

/** Every link object has a pack's layout, so that a node checks them all in one way. */
export async function plainPack(link: string, extra: Bytes, span: Bytes): Promise<PlainPack> {
  const { hash, bytes } = await encodePlainPack(link, extra, span);
  return { hash, name: linkObjectName(link, hash), bytes };
}

/** A link's files, or its stripes, laid end to end. */
export class Concatenation<Item> {
  readonly length: number;
  readonly #items: readonly Item[];
  readonly #ends: number[];

  constructor(items: readonly Item[], lengthOf: (item: Item) => number) {
    let end = 0;
    this.#items = items;
    this.#ends = items.map((item) => (end += lengthOf(item)));
    this.length = end;
  }

  /** The items that a range touches, each with the range within it. */
  *partsOf({ offset, length }: ByteRange): Generator<ByteRange & { item: Item }> {
    let index = firstIndex(this.#ends, (end) => end > offset);
    for (let from = offset; from < offset + length; index++) {
      const to = Math.min(at(this.#ends, index), offset + length);
      const start = this.#ends[index - 1] ?? 0;
      if (to > from)
        yield { item: at(this.#items, index), offset: from - start, length: to - from };
      from = to;
    }
  }
}
