import { readdir } from 'node:fs/promises';
import {
  cleanPath,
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
import { concludeRestore, copyToOutput, goesToOutput } from '../restoring.ts';
import { platformFor, type VaultOptions, warnOfProblem } from '../vault-access.ts';

interface LinkGetOptions extends VaultOptions {
  path?: string;
  overwrite?: boolean;
}

const HIDDEN = /(^|\/)\./;
const HIDDEN_CAUSE = 'a hidden name needs a new or empty TARGET, or --overwrite';

export async function getFromLink(
  url: string,
  given: string | undefined,
  options: LinkGetOptions,
): Promise<void> {
  const { signal } = options;
  const isStreamed = given !== undefined && (await goesToOutput(given, options));
  await withLink(url, options, async (shared) => {
    const top = pick(shared, cleanPath(options.path ?? ''));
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
    () => restoreFile(target, file, { bytes, size, ...metaOf(file) }, options),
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
  const isRefused = (entry: SharedEntry): boolean =>
    isGuarded && HIDDEN.test(entry.path.slice(path.length));
  const all = shared.below(path);
  const stored: StoredFolder<SharedFile> = {
    entries: all.filter((entry) => !isRefused(entry)),
    readAll: (files) => shared.read(files, { signal, reuseBuffers: true }),
    isReachable: () => shared.isReachable(signal),
  };
  const report = await restoreFolder(target, stored, { path, overwrite, signal });
  for (const entry of all.filter(isRefused))
    report.failed.push({ path: entry.path, cause: HIDDEN_CAUSE });
  return report;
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
