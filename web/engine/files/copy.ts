import { type Entry, latestNow, type Version, versionsOf } from '../catalog/index.ts';
import { at } from '../util/index.ts';
import { Edit, type EditParts } from './edit.ts';
import { carryOut, type MoveOptions, type MoveReport, placeContents } from './move.ts';
import { type MoveRequest, planMoves, requestsOf } from './move-plan.ts';

/** Copies current versions with their attributes. They share their data, so none is sent. */
export function copy(
  parts: EditParts,
  copies: readonly MoveRequest[],
  options: MoveOptions,
): Promise<MoveReport> {
  return Edit.run(parts, { ...options, kind: 'stored' }, async (edit) => {
    const requests = await requestsOf(parts.catalog, copies, 'copied');
    const plan = await planMoves(parts.catalog, requests, options.onClash, 'copied');
    return carryOut(edit, plan, copyEntry);
  });
}

async function copyEntry(edit: Edit, entry: Entry, to: string, isMerged: boolean): Promise<void> {
  if (entry.type === 'file') {
    const stored = latestNow(edit.catalog.providerSet);
    const version: Version = { ...at(versionsOf(entry), 0), stored, placed: undefined };
    edit.copy(entry.path, to, version);
  } else {
    await placeContents(edit, entry, to, isMerged, copyEntry);
  }
  await edit.step();
}
