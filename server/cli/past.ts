import { InvalidArgumentError, Option } from 'commander';
import {
  type Change,
  count,
  describeChange,
  describeDoubt,
  type EditOptions,
  failuresOf,
  type HistoryRestoreReport,
  messageOf,
  type PastVault,
  parsePoint,
  pointBefore,
  quote,
  type Vault,
} from '../../web/engine/index.ts';
import { edit } from './editing.ts';
import { isoTime, localTime, SHORT_ID_DIGITS } from './entry-text.ts';
import { PartlyDone } from './failures.ts';
import { printResult, warn } from './output.ts';
import { alignColumns } from './terminal-text.ts';
import { type VaultOptions, withVault } from './vault-access.ts';

// What the commands that show history, or can be undone through it, have in common.

export interface PastOptions extends VaultOptions {
  at?: string;
}

export function atOption(what = 'as it was'): Option {
  return new Option(
    '--at <TIME>',
    `${what} at TIME: ISO 8601, a date, an age such as 3d, a change’s ID, or before:ID`,
  ).argParser(point);
}

export function point(text: string): string {
  try {
    parsePoint(text);
    return text;
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

/** As `withVault`, for reading. `past` is the vault at --at, if that is given. */
export function withVaultAt(
  options: PastOptions,
  task: (vault: Vault, past: PastVault | undefined) => Promise<void>,
): Promise<void> {
  const { at } = options;
  // A change that cannot be read may lie before any time, but before no change that can be read.
  const ignoreNewer = at !== undefined && 'id' in parsePoint(at);
  return withVault({ ...options, ignoreNewer }, async (vault) =>
    task(vault, at === undefined ? undefined : await vault.history.at(at)),
  );
}

/** As `edit`. It also gives the point just before the change, unless nothing was changed. */
export async function undoableEdit<Result>(
  vault: Vault,
  change: (options: EditOptions) => Promise<Result>,
): Promise<{ result: Result; before: string | null }> {
  let before: string | null = null;
  const result = await edit(vault, change, (id) => {
    before = pointBefore(id.slice(0, SHORT_ID_DIGITS));
  });
  return { result, before };
}

/** The line that says how to undo a change, if one was made. `command` lacks its --at. */
export async function undoLines(
  vault: Vault,
  before: string | null,
  command: string,
): Promise<string[]> {
  if (before === null) return [];
  const historyDays = await vault.historyDaysInForce();
  const period = historyDays === 0 ? 'before the next gc' : `within ${count(historyDays, 'day')}`;
  return [`To undo it ${period}: strew ${command} --at ${before}`];
}

/** A vault's path as one word for a shell, which no command takes for an option. */
export function shellWord(path: string): string {
  const word = path === '' || path.startsWith('-') ? `/${path}` : path;
  return /^[\w./@%+,:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function changeLines(changes: readonly Change[]): string[] {
  const rows = changes.map((it) => {
    const isUnread = it.kind === 'newer-format';
    const remarks = [describeDoubt(it), !it.canUndo && !isUnread && 'history begins after it'];
    const remark = remarks.filter(Boolean).join('; ');
    return [
      it.id.slice(0, SHORT_ID_DIGITS),
      isUnread ? '?' : localTime(it.time),
      `${isSuspect(it) ? '! ' : ''}${describeChange(it)}${remark && ` (${remark})`}`,
    ];
  });
  return alignColumns([['ID', 'TIME', 'CHANGE'], ...rows], []);
}

export function isSuspect({ kind }: Change): boolean {
  return kind === 'false-snapshot' || kind === 'newer-format';
}

export function changeJson(change: Change): object {
  const { id, time, statedTime, kind, files, path, to = null, canUndo } = change;
  return {
    id,
    time: isoTime(time),
    statedTime: statedTime === undefined ? null : isoTime(statedTime),
    kind,
    files,
    path,
    to,
    before: canUndo ? pointBefore(id) : null,
    description: describeChange(change),
  };
}

/** Prints the result, with the command's own JSON `fields`, and fails if a file's data is gone. */
export async function concludeHistoryRestore(
  options: VaultOptions,
  report: HistoryRestoreReport,
  fields: object,
  lastLines: readonly string[] = [],
): Promise<void> {
  const { restored, files, unchangedFiles, removedFiles, skipped } = report;
  const failed = failuresOf(report);
  const names = restored.map(({ to }) => quote(to || '/')).join(', ');
  const summary = [
    restored.length > 0 ? `Restored ${names}: ${count(files, 'file')}.` : 'Restored nothing.',
    unchangedFiles > 0 && `Already the same: ${count(unchangedFiles, 'file')}.`,
    removedFiles > 0 && `Removed ${count(removedFiles, 'file')} that came later.`,
  ];
  await printResult(options, { ...fields, files, unchangedFiles, removedFiles, skipped, failed }, [
    ...skipped.map((path) => `Skipped ${quote(path)}: its name is taken.`),
    summary.filter(Boolean).join(' '),
    ...lastLines,
  ]);
  for (const { path, cause } of failed) warn(`${quote(path)}: ${cause}.`);
  if (failed.length > 0)
    throw new PartlyDone(`${count(failed.length, 'file')} may not be restored.`);
}
