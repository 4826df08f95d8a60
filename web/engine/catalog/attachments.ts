import { byPosition, type StoredData } from './changes.ts';
import type { AttachedRow, FileRow, Keyed } from './rows.ts';

// A version's attachments come with it, or later in rows that share its key. Those never add or
// reorder a version, so they cannot undo what another device does to the file at the same time.

/** The name of the one attachment that can be made again, and whose loss is no loss. */
export const THUMBNAIL = 'thumbnail';

/** The version with what was attached to it later. The last of a name holds. */
export function withAttached(row: FileRow, attached: readonly AttachedRow[]): FileRow {
  const later = attached.toSorted(byPosition).map(({ attachments }) => attachments);
  const attachments = Object.assign({}, row.version.attachments, ...later);
  return { ...row, version: { ...row.version, attachments } };
}

/** What must be kept for a version. `facts` are those of its key. A replaced thumbnail is left out. */
export function attachmentsOf(
  row: FileRow,
  facts: readonly Keyed[],
): [name: string, data: StoredData][] {
  const attached = facts.flatMap((it) => (it.row?.type === 'attached' ? it.row : []));
  if (attached.length === 0) return Object.entries(row.version.attachments ?? {});
  const thumbnail = withAttached(row, attached).version.attachments?.[THUMBNAIL];
  return [row.version, ...attached]
    .flatMap(({ attachments = {} }) => Object.entries(attachments))
    .filter(([name, data]) => name !== THUMBNAIL || data === thumbnail);
}
