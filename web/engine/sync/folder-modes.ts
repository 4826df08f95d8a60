import { isLeftOut, type Listings, type SyncedFolder } from './listings.ts';

const OWNER_BITS = 0o700;
const OTHERS_BITS = 0o077;

/** A folder whose permissions differ from those at the last sync. A side that is named gets `mode`. */
export interface ModeStep {
  path: string;
  mode: number;
  here: boolean;
  there: boolean;
}

/** For the folders that both sides have. A sync must enter them, so the owner's bits take no part. */
export function planFolderModes({ local, vault, state }: Listings): ModeStep[] {
  const steps: ModeStep[] = [];
  for (const [path, here] of local.folderModes) {
    if (!vault.folders.has(path) || isLeftOut(local, path)) continue;
    const { mode: there, record } = vault.folderModes.get(path) ?? {};
    const synced = state.folderModes.get(path);
    if (synced?.here === here && synced.there === there && synced.record === record) continue;
    const mode = modeFor(here, there, synced, vault.lostRecords);
    const isNew = (now: number | undefined): boolean =>
      mode !== undefined && (now === undefined || (now | OWNER_BITS) !== (mode | OWNER_BITS));
    steps.push({ path, mode: mode ?? here, here: isNew(here), there: isNew(there) });
  }
  return steps;
}

/** Undefined if each side keeps what it has. */
function modeFor(
  here: number,
  there: number | undefined,
  synced: SyncedFolder | undefined,
  lostRecords: ReadonlySet<string>,
): number | undefined {
  const isSetHere = synced?.here !== here;
  if (there === undefined) return synced && isSetHere ? here : undefined;
  if (synced?.there === there) return isSetHere ? here : undefined;
  if (!isSetHere && !lostRecords.has(synced?.record ?? '')) return there;
  // Nothing shows which is meant, so others get no access that either side denies.
  return there & (here | ~OTHERS_BITS);
}

/** Both sides have the folder, and the listings have its modes. */
export function markFolderSynced({ local, vault, state }: Listings, path: string): void {
  const here = local.folderModes.get(path);
  const { mode: there, record } = vault.folderModes.get(path) ?? {};
  state.folders.add(path);
  if (here !== undefined) state.folderModes.set(path, { here, there, record });
}
