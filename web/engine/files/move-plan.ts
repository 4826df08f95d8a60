import type { Catalog, Entry, EntryType } from '../catalog/index.ts';
import { findEntry, listFolder, matchName, notFound } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { cleanPath, foldersAbove, joinPath, splitPath } from '../format/index.ts';
import { getOrAdd, quote } from '../util/index.ts';
import { choose, Names, type OnClash } from './clash.ts';

export interface MoveRequest {
  from: string;
  /** The whole new path. Folders above it are made as needed. */
  to: string;
  /** Needed only where a file and a folder share a name. */
  type?: EntryType | undefined;
}

/** An entry, and the path that it wants. */
export interface Request {
  entry: Entry;
  /** What reports call it. */
  from: string;
  to: string;
}

export interface Step extends Request {
  /** Whether it joins an entry that is there. */
  isMerged: boolean;
}

export interface MovePlan {
  steps: Step[];
  skipped: string[];
}

/** Finds the entries, and refuses what cannot be done. */
export async function requestsOf(
  catalog: Catalog,
  moves: readonly MoveRequest[],
  verb: 'moved' | 'copied' = 'moved',
): Promise<Request[]> {
  const requests: Request[] = [];
  const folders = new Map<string, Promise<string>>();
  for (const { from, to, type } of moves) {
    const entry = await findEntry(catalog, from, type);
    if (!entry) throw notFound(from);
    if (entry.path === '') throw new StrewError('invalid', `The top folder cannot be ${verb}.`);
    const { folder, name } = splitPath(cleanPath(to));
    if (name === '')
      throw new StrewError('invalid', `${quote(from)} needs a name at its new place.`);
    const spelled = await getOrAdd(folders, folder, () => spellFolder(catalog, folder, refuseFile));
    const path = joinPath(spelled, name);
    if (path !== entry.path || verb === 'copied')
      requests.push({ entry, from: entry.path, to: path });
    await catalog.breathe();
  }
  const leaving = foldersIn(requests);
  for (const { to } of requests) {
    const own = [...foldersAbove(to)].find((above) => leaving.has(above));
    if (own)
      throw new StrewError('invalid', `The folder ${quote(own)} cannot be ${verb} into itself.`);
  }
  return verb === 'moved' ? outermost(requests) : requests;
}

/** Each entry once, and none that goes along with a folder above it. */
export function outermost<Item extends { entry: Entry }>(items: readonly Item[]): Item[] {
  const folders = foldersIn(items);
  const seen = { file: new Set<string>(), folder: new Set<string>() };
  return items.filter(({ entry: { path, type } }) => {
    if (seen[type].has(path)) return false;
    seen[type].add(path);
    return folders.size === 0 || ![...foldersAbove(path)].some((above) => folders.has(above));
  });
}

/**
 * A folder's path as the vault spells it, as far as it exists. `onFile` gives a name to use
 * instead.
 */
export async function spellFolder(
  catalog: Catalog,
  path: string,
  onFile: (file: Entry, names: Names) => string,
): Promise<string> {
  let spelled = '';
  for (const name of path === '' ? [] : path.split('/')) {
    const listing = await listFolder(catalog, spelled);
    const entry = matchName(listing, name, 'folder') ?? matchName(listing, name);
    const next = entry?.type === 'file' ? onFile(entry, new Names(listing)) : entry?.name;
    spelled = joinPath(spelled, next ?? name);
  }
  return spelled;
}

export function refuseFile({ path }: Entry): never {
  throw new StrewError('exists', `${quote(path)} is a file in the vault, not a folder.`);
}

/** Settles every clash. It changes nothing. */
export async function planMoves(
  catalog: Catalog,
  requests: readonly Request[],
  onClash: OnClash | undefined,
  verb: 'moved' | 'copied' = 'moved',
): Promise<MovePlan> {
  const names = new Map<string, Names>();
  /** Nothing may merge into what is leaving, or into a folder that something is leaving. */
  const unsteady = new Set<string>();
  for (const { entry, to } of requests) {
    const { folder, name } = splitPath(to);
    if (!names.has(folder)) names.set(folder, new Names(await listFolder(catalog, folder)));
    names.get(folder)?.expect(name);
    for (const path of [entry.path, ...foldersAbove(entry.path)]) unsteady.add(path);
    await catalog.breathe();
  }
  const plan: MovePlan = { steps: [], skipped: [] };
  const arrived = new Map<string, Entry>();
  for (const request of requests) {
    await catalog.breathe();
    const { entry, from, to } = request;
    const { type } = entry;
    const { folder, name } = splitPath(to);
    const there = names.get(folder) as Names;
    const existing = arrived.get(to) ?? there.occupant(name, type);
    const isItself = existing?.path === entry.path && existing.type === type;
    if (isItself && verb === 'copied' && (onClash ?? 'new-version') === 'new-version')
      throw new StrewError('invalid', `${quote(from)} cannot be copied onto itself.`);
    // A move runs into itself when only the spelling of its name changes.
    if (!existing || (isItself && verb === 'moved')) {
      arrived.set(to, { ...entry, name, path: to });
      plan.steps.push({ ...request, isMerged: false });
      continue;
    }
    const canMerge = existing.type === type && !unsteady.has(existing.path);
    const choice = choose(onClash, { path: to, type, existing, canMerge });
    if (choice === 'skip') plan.skipped.push(from);
    else if (choice === 'new-version')
      plan.steps.push({ ...request, to: existing.path, isMerged: true });
    else
      plan.steps.push({
        ...request,
        to: joinPath(folder, there.takeFree(name, type)),
        isMerged: false,
      });
  }
  return plan;
}

function foldersIn(items: readonly { entry: Entry }[]): Set<string> {
  return new Set(items.flatMap(({ entry }) => (entry.type === 'folder' ? entry.path : [])));
}
