import {
  attributesOf,
  type Entry,
  latestNow,
  listFolder,
  type Version,
  versionsOf,
} from '../catalog/index.ts';
import { joinPath } from '../format/index.ts';
import { at } from '../util/index.ts';
import { Names } from './clash.ts';
import { Edit, type EditParts } from './edit.ts';
import { carryOut, type MoveOptions, type MoveReport } from './move.ts';
import { type MoveRequest, planMoves, requestsOf } from './move-plan.ts';

/** Copies current versions with their attributes. They share their data, so none is sent. */
export function copy(
  parts: EditParts,
  copies: readonly MoveRequest[],
  options: MoveOptions,
): Promise<MoveReport> {
  return Edit.run(parts, { ...options, kind: 'stored' }, async (edit) => {
    const requests = await requestsOf(parts.catalog, copies, 'copied');
    return carryOut(edit, await planMoves(parts.catalog, requests, options.onClash), copyEntry);
  });
}

async function copyEntry(edit: Edit, entry: Entry, to: string, isMerged: boolean): Promise<void> {
  if (entry.type === 'file') {
    const stored = latestNow(edit.catalog.providerSet);
    const version: Version = { ...at(versionsOf(entry), 0), stored, placed: undefined };
    edit.copy(entry.path, to, version);
    return edit.step();
  }
  const { entries } = await listFolder(edit.catalog, entry.path);
  const there = isMerged ? new Names(await listFolder(edit.catalog, to)) : undefined;
  if (there) for (const { name } of entries) there.expect(name);
  else edit.addFolder({ ...attributesOf(entry), path: to });
  for (const it of entries) {
    const { name, isJoined } = there?.joining(it) ?? { name: it.name, isJoined: false };
    await copyEntry(edit, it, joinPath(to, name), isJoined);
  }
  await edit.step();
}
