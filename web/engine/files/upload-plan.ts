import type { Catalog } from '../catalog/catalog.ts';
import type { EntryType } from '../catalog/changes.ts';
import { listFolder } from '../catalog/tree.ts';
import { joinPath, splitPath, whyInvalid } from '../format/paths.ts';
import { getOrAdd } from '../util/lists.ts';
import { choose, type OnClash } from './clash.ts';
import { Names } from './names.ts';

/** Such as a `Source`. */
export interface Arrival {
  path: string;
  type: EntryType;
}

/**
 * The arrivals that are not skipped, each at the path that the choices give it. A folder merges
 * unasked with one of the same name, so the clashes are with files, or of a file with a folder.
 */
export async function planUpload<Item extends Arrival>(
  catalog: Catalog,
  items: readonly Item[],
  onClash: OnClash,
  signal: AbortSignal,
): Promise<Item[]> {
  // The others are left as they are, for the upload to refuse.
  const valid = new Set<Item>();
  /** The names that arrive in each folder. */
  const arriving = new Map<string, Set<string>>();
  for (const item of items) {
    if (whyInvalid(item.path) === undefined) valid.add(item);
    for (let { path } = item; valid.has(item) && path !== ''; ) {
      const { folder, name } = splitPath(path);
      path = arriving.has(folder) ? '' : folder;
      getOrAdd(arriving, folder, () => new Set()).add(name);
    }
    await catalog.breathe();
  }
  const names = new Map<string, Promise<Names>>();
  const namesIn = (folder: string, target: string): Promise<Names> =>
    getOrAdd(names, folder, async () => {
      const there = new Names(await listFolder(catalog, target));
      for (const name of arriving.get(folder) ?? []) there.expect(name);
      return there;
    });
  const folders = new Map([['', Promise.resolve<string | undefined>('')]]);
  const placeFolder = (path: string): Promise<string | undefined> =>
    getOrAdd(folders, path, () => place({ path, type: 'folder' }));
  const place = async ({ path, type }: Arrival): Promise<string | undefined> => {
    const { folder, name } = splitPath(path);
    const target = await placeFolder(folder);
    if (target === undefined) return undefined;
    const there = await namesIn(folder, target);
    const existing = there.occupant(name, type);
    if (!existing || (type === 'folder' && existing.type === 'folder'))
      return joinPath(target, name);
    const choice = choose(onClash, { path, type, existing, canMerge: existing.type === type });
    if (choice === 'skip') return undefined;
    return choice === 'new-version' ? existing.path : joinPath(target, there.takeFree(name, type));
  };
  const planned: Item[] = [];
  for (const item of items) {
    signal.throwIfAborted();
    let path: string | undefined = item.path;
    if (valid.has(item)) path = await (item.type === 'folder' ? placeFolder(path) : place(item));
    if (path !== undefined) planned.push(path === item.path ? item : withPath(item, path));
    await catalog.breathe();
  }
  return planned;
}

/** An item that is an instance of a class keeps its methods, and they their own `this`. */
function withPath<Item extends Arrival>(item: Item, path: string): Item {
  if (Object.getPrototypeOf(item) === Object.prototype) return { ...item, path };
  return new Proxy(item, {
    get(target, key) {
      const value: unknown = key === 'path' ? path : Reflect.get(target, key);
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
}
