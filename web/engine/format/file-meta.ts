import * as v from 'valibot';
import { clampTime, integer, time } from './fields.ts';

// A file's or a folder's attributes. Sources, records, rows, entries and links' manifests all hold
// them flat, beside their own fields, and pass them on with `metaOf`. A new attribute is an optional
// field of `FileMeta` and of `META_FIELDS`; only its reader and its writer need to know more of it.

export interface FileMeta {
  /** Milliseconds since 1970. */
  modified: number;
  /** Microseconds to add to `modified`, 0 to 999. */
  micros?: number | undefined;
  /** Unix permissions, with the set-id and sticky bits. */
  mode?: number | undefined;
  uid?: number | undefined;
  gid?: number | undefined;
  /** Makes the file, which is empty, a symbolic link to this. */
  link?: string | undefined;
  /** Of a file that has several names. Those that agree in all else are hard links of each other. */
  inode?: string | undefined;
}

/** For a folder, which keeps the attributes that are left out. */
export type PartialMeta = { [Name in keyof FileMeta]?: FileMeta[Name] | undefined };

const MAX_ID = 2 ** 32 - 1;
const MAX_LINK_LENGTH = 32_767;

/** In the order that they are stored in. */
export const META_FIELDS = {
  modified: time,
  micros: v.optional(integer(0, 999)),
  mode: v.optional(integer(0, 0o7777)),
  uid: v.optional(integer(0, MAX_ID)),
  gid: v.optional(integer(0, MAX_ID)),
  link: v.optional(
    v.pipe(v.string(), v.nonEmpty(), v.maxLength(MAX_LINK_LENGTH), v.excludes('\0')),
  ),
  inode: v.optional(v.pipe(v.string(), v.regex(/^\d{1,20}$/))),
} satisfies Record<keyof FileMeta, v.GenericSchema>;
/** Those that a share link shows to its readers. */
export const SHARED_META_FIELDS = v.pick(v.object(META_FIELDS), [
  'modified',
  'micros',
  'mode',
  'link',
]).entries;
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
  // A program's source may have any field of such a name, and one bad record would hide many files.
  if (meta.mode !== undefined) meta.mode &= 0o7777;
  for (const name of NAMES) {
    if (name in meta && !v.is(META_FIELDS[name], meta[name])) delete meta[name];
  }
  return meta;
}

/** Whether the two would be stored with the same attributes. */
export function isSameMeta(one: FileMeta, other: FileMeta): boolean {
  return JSON.stringify(storableMetaOf(one)) === JSON.stringify(storableMetaOf(other));
}

/** What passes between strangers: no owner, no inode, no special bit, and no one else may write. */
export function sharedMetaOf({ modified, micros, mode, link }: FileMeta): FileMeta {
  return metaOf({ modified, micros, mode: mode && mode & 0o755, link });
}

/**
 * Whether a symbolic link at `path` may lead out of the folder that the path starts in. A ".." after
 * a name counts as that, because the name may be another link. So do Windows's "\" and "C:".
 */
export function mayLeadOutside(path: string, link: string): boolean {
  if (/^([/\\]|[a-z]:)/i.test(link)) return true;
  const names = link.split(/[/\\]/).filter((name) => name !== '' && name !== '.');
  const climbs = names.lastIndexOf('..') + 1;
  return climbs >= path.split('/').length || names.slice(0, climbs).some((name) => name !== '..');
}
