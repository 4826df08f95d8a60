import { StrewError } from '../errors.ts';
import { quote } from '../util/index.ts';
import type { Entry } from './types.ts';

/** A copy with the promised fields and no others. */
export function publicEntry(entry: Entry): Entry {
  const { name, path, modified } = entry;
  if (entry.type === 'folder') return { type: 'folder', name, path, modified };
  const { size, link } = entry;
  return { type: 'file', name, path, size, modified, ...(link !== undefined && { link }) };
}

export async function* publicEntries(
  entries: Iterable<Entry> | AsyncIterable<Entry>,
): AsyncGenerator<Entry> {
  for await (const entry of entries) yield publicEntry(entry);
}

export function ofType<Found extends Entry, Type extends Entry['type']>(
  type: Type,
  entry: Found,
): Extract<Found, { type: Type }> {
  if (entry.type === type) return entry as Extract<Found, { type: Type }>;
  throw new StrewError('invalid', `${quote(entry.path || '/')} is a ${entry.type}, not a ${type}.`);
}
