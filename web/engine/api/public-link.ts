import { StrewError } from '../errors.ts';
import { cleanPath } from '../format/index.ts';
import type { SharedEntry, SharedFiles } from '../links/index.ts';
import { quote } from '../util/index.ts';
import { ofType, publicEntries, publicEntry } from './reading.ts';
import type { Entry, Files } from './types.ts';

export function publicLink(shared: SharedFiles): Files {
  const top: SharedEntry = { type: 'folder', name: '', path: '', modified: shared.created };
  const find = (path: string): SharedEntry | undefined =>
    cleanPath(path) === '' ? top : shared.find(cleanPath(path));
  const get = (path: string): SharedEntry => {
    const entry = find(path);
    if (entry) return entry;
    throw new StrewError('not-found', `There is no ${quote(path)} in the link.`);
  };
  return {
    async find(path) {
      const entry = find(path);
      return entry && publicEntry(entry);
    },
    list: async (folder = '') =>
      shared
        .list(ofType('folder', get(folder)).path)
        .map(publicEntry)
        .sort(foldersFirst),
    async *walk(folder = '') {
      yield* publicEntries(shared.below(ofType('folder', get(folder)).path));
    },
    async *read(path, { range, signal } = {}) {
      yield* shared.read([ofType('file', get(path))], { range, signal });
    },
    close: async () => shared.close(),
  };
}

function foldersFirst(a: Entry, b: Entry): number {
  return Number(a.type === 'file') - Number(b.type === 'file') || (a.name < b.name ? -1 : 1);
}
