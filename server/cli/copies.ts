import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { OBJECT_KINDS, type ProvidersFile, quote, StrewError } from '../../web/engine/index.ts';
import { failingAs } from './failures.ts';

/** Reaches DIR/node/tenants/NAME. */
const SEARCH_DEPTH = 3;

/** Copies of providers' data, in these folders or below them, as a providers file. */
export async function findCopies(folders: readonly string[]): Promise<ProvidersFile> {
  const paths = new Set<string>();
  for (const folder of folders) {
    const found = await storesIn(resolve(folder), SEARCH_DEPTH).catch(
      failingAs(`Cannot read ${quote(folder)}`),
    );
    for (const path of found) paths.add(path);
    if (found.length > 0) continue;
    throw new StrewError(
      'not-found',
      `There is no provider’s data in ${quote(folder)}. Name a folder that holds "roots", or one above it.`,
    );
  }
  return { providers: [...paths].map((path) => ({ type: 'folder', path })) };
}

async function storesIn(folder: string, depth: number): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const names = entries.filter((it) => !it.isFile()).map(({ name }) => name);
  if (names.includes('roots') && (await holdsFiles(join(folder, 'roots')))) return [folder];
  const stores: string[] = [];
  for (const name of depth > 0 ? names.sort() : []) {
    if (OBJECT_KINDS.some((kind) => kind === name)) continue;
    // A disk has folders that are nobody's to read, such as lost+found.
    stores.push(...(await storesIn(join(folder, name), depth - 1).catch(() => [])));
  }
  return stores;
}

/** A node whose vaults are all its tenants' may have an empty "roots" of its own. */
async function holdsFiles(folder: string): Promise<boolean> {
  return (await readdir(folder, { recursive: true, withFileTypes: true })).some((it) =>
    it.isFile(),
  );
}
