import { readdir, readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import {
  OBJECT_KINDS,
  type Platform,
  type ProvidersFile,
  quote,
  StrewError,
} from '../../web/engine/index.ts';
import { copiedTree } from '../platform/copied-tree.ts';
import { joinedCopies } from '../platform/joined-copies.ts';
import { connect } from '../platform/local-providers.ts';
import { failingAs } from './failures.ts';

/** Reaches DIR/node/tenants/NAME. */
const SEARCH_DEPTH = 3;

export interface Copies {
  /** It lists each provider once, however many copies of it there are. */
  file: ProvidersFile;
  connect: Platform['connect'];
}

/** Copies of providers' data, in these folders or below them. */
export async function findCopies(folders: readonly string[]): Promise<Copies> {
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
  const byOwner = new Map<string, string[]>();
  for (const path of paths) {
    const owner = (await ownerOf(path)) ?? path;
    byOwner.set(owner, [...(byOwner.get(owner) ?? []), path]);
  }
  const groups = new Map([...byOwner.values()].map((group) => [group[0] as string, group]));
  const trees = new Set<string>();
  for (const path of paths) {
    if ((await readdir(join(path, 'roots'))).some((it) => /^[0-9a-f]{64}$/.test(it)))
      trees.add(path);
  }
  const open = (path: string): ReturnType<Copies['connect']> =>
    trees.has(path) ? copiedTree(path) : connect({ type: 'folder', path });
  return {
    file: { providers: [...groups.keys()].map((path) => ({ type: 'folder', path })) },
    connect(config) {
      const group = (config.type === 'folder' && groups.get(config.path)) || [];
      const [first, ...others] = group.map(open);
      if (!first) return connect(config);
      return others.length > 0 ? joinedCopies([first, ...others]) : first;
    },
  };
}

/** The vault and the provider that a copy's roots name. The engine checks that they are sound. */
async function ownerOf(store: string): Promise<string | undefined> {
  for (const path of await filesIn(join(store, 'roots'))) {
    try {
      const { vault, provider } = JSON.parse(await readFile(path, 'utf8'));
      if (vault && provider) return `${vault} ${provider}`;
    } catch {
      // A damaged root is reported when the vault opens.
    }
  }
  return undefined;
}

async function storesIn(folder: string, depth: number): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const names = entries.filter((it) => !it.isFile()).map(({ name }) => name);
  // A node whose vaults are all its tenants' may have an empty "roots" of its own.
  if (names.includes('roots') && (await filesIn(join(folder, 'roots'))).length > 0) return [folder];
  const stores: string[] = [];
  for (const name of depth > 0 ? names.sort() : []) {
    if (OBJECT_KINDS.some((kind) => kind === name)) continue;
    // A disk has folders that are nobody's to read, such as lost+found.
    stores.push(...(await storesIn(join(folder, name), depth - 1).catch(() => [])));
  }
  return stores;
}

async function filesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  return entries.flatMap((it) => (it.isFile() ? join(it.parentPath, it.name) : []));
}
