import { count, formatDay, quote } from '../util/index.ts';
import type { Change } from './changes.ts';
import type { HistoryRestoreReport } from './restore.ts';

// The sentences that the page and the command line both use for a change.

export function describeChange({ kind, files, path, to = '', removedFiles = 0 }: Change): string {
  const many = count(files, 'file');
  const what = path === '' ? (files > 0 ? many : 'folders') : nameOf(path, files);
  const alsoRemoved = removedFiles > 0 ? `, and removed ${count(removedFiles, 'file')}` : '';
  const within = path === '' ? '' : ` in ${quote(path)}`;
  switch (kind) {
    case 'stored':
      return `Stored ${files === 1 ? what : many + within}`;
    case 'made-folder':
      return `Made ${path === '' ? 'folders' : `the folder ${quote(path)}`}`;
    case 'removed':
      return `Removed ${what}`;
    case 'moved':
      return `Moved ${path === '' ? what : nameOf(path, files, 'from')} to ${quote(to || '/')}`;
    case 'trashed':
      return `Moved ${what} to the trash`;
    case 'restored':
      return `Restored ${what}${alsoRemoved}`;
    case 'removed-from-trash':
      return `Deleted ${what} from the trash`;
    case 'version-removed':
      return `Deleted a version of ${what}`;
    case 'expired':
      return `Deleted expired trash or versions of ${many}${within}`;
    case 'retention':
      return 'Changed the retention';
    case 'changed':
      return `Stored ${many}${within}${alsoRemoved}`;
    case 'false-snapshot':
      return 'A snapshot that does not agree with the changes before it';
    case 'start':
      return 'The oldest state that history keeps';
    case 'newer-format':
      return 'A change in a newer format, which this Strew cannot read';
  }
}

/** Why a change's time is an estimate; undefined if it is not. */
export function describeDoubt({ statedTime }: Change): string | undefined {
  return statedTime === undefined ? undefined : `its device’s clock said ${formatDay(statedTime)}`;
}

export function failuresOf({
  lost,
  doubtful,
}: HistoryRestoreReport): { path: string; cause: string }[] {
  return [
    ...lost.map((path) => ({ path, cause: 'its data has been freed' })),
    ...doubtful.map((path) => ({ path, cause: 'its data is marked to be freed, and may be lost' })),
  ];
}

/** A record does not tell whether a folder was the subject, or only some of its files. */
function nameOf(path: string, files: number, preposition = 'in'): string {
  return files > 1 ? `${count(files, 'file')} ${preposition} ${quote(path)}` : quote(path);
}
