import { count, formatBytes, formatDay } from '../util/index.ts';
import { PENDING_DAYS } from './collector.ts';
import type { GcProgress, GcReport, Waiting } from './report.ts';
import { nameOf, type UnreadableFile } from './unreadable.ts';

// The sentences that the page and the command line both use for a collection.

export function describeGcStep({ step, done, total }: GcProgress): string {
  if (step === 'looking') return 'Looking for unused data';
  return step === 'deleting'
    ? `Deleting: ${done} of ${count(total, 'pack')}`
    : `Repacking: ${done} of ${count(total, 'stripe')}`;
}

export function describeFreed(report: GcReport): string {
  const { freedBytes, deletedPacks, repackedStripes, expiredUploads } = report;
  const { expiredTrash, expiredVersions, expiredLinks } = report;
  const repacked = repackedStripes > 0 ? `, repacked ${count(repackedStripes, 'stripe')}` : '';
  const freed =
    deletedPacks + repackedStripes === 0
      ? 'Nothing was freed.'
      : `Freed ${report.mayFreeLess ? 'at most ' : ''}${formatBytes(freedBytes)} at the providers: deleted ${count(deletedPacks, 'pack')}${repacked}.`;
  return [
    freed,
    report.mayFreeLess && 'Storage that deduplicates frees only the parts that nothing else uses.',
    ...report.givenUpFiles.map((file) => `Gave up ${nameOf(file)}.`),
    expiredTrash > 0 && `Deleted ${count(expiredTrash, 'expired item')} from the trash.`,
    expiredVersions > 0 && `Deleted ${count(expiredVersions, 'expired version')}.`,
    expiredLinks > 0 && `Revoked ${count(expiredLinks, 'expired link')}.`,
    expiredUploads > 0 &&
      `Discarded ${count(expiredUploads, 'upload')} left unfinished for ${PENDING_DAYS} days.`,
    report.markedStripes > 0 &&
      `Marked ${count(report.markedStripes, 'unused stripe')}, for a run to delete once a day has passed: WebDAV and rclone can show changes late.`,
    report.doubtsClock &&
      'Some things that seem old enough are kept, in case this device’s clock is wrong: only the days ' +
        'that it has counted itself apply. Using the vault weekly keeps that count going.',
  ]
    .filter(Boolean)
    .join(' ');
}

export function describeWaiting(
  { bytes, until, watchedSince }: Waiting,
  format = formatDay,
): string {
  const why =
    watchedSince === undefined
      ? ''
      : ` This device counts from ${format(watchedSince)}, when it first saw those changes.`;
  return `History keeps ${formatBytes(bytes)} of removed files at the providers, the last of them until ${format(until)}.${why}`;
}

export function describeGivingUp(files: readonly UnreadableFile[]): string {
  const names = new Intl.ListFormat('en-GB').format(files.map(nameOf));
  return `This deletes ${names}. Other versions of the same path stay.`;
}
