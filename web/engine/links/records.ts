import * as v from 'valibot';
import type { Catalog } from '../catalog/index.ts';
import { earliestNow, ValueTable } from '../catalog/index.ts';
import { newerFormat } from '../errors.ts';
import { hasExpired, hex, integer, PROVIDER_ID_BYTES, time } from '../format/index.ts';
import type { Coding } from '../schemes/index.ts';
import { StripeShape } from '../schemes/index.ts';
import { stripeBytesOf } from '../transfer/index.ts';
import { count, quote } from '../util/index.ts';

export const RECORD_VERSION = 1;
export const MANIFEST_KEY_BYTES = 32;

const providerIds = v.array(hex(PROVIDER_ID_BYTES));

const recordSchema = v.object({
  version: v.literal(RECORD_VERSION),
  path: v.string(),
  type: v.picklist(['file', 'folder']),
  /** Of a selection: how many entries it had, and their first names. `path` is above them all. */
  selection: v.optional(v.object({ items: integer(2), names: v.array(v.string()) })),
  created: time,
  files: integer(0),
  bytes: integer(0),
  password: v.boolean(),
  k: integer(1),
  /** The one at position i holds pack i of every stripe. */
  providers: providerIds,
  /** Of a link that expires: those of its providers that would go on serving it. */
  notEnforcedBy: v.optional(providerIds),
  /** There once the whole copy is stored. */
  ready: v.optional(v.object({ url: v.string(), manifest: hex(32), key: hex(MANIFEST_KEY_BYTES) })),
});

export type LinkRecord = v.InferOutput<typeof recordSchema>;

const newerRecord = v.object({ version: integer(RECORD_VERSION + 1) });

/** By the link's id, from before its first object is written until its last is deleted. */
export const LINKS = new ValueTable('link/', v.union([recordSchema, newerRecord]));

/**
 * By the link's id, for ever. Only such an entry lets anyone delete a link's objects. It has a key of
 * its own, so that a device which is still making the link cannot overwrite it.
 */
export const REVOCATIONS = new ValueTable('link-revoked/', v.object({ waitingFor: providerIds }));

/** By a bucket's provider id: another address that serves the whole bucket to anyone. */
export const PUBLIC_URLS = new ValueTable('link-host/', v.string());

export interface KnownLinks {
  records: Map<string, LinkRecord>;
  /** For each revoked link, the providers that may still hold some of it. */
  revoked: Map<string, string[]>;
  /** The links whose time is over, and that are not revoked yet. */
  expired: Set<string>;
}

export function readLinks(catalog: Catalog): Promise<KnownLinks> {
  return catalog.read(async (view) => {
    const known: KnownLinks = { records: new Map(), revoked: new Map(), expired: new Set() };
    for await (const [id, record] of LINKS.list(view)) {
      if (!('path' in record)) throw newerFormat('A link', record.version);
      known.records.set(id, record);
    }
    for await (const [id, { waitingFor }] of REVOCATIONS.list(view)) {
      // A record beside a finished revocation is from a device that went on making the link.
      const providers = known.records.get(id)?.providers ?? [];
      known.revoked.set(id, waitingFor.length > 0 ? waitingFor : providers);
    }
    const now = earliestNow(catalog.providerSet);
    for (const id of known.records.keys()) {
      if (hasExpired(id, now) && !known.revoked.has(id)) known.expired.add(id);
    }
    return known;
  });
}

/** The links that should open. */
export function liveLinks({ records, revoked, expired }: KnownLinks): Map<string, LinkRecord> {
  return new Map(
    [...records].filter(([id, { ready }]) => ready && !revoked.has(id) && !expired.has(id)),
  );
}

/** What a link holds, within a sentence. */
export function subjectOf({ path, selection }: Pick<LinkRecord, 'path' | 'selection'>): string {
  return selection ? `${count(selection.items, 'item')} in ${quote(path || '/')}` : quote(path);
}

export function linkCoding(k: number, providers: number): Coding {
  return { scheme: 'aes-rs', k, r: providers - k, z: 0 };
}

/** What each provider holds of a copy of so many bytes, without the manifest. */
export function packBytesOfCopy(coding: Coding, bytes: number): number {
  const stripeBytes = stripeBytesOf(coding);
  const packBytesOf = (length: number): number =>
    length > 0 ? new StripeShape(coding, length).packBytes : 0;
  return (
    Math.floor(bytes / stripeBytes) * packBytesOf(stripeBytes) + packBytesOf(bytes % stripeBytes)
  );
}
