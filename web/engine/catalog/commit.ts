import type { Session } from '../membership/index.ts';
import type { Catalog } from './catalog.ts';
import type { Changes } from './changes.ts';
import type { SnapshotMaker } from './snapshot-maker.ts';

export interface CommitParts {
  session: Session;
  catalog: Catalog;
  snapshots: SnapshotMaker;
}

/** Commits one record, and makes a snapshot if one is due. */
export function commitChange(
  { session, catalog, snapshots }: CommitParts,
  changes: Partial<Changes>,
): Promise<void> {
  return session.run(undefined, async (signal) => {
    await catalog.commit(changes, { signal });
    await snapshots.makeIfDue(signal);
  });
}
