import type { Command } from 'commander';
import {
  type ClashChoice,
  cleanPath,
  count,
  type Entry,
  quote,
  StrewError,
  type TrashItem,
} from '../../../web/engine/index.ts';
import { nonEmpty } from '../arguments.ts';
import { edit, printMoves, refuseClash } from '../editing.ts';
import { isoTime, localTime, SHORT_ID_DIGITS, sizeText, withSlash } from '../entry-text.ts';
import { clashOption, examples, running, withCopiesOption, withVaultOptions } from '../options.ts';
import { printResult } from '../output.ts';
import {
  atOption,
  concludeHistoryRestore,
  type PastOptions,
  undoableEdit,
  undoLines,
  withVaultAt,
} from '../past.ts';
import { alignColumns } from '../terminal-text.ts';
import { type VaultOptions, warnOfAbsentProviders, withVault } from '../vault-access.ts';

const TRASH_ID = 'only what has this id in "strew trash ls"';

interface TrashOptions extends PastOptions {
  id?: string;
  onClash?: ClashChoice;
}

export function define(trash: Command): void {
  withVaultOptions(trash)
    .summary('move to the trash, list it, restore from it or empty it')
    .description(
      'What is in the trash keeps its space, and can be restored until it is removed or ' +
        '"strew gc" finds it expired. History then keeps it for a time, and --at reaches it there.',
    )
    .addHelpText('after', examples('trash add Photos', 'trash ls', 'trash restore Photos'));

  trash
    .command('add')
    .description('move files and folders to the trash')
    .argument('<PATH...>', 'files or folders in the vault')
    .action(running(addToTrash));

  withCopiesOption(trash.command('ls', { isDefault: true }))
    .description('list the trash, newest first')
    .addOption(atOption())
    .action(running(listTrash));

  trash
    .command('restore')
    .description('put items back where they were')
    .argument('[PATH...]', 'where each was; of several from one path, the newest is taken')
    .option('--id <ID>', TRASH_ID, nonEmpty)
    .addOption(clashOption('fail, and restore nothing'))
    .addOption(atOption('from the trash as it was'))
    .action(running(restoreFromTrash));

  trash
    .command('rm')
    .description('remove items, which history keeps for a time')
    .argument('[PATH...]', 'where each was')
    .option('--id <ID>', TRASH_ID, nonEmpty)
    .action(running(removeFromTrash));

  trash
    .command('empty')
    .description('remove everything in it, which history keeps for a time')
    .action(running(emptyTrash));
}

function addToTrash(paths: readonly string[], options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const entries: Entry[] = [];
    for (const path of paths) entries.push(await vault.get(path));
    const items = await edit(vault, (it) => vault.trash.add(entries, it));
    const lines = items.map(({ path }) => `Moved ${quote(path)} to the trash.`);
    await printResult(options, { items: items.map(toJson) }, lines);
  });
}

function listTrash(options: PastOptions): Promise<void> {
  return withVaultAt(options, async (vault, past) => {
    const items = await (past?.trash() ?? vault.trash.list());
    const rows = items.map(({ id, entry, trashed, expires, path }) => [
      id.slice(0, SHORT_ID_DIGITS),
      sizeText(entry),
      localTime(trashed),
      expires === undefined ? 'never' : localTime(expires),
      withSlash(path, entry),
    ]);
    warnOfAbsentProviders(vault);
    const table = alignColumns([['ID', 'SIZE', 'TRASHED', 'EXPIRES', 'PATH'], ...rows], [1]);
    const lines = items.length > 0 ? table : ['The trash is empty.'];
    await printResult(options, { items: items.map(toJson) }, lines);
  });
}

function restoreFromTrash(paths: readonly string[], options: TrashOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const { id, onClash = refuseClash } = options;
    const past = options.at === undefined ? undefined : await vault.history.at(options.at);
    const all = await (past?.trash() ?? vault.trash.list());
    const items = findItems(all, paths, id, (matches) => matches.slice(0, 1));
    if (past) {
      const entries = items.map(({ entry }) => entry);
      const report = await edit(vault, (it) =>
        vault.history.restore(past, entries, { ...it, onClash }),
      );
      return concludeHistoryRestore(options, report, {
        paths: report.restored.map(({ to }) => to),
      });
    }
    const report = await edit(vault, (it) => vault.trash.restore(items, { ...it, onClash }));
    await printMoves(options, 'Restored', report);
  });
}

function removeFromTrash(paths: readonly string[], options: TrashOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const items = findItems(await vault.trash.list(), paths, options.id, (matches, path) => {
      if (matches.length === 1) return matches;
      const cause = `The trash has ${matches.length} items from ${quote(path)}.`;
      throw new StrewError('invalid', `${cause} Choose one with --id.`);
    });
    // What was trashed together shares its short id, so one row's id would take the others along.
    if (paths.length === 0 && items.length > 1) {
      const cause = `${items.length} items in the trash have the id ${quote(options.id ?? '')}.`;
      throw new StrewError('invalid', `${cause} Name the paths to remove as well.`);
    }
    const { result: files, before } = await undoableEdit(vault, (it) =>
      vault.trash.delete(items, it),
    );
    await printResult(options, { items: items.map(toJson), files, before }, [
      `Removed ${count(items.length, 'item')}, with ${count(files, 'file')}.`,
      ...(await undoLines(vault, before, 'trash restore PATH')),
    ]);
  });
}

function emptyTrash(options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    const { result: files, before } = await undoableEdit(vault, (it) => vault.trash.empty(it));
    await printResult(options, { files, before }, [
      `Emptied the trash of ${count(files, 'file')}.`,
      ...(await undoLines(vault, before, 'trash restore PATH')),
    ]);
  });
}

/** `pick` chooses among the items from one path, which come newest first. */
function findItems(
  all: readonly TrashItem[],
  paths: readonly string[],
  id: string | undefined,
  pick: (matches: TrashItem[], path: string) => TrashItem[],
): TrashItem[] {
  if (paths.length === 0 && !id) throw new StrewError('invalid', 'Name a path, or give --id.');
  const items = all.filter(
    (item) => !id || item.id === id || item.id.slice(0, SHORT_ID_DIGITS) === id,
  );
  const missing = (what: string): StrewError =>
    new StrewError('not-found', `The trash has nothing ${what}. "strew trash ls" lists it.`);
  if (id && items.length === 0) throw missing(`with the id ${quote(id)}`);
  if (paths.length === 0) return items;
  return paths.flatMap((typed) => {
    const path = cleanPath(typed);
    const exact = items.filter((item) => item.path === path);
    const matches =
      exact.length > 0 ? exact : items.filter((item) => item.path.normalize() === path.normalize());
    if (matches.length === 0) throw missing(`from ${quote(typed)}`);
    return pick(matches, typed);
  });
}

function toJson({ id, path, entry, trashed, expires }: TrashItem): object {
  const size = entry.type === 'file' ? entry.size : undefined;
  const end = expires === undefined ? null : isoTime(expires);
  return { id, type: entry.type, path, size, trashed: isoTime(trashed), expires: end };
}
