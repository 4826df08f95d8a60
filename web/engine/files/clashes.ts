import type { Catalog, EntryType } from '../catalog/index.ts';
import { listFolder } from '../catalog/index.ts';
import { joinPath, splitPath, whyInvalid } from '../format/index.ts';
import type { Session } from '../membership/index.ts';
import { getOrAdd } from '../util/index.ts';
import { type Clash, choose, Names, type OnClash } from './clash.ts';
import { type MoveRequest, planMoves, requestsOf } from './move-plan.ts';
import { restoringRequests, type TrashItem } from './trash.ts';

interface ClashParts {
  session: Session;
  catalog: Catalog;
}

interface Stoppable {
  signal?: AbortSignal | undefined;
}

/** Finds the names that are taken before anything changes, so that a person can be asked. */
export class Clashes {
  readonly #parts: ClashParts;

  /** @internal */
  constructor(parts: ClashParts) {
    this.#parts = parts;
  }

  /** A folder that is uploaded merges with one of its name, which is no clash. */
  ofUpload(sources: readonly Arrival[], options: Stoppable = {}): Promise<Clash[]> {
    return gathered((onClash) => this.resolve(sources, onClash, options));
  }

  async ofMove(moves: readonly MoveRequest[]): Promise<Clash[]> {
    const { catalog } = this.#parts;
    const requests = await requestsOf(catalog, moves);
    return gathered((onClash) => planMoves(catalog, requests, onClash));
  }

  /** A copy beside its original clashes with that. */
  async ofCopy(copies: readonly MoveRequest[]): Promise<Clash[]> {
    const { catalog } = this.#parts;
    const requests = await requestsOf(catalog, copies, 'copied');
    return gathered((onClash) => planMoves(catalog, requests, onClash, 'copied'));
  }

  async ofRestore(items: readonly TrashItem[]): Promise<Clash[]> {
    const { catalog } = this.#parts;
    const requests = await restoringRequests(catalog, items);
    return gathered((onClash) => planMoves(catalog, requests, onClash));
  }

  /** What to upload instead of `sources`: those that are not skipped, at their new paths. */
  resolve<Item extends Arrival>(
    sources: readonly Item[],
    onClash: OnClash,
    { signal }: Stoppable = {},
  ): Promise<Item[]> {
    return this.#parts.session.run(signal, (it) =>
      planUpload(this.#parts.catalog, sources, onClash, it),
    );
  }
}

async function gathered(plan: (onClash: OnClash) => Promise<unknown>): Promise<Clash[]> {
  const clashes: Clash[] = [];
  await plan((clash) => {
    clashes.push(clash);
    return 'skip';
  });
  return clashes;
}

/** Such as a `Source`. */
export interface Arrival {
  path: string;
  type: EntryType;
}

/**
 * The arrivals that are not skipped, each at the path that the choices give it. A folder merges
 * unasked with one of the same name, so the clashes are with files, or of a file with a folder.
 */
async function planUpload<Item extends Arrival>(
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
