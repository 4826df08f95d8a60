import type { EntryType } from '../catalog/index.ts';
import {
  attributesOf,
  type Entry,
  type FolderEntry,
  findAgain,
  latestNow,
  listFolder,
  notFound,
  versionsOf,
  walkFolder,
} from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import { joinPath, splitPath, whyInvalid } from '../format/index.ts';
import { quote } from '../util/index.ts';
import { Names, type OnClash } from './clash.ts';
import { checkStorable, Edit, type EditOptions, type EditParts } from './edit.ts';
import { type MovePlan, type MoveRequest, planMoves, requestsOf } from './move-plan.ts';

export interface MoveOptions extends EditOptions {
  /** Without it, a clash is an 'exists' error, and nothing moves. */
  onClash?: OnClash | undefined;
}

export interface MoveReport {
  /**
   * One that `isMerged` has joined an entry that was there, so moving it back would not undo that.
   */
  moved: { from: string; to: string; type: EntryType; isMerged: boolean }[];
  skipped: string[];
  /** Files that another device deleted at the same time. Their data may have been freed. */
  doubtful: string[];
}

export function move(
  parts: EditParts,
  moves: readonly MoveRequest[],
  options: MoveOptions,
): Promise<MoveReport> {
  return Edit.run(parts, options, async (edit) => {
    const requests = await requestsOf(parts.catalog, moves);
    return carryOut(edit, await planMoves(parts.catalog, requests, options.onClash));
  });
}

export async function rename(
  parts: EditParts,
  { path, type }: Pick<Entry, 'path' | 'type'>,
  name: string,
  options: EditOptions,
): Promise<Entry> {
  const fault = name.includes('/') ? 'it holds a "/"' : whyInvalid(name);
  if (fault) throw new StrewError('invalid', `The name ${quote(name)} cannot be used: ${fault}.`);
  const to = joinPath(splitPath(path).folder, name);
  const { moved } = await move(parts, [{ from: path, to, type }], {
    ...options,
    onClash: undefined,
  });
  const renamed = await findAgain(parts.catalog, { path: moved[0]?.to ?? to, type });
  if (!renamed) throw notFound(path, ' Another device has just moved or deleted it.');
  return renamed;
}

/** Nothing moves if any path would get too long. */
export async function carryOut(
  edit: Edit,
  { steps, skipped }: MovePlan,
  place = carry,
): Promise<MoveReport> {
  for (const { entry, to } of steps) {
    checkStorable(to);
    edit.total += 1;
    if (entry.type === 'file') continue;
    for await (const { path } of walkFolder(edit.catalog, entry)) {
      edit.signal.throwIfAborted();
      checkStorable(to + path.slice(entry.path.length));
      edit.total += 1;
    }
  }
  for (const { entry, to, isMerged } of steps) {
    // What it merges with may have arrived in this record.
    if (isMerged && entry.type === 'folder') await edit.flush();
    await place(edit, entry, to, isMerged);
  }
  await edit.flush();
  const moved = steps.map(({ entry, from, to, isMerged }) => ({
    from,
    to,
    type: entry.type,
    isMerged,
  }));
  return { moved, skipped, doubtful: edit.doubtful };
}

async function carry(edit: Edit, entry: Entry, to: string, isMerged: boolean): Promise<void> {
  if (entry.type === 'folder') {
    await placeContents(edit, entry, to, isMerged, carry);
    // Last, so a move that is cut short hides nothing. Only the statements of it that are older
    // than its listing go, so a file that is stored there meanwhile keeps its folder.
    edit.remove(entry);
  } else {
    const versions = versionsOf(entry).reverse();
    const placed = latestNow(edit.catalog.providerSet);
    edit.carry(
      entry.path,
      to,
      versions.map((it, i) => (isMerged && i === 0 ? { ...it, placed } : it)),
    );
  }
  await edit.step();
}

/** Makes the folder `to`, unless it merges with one, and lets `place` put each entry into it. */
export async function placeContents(
  edit: Edit,
  folder: FolderEntry,
  to: string,
  isMerged: boolean,
  place: typeof carry,
): Promise<void> {
  const { entries } = await listFolder(edit.catalog, folder.path);
  const there = isMerged ? new Names(await listFolder(edit.catalog, to)) : undefined;
  if (there) for (const { name } of entries) there.expect(name);
  else edit.addFolder({ ...attributesOf(folder), path: to });
  for (const entry of entries) {
    const { name, isJoined } = there?.joining(entry) ?? { name: entry.name, isJoined: false };
    await place(edit, entry, joinPath(to, name), isJoined);
  }
}
