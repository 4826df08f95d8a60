import { formatBytes } from '../../web/engine/index.ts';
import { alignColumns } from './terminal-text.ts';

/** What a listing shows, of a vault's entry or a link's. */
type Entry = { name: string; path: string; modified: number; link?: string | undefined } & (
  | { type: 'file'; size: number }
  | { type: 'folder' }
);

/** Enough digits of an id to tell it from the few others in its list. */
export const SHORT_ID_DIGITS = 8;

/** Made on first use, which takes a noticeable part of a short command's time. */
let timeFormat: Intl.DateTimeFormat | undefined;

export function localTime(milliseconds: number): string {
  // Sweden writes 2025-01-31 14:05.
  timeFormat ??= new Intl.DateTimeFormat('sv-SE', { dateStyle: 'short', timeStyle: 'short' });
  return timeFormat.format(milliseconds);
}

export function isoTime(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}

export function sizeText(entry: Entry): string {
  return entry.type === 'file' ? formatBytes(entry.size) : '-';
}

export function withSlash(name: string, { type }: Entry): string {
  return type === 'folder' ? `${name}/` : name;
}

function withTarget(name: string, { link }: Entry): string {
  return link === undefined ? name : `${name} -> ${link}`;
}

/** Size, time and name, or whole path. */
export function entryLines(entries: readonly Entry[], by: 'name' | 'path'): string[] {
  const rows = entries.map((it) => [
    sizeText(it),
    localTime(it.modified),
    withTarget(withSlash(it[by], it), it),
  ]);
  return alignColumns(rows, [0]);
}

export function entryJson(entry: Entry): object {
  const { type, name, path, link } = entry;
  const size = entry.type === 'file' ? entry.size : undefined;
  return {
    type,
    name,
    path,
    size,
    modified: isoTime(entry.modified),
    ...(link !== undefined && { link }),
  };
}
