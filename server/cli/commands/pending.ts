import type { Command } from 'commander';
import {
  formatBytes,
  joinPath,
  type PendingUpload,
  quote,
  StrewError,
} from '../../../web/engine/index.ts';
import { nonEmpty } from '../arguments.ts';
import { codingJson } from '../coding-text.ts';
import { isoTime, SHORT_ID_DIGITS } from '../entry-text.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { printResult } from '../output.ts';
import { type VaultOptions, withVault } from '../vault-access.ts';

interface PendingOptions extends VaultOptions {
  discard?: string;
}

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('list or discard unfinished uploads')
    .description('Lists unfinished uploads, from any device. The same "put" again resumes one.')
    .option('--discard <ID>', 'give one up; the files that it has stored stay', nonEmpty)
    .addHelpText('after', examples('pending', 'pending --discard 3fa1c09b'))
    .action(running(pending));
}

function pending(options: PendingOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const uploads = await vault.pendingUploads();
    const { discard } = options;
    if (discard === undefined) {
      const lines = uploads.length > 0 ? uploads.map(lineOf) : ['No upload is unfinished.'];
      return printResult(options, { uploads: uploads.map(toJson) }, lines);
    }
    const [upload, other] = uploads.filter(({ id }) => id.startsWith(discard));
    if (!upload || other) {
      throw new StrewError(
        'not-found',
        `${quote(discard)} is not the id of one unfinished upload. "strew pending" lists them.`,
      );
    }
    await vault.discardUpload(upload.id);
    await vault.settled();
    await printResult(options, { discarded: toJson(upload) }, [
      `Discarded the upload of ${pathsOf(upload)}. "strew gc" frees its space.`,
    ]);
  });
}

function lineOf(upload: PendingUpload): string {
  const amount = `${formatBytes(upload.doneBytes)} of ${formatBytes(upload.totalBytes)}`;
  return `${upload.id.slice(0, SHORT_ID_DIGITS)}  ${amount}  ${pathsOf(upload)}`;
}

function pathsOf({ folder, names }: PendingUpload): string {
  return names.map((name) => quote(joinPath(folder, name))).join(', ');
}

function toJson(upload: PendingUpload): object {
  const { id, folder, names, time, coding, totalFiles, totalBytes, doneBytes } = upload;
  const paths = names.map((name) => joinPath(folder, name));
  return {
    id,
    paths,
    updated: isoTime(time),
    coding: codingJson(coding),
    totalFiles,
    totalBytes,
    doneBytes,
  };
}
