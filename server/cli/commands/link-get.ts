import { readdir } from 'node:fs/promises';
import {
  cleanPath,
  mayLeadOutside,
  metaOf,
  openLink,
  quote,
  type SharedEntry,
  type SharedFile,
  type SharedFiles,
  StrewError,
} from '../../../web/engine/index.ts';
import { ignoring } from '../../node/util/files.ts';
import { entryJson, entryLines } from '../entry-text.ts';
import { failingAs } from '../failures.ts';
import { targetFor } from '../local/link-target.ts';
import { restoreFile } from '../local/restore-file.ts';
import { restoreFolder, type StoredFolder } from '../local/restore-folder.ts';
import type { RestoreReport } from '../local/restore-report.ts';
import { printResult, warn } from '../output.ts';
import { askLinkPassword } from '../passphrase.ts';
import { counted, withProgress } from '../progress.ts';
import { concludeRestore, copyToOutput, goesToOutput, refuseLink } from '../restoring.ts';
import { platformFor, type VaultOptions, warnOfProblem } from '../vault-access.ts';

interface LinkGetOptions extends VaultOptions {
  path?: string;
  overwrite?: boolean;
}

const HIDDEN = /(^|\/)\.(?!\.?(\/|$))/;
const HIDDEN_CAUSE = 'a hidden name needs a new or empty TARGET, or --overwrite';
const OUTSIDE_CAUSE = 'it is a symbolic link that may lead out of the folder';

export async function getFromLink(
  url: string,
  given: string | undefined,
  options: LinkGetOptions,
): Promise<void> {
  const { signal } = options;
  const isStreamed = given !== undefined && (await goesToOutput(given, options));
  await withLink(url, options, async (shared) => {
    const top = pick(shared, cleanPath(options.path ?? ''));
    if (top.type === 'file') refuseLink(top.path, top);
    if (isStreamed) {
      if (top.type === 'folder') {
        throw new StrewError(
          'invalid',
          'Only a file can go to standard output. Name one with --path.',
        );
      }
      await copyToOutput(shared.read([top], { signal, reuseBuffers: true }));
      return;
    }
    const restore = async (): Promise<RestoreReport> => {
      const target = await targetFor(given, top, options.overwrite ?? false);
      return top.type === 'file'
        ? getFile(shared, top, target, options)
        : getFolder(shared, top.path, target, options);
    };
    const report = await restore().catch(failingAs(`Cannot write to ${quote(given ?? top.name)}`));
    await concludeRestore(options, report);
  });
}

function getFile(
  shared: SharedFiles,
  file: SharedFile,
  target: string,
  options: LinkGetOptions,
): Promise<RestoreReport> {
  const { size } = file;
  const progress = { doneBytes: 0, totalBytes: size };
  const bytes = counted(
    shared.read([file], { signal: options.signal, reuseBuffers: true }),
    progress,
  );
  return withProgress(
    () => progress,
    () =>
      restoreFile(
        target,
        file,
        { bytes, size, ...metaOf(masked(file)) },
        { ...options, isForeign: true },
      ),
  );
}

async function getFolder(
  shared: SharedFiles,
  path: string,
  target: string,
  { overwrite, signal }: LinkGetOptions,
): Promise<RestoreReport> {
  // A stranger chose the names, and a folder in use may be a home folder with a shell's settings.
  const isGuarded =
    !overwrite && Boolean((await readdir(target).catch(ignoring('ENOENT')))?.length);
  const whyRefused = (entry: SharedEntry): string | undefined => {
    const inner = path === '' ? entry.path : entry.path.slice(path.length + 1);
    const { link } = entry;
    if (link !== undefined && mayLeadOutside(inner, link)) return OUTSIDE_CAUSE;
    return isGuarded && (HIDDEN.test(inner) || HIDDEN.test(link ?? '')) ? HIDDEN_CAUSE : undefined;
  };
  const all = shared.below(path);
  const stored: StoredFolder<SharedFile> = {
    batches: [{ entries: all.filter((entry) => !whyRefused(entry)).map(masked) }],
    readAll: (files) => shared.read(files, { signal, reuseBuffers: true }),
    isReachable: () => shared.isReachable(signal),
  };
  const report = await restoreFolder(target, stored, { path, overwrite, isForeign: true, signal });
  for (const entry of all) {
    const cause = whyRefused(entry);
    if (cause) report.failed.push({ path: entry.path, cause });
  }
  return report;
}

/** A stranger's modes get no more than the umask allows, and never lock the user out. */
function masked<Item extends SharedEntry>(entry: Item): Item {
  if (entry.mode === undefined) return entry;
  const least = entry.type === 'folder' ? 0o700 : 0o400;
  return { ...entry, mode: (entry.mode & ~process.umask()) | least };
}

export function listLinkContents(url: string, options: VaultOptions): Promise<void> {
  return withLink(url, options, async ({ name, type, entries: unsorted }) => {
    const entries = unsorted.toSorted((a, b) => (a.path < b.path ? -1 : 1));
    await printResult(
      options,
      { name, type, entries: entries.map(entryJson) },
      entryLines(entries, 'path'),
    );
  });
}

function pick(shared: SharedFiles, path: string): SharedEntry {
  const { type, name, created } = shared;
  if (type === 'folder' && path === '') return { type, name, path, modified: created };
  const entry = shared.find(path || name);
  if (entry) return entry;
  throw new StrewError('not-found', `There is no ${quote(path)} in the link.`);
}

async function withLink(
  url: string,
  options: VaultOptions,
  task: (shared: SharedFiles) => Promise<void>,
): Promise<void> {
  const { signal } = options;
  const shared = await openLink(await platformFor(options), url, {
    signal,
    askPassword: () => askLinkPassword(signal),
    onProblem: warnOfProblem,
  });
  try {
    await task(shared);
    const missing = shared.missing.map(({ provider, cause }) => `${provider}: ${cause}`);
    if (missing.length > 0) warn(`Done without ${missing.join('; ')}.`);
  } finally {
    shared.close();
  }
}
