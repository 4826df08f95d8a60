import { useCallback } from 'react';
import {
  describeChange,
  type Entry,
  type PastVault,
  parsePoint,
  pointBefore,
  splitPath,
  type Vault,
} from '../../engine/index.ts';
import { useFromVault, useVault } from '../drive/use-vault.ts';
import { COLUMNS } from '../files/use-listing.ts';
import { type Column, comparisonFor, type Order, sortInSlices } from '../list/order.ts';
import { formatTime } from '../words.ts';

const SHORT_ID_DIGITS = 12;

/** The schemes and the health of files are known only for the present. */
export const PAST_COLUMNS: Column<Entry>[] = COLUMNS.filter(({ compare }) => compare);

export interface Place {
  path: string;
  isTrash: boolean;
}

export interface PastListing extends Place {
  past: PastVault;
  /** The folder at `path`, or else the nearest above it. Undefined for the trash. */
  folder: Entry | undefined;
  entries: Entry[];
  /** The path that each entry of the trash came from. */
  origins: ReadonlyMap<Entry, string>;
}

interface Past {
  /** Such as "Just before: Removed …". */
  caption: string | undefined;
  /** Set if a false snapshot bars restoring: this point, as `strew discard` takes it. */
  discardPoint: string | undefined;
  listing: PastListing | undefined;
  error: unknown;
}

/** `at` is from the address: milliseconds since 1970, or a point that names a change. */
export function usePast(at: string, { path, isTrash }: Place, order: Order): Past {
  const vault = useVault();
  const opened = useFromVault(useCallback((signal) => openPast(vault, at, signal), [vault, at]));
  const { past, caption, discardPoint } = opened.value ?? {};
  const load = useCallback(
    async (signal: AbortSignal) => past && listPast(past, { path, isTrash }, order, signal),
    [past, path, isTrash, order],
  );
  const { value, error } = useFromVault(load);
  const isThisPlace = past && value?.path === path && value.isTrash === isTrash;
  const listing = isThisPlace ? value : undefined;
  return { caption, discardPoint, listing, error: opened.error ?? error };
}

async function openPast({ history }: Vault, at: string, signal: AbortSignal) {
  const typed = /^\d{1,15}$/.test(at) ? Number(at) : at;
  const past = await history.at(typed, { signal });
  const point = parsePoint(typed);
  const time = formatTime(past.time);
  if ('time' in point) return { past, caption: `As it was on ${time}` };
  const changes = await history.list({ signal });
  const change = changes.find(({ id }) => id.startsWith(point.id));
  const what = change ? describeChange(change) : 'a change';
  const caption = `Just ${point.isBefore ? 'before' : 'after'}: ${what} · ${time}`;
  if (!changes.some(({ kind }) => kind === 'false-snapshot')) return { past, caption };
  const id = point.id.slice(0, SHORT_ID_DIGITS);
  return { past, caption, discardPoint: point.isBefore ? pointBefore(id) : id };
}

async function listPast(
  past: PastVault,
  place: Place,
  order: Order,
  signal: AbortSignal,
): Promise<PastListing> {
  const folder = place.isTrash ? undefined : await nearestFolder(past, place.path);
  const origins = new Map(folder ? [] : (await past.trash()).map((it) => [it.entry, it.path]));
  const compare = comparisonFor(PAST_COLUMNS, order);
  const entries = await sortInSlices(
    folder ? await past.list(folder) : [...origins.keys()],
    (a, b) => Number(a.type === 'file') - Number(b.type === 'file') || compare(a, b),
    signal,
  );
  return { ...place, past, folder, entries, origins };
}

async function nearestFolder(past: PastVault, path: string): Promise<Entry> {
  const entry = await past.find(path);
  return entry?.type === 'folder' ? entry : nearestFolder(past, splitPath(path).folder);
}
