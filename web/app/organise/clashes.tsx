import { lazy } from 'react';
import type { Clash, ClashChoice, Entry, Source, Vault } from '../../engine/index.ts';
import { abandonOnAbort, chosenNames } from '../../engine/index.ts';
import { keyOfEntry } from '../files/places.ts';
import type { Overlays } from '../state/overlays.ts';
import type { Choices } from './clash-dialog.tsx';

const ClashDialog = lazy(async () => ({
  default: (await import('./clash-dialog.tsx')).ClashDialog,
}));

/** Asks what to do about each, if there are any. Cancelling throws an AbortError. */
export async function askAboutClashes(
  overlays: Overlays,
  clashes: Clash[],
  signal: AbortSignal,
  newer: ReadonlySet<Clash> = new Set(),
): Promise<(clash: Clash) => ClashChoice> {
  const choices =
    clashes.length === 0
      ? new Map<string, ClashChoice>()
      : await overlays.ask<Choices>(
          (answer) => <ClashDialog clashes={clashes} newer={newer} onAnswer={answer} />,
          signal,
        );
  if (!choices) throw new DOMException('It was cancelled.', 'AbortError');
  // Another device can cause a clash while the user decides. Keeping both loses nothing.
  return (clash) => {
    const choice = choices.get(keyOfEntry(clash)) ?? 'keep-both';
    return choice === 'new-version' && !clash.canMerge ? 'keep-both' : choice;
  };
}

/**
 * For one upload, which may ask again: after waiting in the queue, and at each retry. The answers
 * hold, so it asks only about what is new. What the vault holds already is no clash.
 */
export function clashSettler(
  vault: Vault,
  overlays: Overlays,
  isResumed: boolean,
): (sources: Source[], signal: AbortSignal) => Promise<Source[]> {
  /** Where each path goes. Undefined for those that are skipped. */
  const settled = new Map<string, string | undefined>();
  /** The files that get a new version, if they differ. */
  const replaced = new Set<string>();
  return async (sources, signal) => {
    const placed = (): { path: string; type: Source['type']; source: Source }[] =>
      sources.flatMap((source) => {
        const path = settled.has(source.path) ? settled.get(source.path) : source.path;
        return path === undefined ? [] : { path, type: source.type, source };
      });
    // Another device may have taken a name, or changed a file, since the page last looked.
    await abandonOnAbort(vault.refresh(), signal);
    const items = placed();
    const mayHaveStored = isResumed || settled.size > 0 || (await resumesAny(vault, sources));
    const own = new Map(mayHaveStored ? items.map(({ path, source }) => [path, source]) : []);
    const isKnown = ({ path, existing, canMerge }: Clash): boolean =>
      canMerge && (replaced.has(existing.path) || looksStored(own.get(path), existing));
    const clashes = await vault.clashes.ofUpload(items, { signal });
    const unknown = clashes.filter((clash) => !isKnown(clash));
    for (const path of await withSameContent(vault, unknown, items, signal)) replaced.add(path);
    const open = unknown.filter((clash) => !isKnown(clash));
    const newer = await withNewerWork(vault, open, items, signal);
    const answerTo = await askAboutClashes(overlays, open, signal, newer);
    // The answer is about the version that was shown. One that arrives later stays current.
    await vault.ancestry.allowReplacing(
      open.flatMap((it) =>
        it.existing.type === 'file' && answerTo(it) === 'new-version' ? it.existing : [],
      ),
    );
    const onClash = (clash: Clash): ClashChoice => {
      const choice = isKnown(clash) ? 'new-version' : answerTo(clash);
      if (choice === 'new-version') replaced.add(clash.existing.path);
      return choice;
    };
    const kept =
      clashes.length === 0 ? items : await vault.clashes.resolve(items, onClash, { signal });
    for (const { source } of items) settled.set(source.path, undefined);
    for (const { source, path } of kept) settled.set(source.path, path);
    return placed().map(({ source, path }) => ({ ...source, path }));
  };
}

/** The paths at which the vault has the very file that is uploaded. */
async function withSameContent(
  vault: Vault,
  clashes: readonly Clash[],
  items: readonly { path: string; source: Source }[],
  signal: AbortSignal,
): Promise<string[]> {
  const paths = new Set(clashes.map(({ path }) => path));
  const sources = items.flatMap(({ path, source }) => (paths.has(path) ? { ...source, path } : []));
  const same: string[] = [];
  if (sources.length === 0) return same;
  for await (const { source, state } of vault.previewUpload(sources, { signal }))
    if (state === 'unchanged' || state === 'attributes') same.push(source.path);
  return same;
}

/** The clashes where the vault's file has changes that the uploaded one lacks. */
async function withNewerWork(
  vault: Vault,
  clashes: readonly Clash[],
  items: readonly { path: string; source: Source }[],
  signal: AbortSignal,
): Promise<Set<Clash>> {
  const sources = new Map(items.map(({ path, source }) => [path, source]));
  const newer = new Set<Clash>();
  for (const clash of clashes) {
    const { existing } = clash;
    const source = sources.get(clash.path);
    if (existing.type !== 'file' || source?.type !== 'file') continue;
    if (await vault.ancestry.isNewerThan(existing, source, signal)) newer.add(clash);
  }
  return newer;
}

/** Dropping the same files again resumes an unfinished upload too. */
async function resumesAny(vault: Vault, sources: Source[]): Promise<boolean> {
  return (await vault.pendingUploads()).some((upload) => chosenNames(upload, sources).length > 0);
}

function looksStored(source: Source | undefined, existing: Entry): boolean {
  if (source?.type !== 'file' || existing.type !== 'file') return false;
  return source.size === existing.size && source.modified === existing.modified;
}
