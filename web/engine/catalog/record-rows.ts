import { foldersAbove, TRASH } from '../format/index.ts';
import type { CatalogRecord, Changes, FolderStatement } from './changes.ts';
import {
  byKey,
  type ChangeRow,
  KEYS,
  type Keyed,
  keyed,
  type Row,
  type StripeRow,
  type Touched,
} from './rows.ts';

/** The folders that the changes state, and all folders above those and above their files. */
export function foldersOf({
  files,
  folders,
}: Pick<Changes, 'files' | 'folders'>): FolderStatement[] {
  const stated = new Map(folders.map((it) => [it.path, it]));
  const followed = new Set([TRASH]);
  for (const { path } of [...folders, ...files]) {
    for (const above of foldersAbove(path)) {
      if (followed.has(above)) break;
      followed.add(above);
      if (!stated.has(above)) stated.set(above, { path: above });
    }
  }
  return [...stated.values()];
}

/** A record's facts, sorted by key. */
export function rowsOf(hash: string, record: CatalogRecord): Keyed[] {
  const { depth, time, parents, action, pending } = record;
  const counts = new Map<string, number>();
  const fileRows = record.files.map(({ path, stored = time, placed, ...version }): Row => {
    const nth = counts.get(path);
    counts.set(path, (nth ?? 0) + 1);
    return { type: 'file', hash, depth, path, nth, stored, placed, version };
  });
  const folderRows = foldersOf(record).map(
    ({ modified = time, ...folder }): Row => ({ ...folder, type: 'folder', hash, depth, modified }),
  );
  const about = (id: string, facts: Partial<StripeRow>): Row => ({
    type: 'stripe',
    id,
    hash,
    moves: [],
    ...facts,
  });
  const rows: Row[] = [
    { type: 'change', hash, depth, time, parents, action, ...touchedBy(record) },
    ...fileRows,
    ...folderRows,
    ...record.stripes.map((stripe) => about(stripe.id, { stripe })),
    ...record.moves.map((move) => about(move.from, { moves: [move] })),
    ...record.verdicts.map(({ stripe, fate }) => about(stripe, { fate })),
  ];
  const attached = new Map(record.attached?.map((it) => [KEYS.entry(it.path, 'file', it.id), it]));
  for (const it of attached.values()) rows.push({ type: 'attached', hash, depth, ...it });
  if (pending) rows.push({ type: 'pending', hash, depth, time, note: pending });
  for (const [key, value] of new Map(record.values.map((it) => [it.key, it.value]))) {
    if (value !== undefined) rows.push({ type: 'value', hash, depth, key, value });
  }
  const cancelled = [
    ...record.values.flatMap(({ key, records }) => records.map((it) => KEYS.value(key, it))),
    ...record.removals.flatMap(({ path, type, records }) =>
      records.map((it) => KEYS.entry(path, type, it)),
    ),
    ...record.releases.flatMap(({ upload, records }) =>
      records.map((it) => KEYS.pending(upload, it)),
    ),
  ];
  const cancels = [...new Set(cancelled)].map((key) => ({ key, row: undefined, by: hash }));
  return [...rows.map(keyed), ...cancels].sort(byKey);
}

/** A folder that the record both states and removes is only restated. */
function touchedBy({
  files,
  folders,
  removals,
}: Changes): Pick<ChangeRow, 'added' | 'removed' | 'replaced'> {
  const pathsOf = (items: readonly { path: string }[]): string[] => items.map(({ path }) => path);
  const removedFiles = removals.filter(({ type }) => type === 'file');
  const removedFolders = new Set(pathsOf(removals.filter(({ type }) => type === 'folder')));
  const stated = new Set(pathsOf(folders));
  const made = [...stated].filter((path) => !removedFolders.has(path));
  const gone = [...removedFolders].filter((path) => !stated.has(path));
  const stored = new Set(pathsOf(files));
  return {
    replaced: new Set(pathsOf(removedFiles).filter((it) => stored.has(it))).size || undefined,
    added: touched(pathsOf(files), files.length > 0 && gone.length === 0 ? [] : made),
    removed: touched(pathsOf(removedFiles), gone),
  };
}

function touched(files: readonly string[], folders: readonly string[]): Touched | undefined {
  const paths = [...files, ...folders];
  let [common] = paths;
  if (common === undefined) return undefined;
  for (const path of paths) {
    while (common !== '' && path !== common && !path.startsWith(`${common}/`))
      common = common.slice(0, Math.max(0, common.lastIndexOf('/')));
  }
  return { files: new Set(files).size, path: common };
}
