import type { Catalog } from '../catalog/index.ts';
import { type Entry, findEntry, KEYS, notFound, scanEntries } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { isTrashed } from '../format/index.ts';

const DEFAULT_LIMIT = 1000;
const PLAIN = /^[ -~]*$/;
const ACCENTS = /[\u0300-\u036f]/g;

export interface SearchOptions {
  /** Looks only below this folder. */
  folder?: string | undefined;
  /** It stops after so many. By default, 1,000. */
  limit?: number | undefined;
  signal?: AbortSignal | undefined;
}

export async function* search(
  catalog: Catalog,
  text: string,
  { folder = '', limit = DEFAULT_LIMIT }: SearchOptions,
  signal: AbortSignal,
): AsyncGenerator<Entry> {
  if (!(limit >= 1))
    throw new StrewError('invalid', `A search’s limit is at least 1, not ${limit}.`);
  const words = fold(text).match(/\S+/g);
  const top = await findEntry(catalog, folder, 'folder');
  if (!top) throw notFound(folder);
  if (!words) return;
  const { path } = top;
  let found = 0;
  for (const prefix of path === ''
    ? [KEYS.entries]
    : [KEYS.inFolder(path), KEYS.belowFolder(path)]) {
    const isMatch = (entry: Entry): boolean => {
      const name = fold(entry.name);
      return words.every((word) => name.includes(word)) && !isTrashed(entry.path);
    };
    for await (const entry of matches(catalog, prefix, isMatch, signal)) {
      yield entry;
      if (++found >= limit) return;
    }
  }
}

/**
 * If the view's snapshot is collected meanwhile, the search goes on in the next view from where it
 * was.
 */
async function* matches(
  catalog: Catalog,
  prefix: string,
  isMatch: (entry: Entry) => boolean,
  signal: AbortSignal,
): AsyncGenerator<Entry> {
  for (let starts = 1, lastKey = ''; ; starts++) {
    const { view } = catalog;
    try {
      for await (const entries of scanEntries(view, prefix, 'once')) {
        for (const entry of entries.filter(isMatch)) {
          const key = KEYS.entry(entry.path, entry.type);
          if (key <= lastKey) continue;
          lastKey = key;
          signal.throwIfAborted();
          yield entry;
        }
        signal.throwIfAborted();
      }
      return;
    } catch (error) {
      if (!(await catalog.mayStartAfresh(view, error, starts))) throw error;
    }
  }
}

/** Upper case, because it also makes one of "ß" and "ss", and of the two small sigmas. */
function fold(text: string): string {
  if (PLAIN.test(text)) return text.toUpperCase();
  return text.normalize('NFKD').replace(ACCENTS, '').normalize('NFC').toUpperCase();
}
