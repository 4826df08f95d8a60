import {
  type ChangeRow,
  KEYS,
  placeOfKey,
  sourceOf,
  type Touched,
  type View,
} from '../catalog/index.ts';
import { RETENTION_KEY } from '../files/index.ts';
import { isWithin, joinPath, splitPath, TRASH } from '../format/index.ts';
import { at, getOrAdd, sum } from '../util/index.ts';
import type { Moment } from './timeline.ts';

export type ChangeKind =
  | 'stored'
  | 'made-folder'
  | 'removed'
  | 'moved'
  | 'trashed'
  /** From the trash, from history, or to an earlier version. */
  | 'restored'
  | 'removed-from-trash'
  | 'version-removed'
  /** A collection has applied the retention, to the trash or to earlier versions. */
  | 'expired'
  | 'retention'
  /** It adds and removes in a way that no command does. */
  | 'changed'
  /** A snapshot that does not agree with what it replaces. */
  | 'false-snapshot'
  | 'newer-format'
  /** Earlier changes have left history. It gives the vault as they left it an id. */
  | 'start';

/** One thing that a user did, however many records it took. */
export interface Change {
  /** The hash of its last record. */
  id: string;
  /** Milliseconds since 1970. */
  time: number;
  /** Set if its writer's clock is not believed. `time` is then the latest that it can have been. */
  statedTime?: number | undefined;
  kind: ChangeKind;
  files: number;
  /** The longest path that all its files lie at or below. It is "" for what lay in the trash. */
  path: string;
  /** Of a move. */
  to?: string | undefined;
  /** Files that it also removed, if it is 'restored' or 'changed'. */
  removedFiles?: number | undefined;
  /** Whether history holds the vault as it was just before. */
  canUndo: boolean;
}

/** The records of each action, and each other record alone, in the order of their last records. */
export function joinActions(moments: readonly Moment[]): Moment[][] {
  const actions = new Map<string, Moment[]>();
  for (const moment of moments) {
    const key = moment.row.action?.id ?? moment.row.hash;
    const records = actions.get(key) ?? [];
    records.push(moment);
    actions.delete(key);
    actions.set(key, records);
  }
  return [...actions.values()];
}

export type Summary = Pick<Change, 'kind' | 'files' | 'path' | 'to' | 'removedFiles'>;

/** Undefined if the records leave the tree as it is. The kind that they state counts only if it fits. */
export function summaryOf(rows: readonly ChangeRow[]): Summary | undefined {
  const added = joined(rows.flatMap((row) => row.added ?? []));
  const removed = joined(rows.flatMap((row) => row.removed ?? []));
  const stated = at(rows, 0).action?.kind;
  if (!added) return removed && removalOf(removed, stated);
  const removedFiles = Math.max(0, (removed?.files ?? 0) - sum(rows.map((it) => it.replaced ?? 0)));
  if (stated === 'restored') return { kind: 'restored', ...shown(added), removedFiles };
  if (!removed || (stated === 'stored' && removedFiles === 0))
    return { kind: added.files > 0 ? 'stored' : 'made-folder', ...shown(added) };
  if (added.files !== removed.files) {
    const path = commonPath(added.path, removed.path);
    return { kind: 'changed', ...shown({ ...added, path }), removedFiles: removed.files };
  }
  if (isInTrash(added)) return { kind: 'trashed', ...shown(removed) };
  if (isInTrash(removed)) return { kind: 'restored', ...shown(added) };
  return { kind: 'moved', ...removed, to: added.path };
}

function removalOf(removed: Touched, stated: string | undefined): Summary {
  if (isInTrash(removed) && stated !== 'expired')
    return { kind: 'removed-from-trash', ...shown(removed) };
  const kind = stated === 'expired' || stated === 'version-removed' ? stated : 'removed';
  return { kind, ...shown(removed) };
}

function joined(parts: readonly Touched[]): Touched | undefined {
  if (parts.length === 0) return undefined;
  return {
    files: sum(parts.map(({ files }) => files)),
    path: parts.map(({ path }) => path).reduce(commonPath),
  };
}

function commonPath(one: string, other: string): string {
  let common = one;
  while (!isWithin(other, common)) common = splitPath(common).folder;
  return common;
}

function isInTrash({ path }: Touched): boolean {
  return isWithin(path, TRASH);
}

function shown(touched: Touched): Touched {
  return isInTrash(touched) ? { files: touched.files, path: '' } : touched;
}

/** The records that have added or removed something at `path` or below it. */
export async function recordsTouching(
  view: View,
  path: string,
  signal: AbortSignal,
): Promise<Set<string>> {
  const found = new Set<string>();
  for (const prefix of [KEYS.entry(path), KEYS.inFolder(path), KEYS.belowFolder(path)]) {
    /** For one folder: a record that both states it and cancels it has only restated it. */
    const ways = new Map<string, Set<boolean>>();
    let folder: string | undefined;
    const endFolder = (): void => {
      for (const [hash, { size }] of ways) if (size === 1) found.add(hash);
      ways.clear();
    };
    for await (const facts of view.facts(prefix, { use: 'once', past: true })) {
      signal.throwIfAborted();
      for (const fact of facts) {
        const source = sourceOf(fact);
        const place = placeOfKey(fact.key);
        if (!source || !place) continue;
        const entry = joinPath(place.folder, place.name);
        if (entry !== folder) endFolder();
        folder = entry;
        if (place.isFile) found.add(source);
        else getOrAdd(ways, source, () => new Set()).add(fact.row === undefined);
      }
    }
    endFolder();
  }
  return found;
}

export async function recordsSettingRetention(view: View): Promise<Set<string | undefined>> {
  const found = new Set<string | undefined>();
  for await (const facts of view.facts(KEYS.value(RETENTION_KEY), { use: 'often', past: true }))
    for (const fact of facts) found.add(sourceOf(fact));
  return found;
}
