import * as v from 'valibot';
import { MAX_FRAME_BYTES } from '../core/index.ts';
import {
  hex,
  integer,
  META_FIELDS,
  PARTIAL_META_FIELDS,
  PROVIDER_ID_BYTES,
  STRIPE_ID_BYTES,
  time,
  whyInvalid,
  whyUnstorable,
} from '../format/index.ts';
import {
  isCutSoundly,
  MAX_LISTED_CHUNKS,
  MAX_PIECES,
  pieceCount,
  SCHEMES,
  STRIPE_KEY_BYTES,
  StripeShape,
  schemeById,
} from '../schemes/index.ts';
import { dataBytesOf, fileBytesIn, isFramedSoundly } from '../transfer/index.ts';
import { sum } from '../util/index.ts';
import { type CatalogRecord, type StoredData, TOMBSTONE_STAGES } from './changes.ts';
import type { Page } from './rows.ts';

// Stripes, versions and folders are loose objects: a field that a later Strew adds is kept.

export const UPLOAD_ID_BYTES = 16;
export const SEGMENT_ID_BYTES = 8;
export const ACTION_ID_BYTES = 4;

const hash = hex(32);
const stripeId = hex(STRIPE_ID_BYTES);
const uploadId = hex(UPLOAD_ID_BYTES);
const depth = integer(1);
const providerIds = v.pipe(v.array(hex(PROVIDER_ID_BYTES)), v.maxLength(MAX_PIECES));
export const path = v.pipe(
  v.string(),
  v.check((text) => whyInvalid(text) === undefined),
);
const entryPath = v.pipe(
  v.string(),
  v.check((text) => whyUnstorable(text) === undefined),
);
const folderPath = v.union([v.literal(''), path]);
const rowId = v.pipe(v.string(), v.regex(/^[0-9a-f]{64}(\.[1-9]\d*)?$/));
const coding = v.object({
  scheme: v.picklist(SCHEMES.map(({ id }) => id)),
  k: integer(1, MAX_PIECES),
  r: integer(0, MAX_PIECES),
  z: integer(0, MAX_PIECES),
});

const stripe = v.pipe(
  v.looseObject({
    id: stripeId,
    ...coding.entries,
    length: integer(1),
    key: v.optional(hex(STRIPE_KEY_BYTES)),
    zoneKey: v.optional(hex(STRIPE_KEY_BYTES)),
    chunks: v.optional(v.pipe(v.array(integer(1)), v.maxLength(MAX_LISTED_CHUNKS))),
    listed: v.optional(integer(1)),
    zstd: v.optional(
      v.object({
        size: integer(1),
        frameSize: integer(1, MAX_FRAME_BYTES),
        frames: v.array(integer(1)),
      }),
    ),
    packs: v.pipe(
      v.array(v.object({ hash, holders: providerIds, tried: providerIds })),
      v.maxLength(MAX_PIECES),
    ),
  }),
  v.check((it) => it.packs.length === pieceCount(it)),
  v.check((it) => Math.max(it.length, dataBytesOf(it)) <= StripeShape.full(it).length),
  v.check(({ zstd, length }) => !zstd || isFramedSoundly(zstd, length)),
  v.check(({ scheme, listed, zstd }) => !(listed || zstd) || !schemeById(scheme).deduplication),
  v.check((it) => fileBytesIn(it) >= 0),
  v.check(({ scheme, key }) => key !== undefined || schemeById(scheme).keyHolder !== 'catalog'),
  v.check(({ scheme, zoneKey }) => !zoneKey === !schemeById(scheme).deduplication),
  v.check((it) => isCutSoundly(it, it.length)),
);

const extent = v.object({ stripe: stripeId, offset: integer(0), length: integer(1) });
const dataFields = {
  size: integer(0),
  extents: v.array(extent),
  indirect: v.optional(v.literal(true)),
};
const addsUp = ({ size, extents, indirect }: StoredData): boolean =>
  indirect || size === sum(extents.map(({ length }) => length));
const attachment = v.pipe(
  v.looseObject(dataFields),
  v.check((it) => addsUp(it)),
);
const versionFields = {
  ...dataFields,
  ...META_FIELDS,
  attachments: v.optional(v.record(v.string(), attachment)),
};
const attached = v.object({
  path: entryPath,
  id: rowId,
  attachments: v.record(v.string(), attachment),
});
const version = v.pipe(
  v.looseObject(versionFields),
  v.check((it) => addsUp(it)),
);
const file = v.pipe(
  v.looseObject({
    path: entryPath,
    ...versionFields,
    stored: v.optional(time),
    placed: v.optional(time),
  }),
  v.check((it) => addsUp(it)),
);

const note = v.object({
  upload: uploadId,
  folder: folderPath,
  names: v.array(path),
  coding,
  totalFiles: integer(0),
  totalBytes: integer(0),
  doneBytes: integer(0),
  stripes: v.array(stripeId),
  parts: v.array(v.object({ path, size: integer(1), fileOffset: integer(0), ...extent.entries })),
});

const move = v.object({
  from: stripeId,
  to: stripeId,
  ranges: v.array(v.strictTuple([integer(0), integer(1), integer(0)])),
});
const fate = v.picklist(TOMBSTONE_STAGES);
export const valueKey = v.pipe(v.string(), v.nonEmpty(), v.maxLength(1024), v.excludes('\0'));
const pageLink = v.strictTuple([v.string(), integer(0), integer(1)]);
const pageLinks = v.array(pageLink);
const run = v.array(
  v.object({ hash, id: hex(SEGMENT_ID_BYTES), bytes: integer(1), top: pageLink }),
);
const rootFields = {
  proposal: hash,
  covers: integer(0),
  rows: integer(0),
  choice: v.optional(v.object({ hash, depth, coding })),
};
const touched = v.optional(v.object({ files: integer(0), path: v.string() }));
const action = v.optional(
  v.object({ id: hex(ACTION_ID_BYTES), kind: v.optional(v.pipe(v.string(), v.maxLength(32))) }),
);

export const recordSchema: v.GenericSchema<unknown, CatalogRecord> = v.object({
  parents: v.array(hash),
  depth,
  time,
  action,
  stripes: v.array(stripe),
  files: v.array(file),
  folders: v.array(
    v.looseObject({ path: entryPath, ...PARTIAL_META_FIELDS, origin: v.optional(folderPath) }),
  ),
  removals: v.array(
    v.object({ path: entryPath, type: v.picklist(['file', 'folder']), records: v.array(rowId) }),
  ),
  releases: v.array(v.object({ upload: uploadId, records: v.array(hash) })),
  moves: v.array(move),
  verdicts: v.array(v.object({ stripe: stripeId, fate })),
  values: v.array(
    v.object({ key: valueKey, value: v.optional(v.unknown()), records: v.array(hash) }),
  ),
  coding: v.optional(coding),
  pending: v.optional(note),
  attached: v.optional(v.array(attached)),
  proposal: v.optional(v.literal(true)),
  snapshot: v.optional(
    v.union([
      v.object({
        ...rootFields,
        levels: v.array(v.object({ live: run, past: run, rows: integer(0) })),
        needed: integer(1, MAX_PIECES),
        witness: v.optional(stripeId),
        deepest: integer(0),
        obsolete: v.array(hash),
        discardsAfter: v.optional(hash),
      }),
      v.object({ ...rootFields, stripes: v.array(stripeId), pages: pageLinks }),
    ]),
  ),
});

const row = v.variant('type', [
  v.object({
    type: v.literal('file'),
    hash,
    depth,
    path: entryPath,
    nth: v.optional(integer(1)),
    stored: time,
    placed: v.optional(time),
    version,
  }),
  v.looseObject({
    type: v.literal('folder'),
    hash,
    depth,
    path: entryPath,
    ...META_FIELDS,
    origin: v.optional(folderPath),
  }),
  v.object({ type: v.literal('attached'), hash, depth, ...attached.entries }),
  v.object({ type: v.literal('pending'), hash, depth, time, note }),
  v.object({
    type: v.literal('stripe'),
    id: stripeId,
    hash: v.optional(hash),
    stripe: v.optional(stripe),
    moves: v.array(move),
    fate: v.optional(fate),
  }),
  v.object({ type: v.literal('value'), hash, depth, key: valueKey, value: v.unknown() }),
  v.object({
    type: v.literal('tally'),
    folder: v.union([v.literal(''), entryPath]),
    files: integer(0),
    bytes: integer(0),
    stripes: v.array(stripeId),
    earlier: v.optional(v.array(stripeId)),
    indirect: v.optional(v.literal(true)),
    outdated: v.optional(v.literal(true)),
  }),
  v.object({
    type: v.literal('change'),
    hash,
    depth,
    time,
    parents: v.array(hash),
    action,
    added: touched,
    removed: touched,
    replaced: v.optional(integer(1)),
  }),
  v.object({ type: v.literal('cancel'), key: v.pipe(v.string(), v.regex(/^[epv]/)), hash }),
  v.object({ type: v.literal('covered'), hash }),
]);

export const pageSchema: v.GenericSchema<unknown, Page> = v.object({
  rows: v.array(row),
  pages: pageLinks,
});
