import type { Command } from 'commander';
import type { GcProgress, GcReport, UnreadableFile } from '../../../web/engine/index.ts';
import { describeFreed, describeGcStep, describeWaiting } from '../../../web/engine/index.ts';
import { isoTime } from '../entry-text.ts';
import { PartlyDone } from '../failures.ts';
import { keepHeapSmall } from '../heap.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { printResult, warn } from '../output.ts';
import { withStatus } from '../progress.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

interface GcCommandOptions extends VaultOptions {
  now?: boolean;
  acceptLoss?: boolean;
}

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('free the space of removed files')
    .description(
      'Removes what has outlasted its retention, deletes the packs that nothing needs, and repacks ' +
        'stripes that are mostly unused. What history holds, by default for 30 days, stays. It is ' +
        'safe beside other devices, and may be stopped at any time.',
    )
    .option('--now', 'also erase history, for good: nothing that has been removed can come back')
    .option('--accept-loss', 'give up, for good, the lost data that keeps space from being freed')
    .addHelpText('after', examples('gc', 'gc --now'))
    .action(running(gc));
}

function gc(options: GcCommandOptions): Promise<void> {
  keepHeapSmall();
  return withVault(options, async (vault) => {
    const report = await withStatus((show) => {
      const onProgress = (progress: GcProgress): void =>
        show(progress.done / (progress.total || 1), describeGcStep(progress));
      const { now, acceptLoss = false } = options;
      return vault.gc({ now, acceptLoss, giveUp: () => acceptLoss, onProgress });
    });
    const lines = [describeFreed(report)];
    if (report.waiting)
      lines.push(describeWaiting(report.waiting), '"strew gc --now" erases it for good.');
    await printResult(options, toJson(report), lines);
    const [first, ...others] = report.left;
    for (const sentence of others) warn(sentence);
    if (first === undefined) return;
    if (report.unreadableFiles[0]?.isLost) {
      throw new PartlyDone(`${first} "strew gc --accept-loss" deletes it for good.`);
    }
    const isDamaged = report.unreadableFiles.length + report.unreadableStripes > 0;
    // A scheduled run with append-only tokens would otherwise succeed for ever, and free nothing.
    if (isDamaged || report.deletedPacks === 0) throw new PartlyDone(first);
    warn(first);
  });
}

function toJson(report: GcReport): object {
  const { freedBytes, deletedPacks, repackedStripes, left: remaining } = report;
  const { expiredTrash, expiredVersions, expiredUploads, waiting } = report;
  return {
    freedBytes,
    deletedPacks,
    repackedStripes,
    expiredTrash,
    expiredVersions,
    expiredUploads,
    expiredLinks: report.expiredLinks,
    waiting: waiting ? { bytes: waiting.bytes, until: isoTime(waiting.until) } : null,
    markedStripes: report.markedStripes,
    doubtsClock: report.doubtsClock,
    remaining,
    unreadableFiles: report.unreadableFiles.map(fileToJson),
    givenUpFiles: report.givenUpFiles.map(fileToJson),
  };
}

function fileToJson({ path, version, isCurrent, isTrashed }: UnreadableFile): object {
  return { path, version, current: isCurrent, trashed: isTrashed };
}
