import { StrewError } from '../errors.ts';
import { at, firstIndex, mapAhead } from '../util/index.ts';
import type { PageLink } from './changes.ts';
import type { LoadedPage } from './local-store.ts';
import type { Keyed } from './rows.ts';

const PAGES_AHEAD = 4;

/**
 * The facts below `links` whose keys start with `prefix`, in order, a page's at a time. A page lies
 * after all that it leads to, so the links' offsets rise between `after` and `before`.
 */
export async function* scanPages(
  links: readonly PageLink[],
  prefix: string,
  load: (link: PageLink) => Promise<LoadedPage>,
  after = -1,
  before = Infinity,
): AsyncGenerator<Keyed[]> {
  const offsets = [after, ...links.map(([, offset]) => offset), before];
  if (offsets.some((offset, i) => i > 0 && offset <= at(offsets, i - 1))) {
    throw new StrewError('damaged', 'The pages of the catalog’s snapshot do not form a tree.');
  }
  const [start, end] = spanOf(links, ([key]) => key, prefix);
  const wanted = links.slice(start, end);
  const pages =
    wanted.length > 1 ? mapAhead(wanted, PAGES_AHEAD, undefined, load) : wanted.map(load);
  let i = start;
  for await (const page of pages) {
    const rows = withPrefix(page.rows, prefix);
    if (rows.length > 0) yield rows;
    if (page.pages.length > 0)
      yield* scanPages(page.pages, prefix, load, at(offsets, i), at(offsets, i + 1));
    i += 1;
  }
}

/** Which of some parts, sorted by their first keys, may hold a key that starts with `prefix`. */
export function spanOf<Part>(
  parts: readonly Part[],
  firstKeyOf: (part: Part) => string,
  prefix: string,
): [start: number, end: number] {
  const isAfter = (key: string): boolean => key > prefix && !key.startsWith(prefix);
  return [
    Math.max(0, firstIndex(parts, (it) => firstKeyOf(it) > prefix) - 1),
    firstIndex(parts, (it) => isAfter(firstKeyOf(it))),
  ];
}

export function withPrefix(rows: readonly Keyed[], prefix: string): Keyed[] {
  return rows.slice(
    firstIndex(rows, ({ key }) => key >= prefix),
    firstIndex(rows, ({ key }) => key > prefix && !key.startsWith(prefix)),
  );
}
