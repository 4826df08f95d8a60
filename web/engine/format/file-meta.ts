import * as v from 'valibot';
import { clampTime, time } from './fields.ts';

// A file's or a folder's attributes. Sources, records, rows, entries and links' manifests all hold
// them flat, beside their own fields, and pass them on with `metaOf`. A new attribute is an optional
// field of `FileMeta` and of `META_FIELDS`; only its reader and its writer need to know more of it.

export interface FileMeta {
  /** Milliseconds since 1970. */
  modified: number;
}

/** For a folder, which keeps the attributes that are left out. */
export type PartialMeta = { [Name in keyof FileMeta]?: FileMeta[Name] | undefined };

/** In the order that they are stored in. A link shows all of them to its readers. */
export const META_FIELDS = { modified: time } satisfies Record<keyof FileMeta, v.GenericSchema>;
export const PARTIAL_META_FIELDS = v.partial(v.object(META_FIELDS)).entries;

const NAMES = Object.keys(META_FIELDS) as (keyof FileMeta)[];

/** The attributes that `holder` has, without its other fields. */
export function metaOf(holder: FileMeta): FileMeta;
export function metaOf(holder: PartialMeta): PartialMeta;
export function metaOf(holder: PartialMeta): PartialMeta {
  const meta: Record<string, unknown> = {};
  for (const name of NAMES) if (holder[name] !== undefined) meta[name] = holder[name];
  return meta;
}

/** As `metaOf`, with each attribute brought into the range that a record can hold. */
export function storableMetaOf(holder: FileMeta): FileMeta;
export function storableMetaOf(holder: PartialMeta): PartialMeta;
export function storableMetaOf(holder: PartialMeta): PartialMeta {
  const meta = metaOf(holder);
  if (meta.modified !== undefined) meta.modified = clampTime(meta.modified);
  return meta;
}

/** Whether the two would be stored with the same attributes. */
export function isSameMeta(one: FileMeta, other: FileMeta): boolean {
  return JSON.stringify(storableMetaOf(one)) === JSON.stringify(storableMetaOf(other));
}
