import { count, formatBytes, quote, StrewError } from '../../web/engine/index.ts';
import { PartlyDone } from './failures.ts';
import { isStandardOutput } from './local/restore-file.ts';
import type { RestoreReport } from './local/restore-report.ts';
import { printResult, warn, writeOutput } from './output.ts';

// What `get`, `link get` and `mirror restore` have in common.

export async function goesToOutput(target: string, { json }: { json?: boolean }): Promise<boolean> {
  if (!(await isStandardOutput(target))) return false;
  if (!json) return true;
  throw new StrewError('invalid', 'The file and --json cannot both go to standard output.');
}

/** For where only bytes can go. */
export function refuseLink(path: string, { link }: { link?: string | undefined }): void {
  if (link === undefined) return;
  throw new StrewError(
    'invalid',
    `${quote(path)} is a symbolic link to ${quote(link)}, and has no content of its own.`,
  );
}

/** It stops, with no error, when the reader has gone. Gives whether all was taken. */
export async function copyToOutput(bytes: AsyncIterable<Uint8Array>): Promise<boolean> {
  for await (const part of bytes) if (!(await writeOutput(part))) return false;
  return true;
}

/** Prints the result, with the command's own JSON `fields`, and fails if anything fell short. */
export async function concludeRestore(
  options: { json?: boolean },
  report: RestoreReport,
  fields: object = {},
  otherShortfall: string | false = false,
): Promise<void> {
  const { target, files, bytes, unchangedFiles, renamed, failed, setAside, metaFaults } = report;
  if (metaFaults.length > 0) {
    warn(
      `Cannot set the time, permissions, owner or hard link of ${count(metaFaults.length, 'entry', 'entries')}: ` +
        `${metaFaults[0]}. The content is restored.`,
    );
  }
  for (const it of renamed) warn(`Restored ${quote(it.path)} as ${quote(it.target)}: ${it.cause}.`);
  for (const { path, folder } of setAside)
    warn(`A folder was in the way of ${quote(path)}, and is now ${quote(folder)}.`);
  for (const { path, cause } of failed) warn(`Left out ${quote(path)}: ${cause}.`);
  const same = unchangedFiles > 0 ? ` Already the same: ${count(unchangedFiles, 'file')}.` : '';
  await printResult(options, { ...fields, target, files, bytes, unchangedFiles, renamed, failed }, [
    `Wrote ${quote(target)}: ${count(files, 'file')}, ${formatBytes(bytes)}.${same}`,
  ]);
  const shortfalls = [
    failed.length > 0 && `Left out ${count(failed.length, 'entry', 'entries')}; restored the rest.`,
    report.needsOverwrite && '--overwrite replaces the local files that were kept.',
    renamed.length > 0 && `Gave ${count(renamed.length, 'entry', 'entries')} a substitute name.`,
    otherShortfall,
  ].filter((it) => it !== false);
  if (shortfalls.length > 0) throw new PartlyDone(shortfalls.join(' '));
}
