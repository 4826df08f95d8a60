import { lazy } from 'react';
import type { Clash, Source, Vault } from '../../engine/index.ts';
import type { Overlays } from '../drive/overlays.ts';
import { keyOfEntry } from '../files/places.ts';
import type { Choice, Choices } from './clash-dialog.tsx';

const ClashDialog = lazy(async () => ({
  default: (await import('./clash-dialog.tsx')).ClashDialog,
}));

/** Asks what to do about each, if there are any. Cancelling throws an AbortError. */
export async function askAboutClashes(
  overlays: Overlays,
  clashes: Clash[],
  signal: AbortSignal,
): Promise<(clash: Clash) => Choice> {
  const choices =
    clashes.length === 0
      ? new Map<string, Choice>()
      : await overlays.ask<Choices>(
          (answer) => <ClashDialog clashes={clashes} onAnswer={answer} />,
          signal,
        );
  if (!choices) throw new DOMException('It was cancelled.', 'AbortError');
  // Another device can cause a clash while the user decides. Keeping both loses nothing.
  return (clash) => {
    const choice = choices.get(keyOfEntry(clash)) ?? 'keep-both';
    return choice === 'new-version' && !clash.canMerge ? 'keep-both' : choice;
  };
}

/** For one upload. A retry keeps the first try's answers, and so takes up what that has stored. */
export function clashSettler(
  vault: Vault,
  overlays: Overlays,
): (sources: Source[], signal: AbortSignal) => Promise<Source[]> {
  /** Where each path goes. Undefined for those that are skipped. */
  const settled = new Map<string, string | undefined>();
  return async (sources, signal) => {
    const items = sources
      .filter(({ path }) => !settled.has(path))
      .map(({ path, type }) => ({ path, type, given: path }));
    const clashes = await vault.clashes.ofUpload(items, { signal });
    const onClash = await askAboutClashes(overlays, clashes, signal);
    const kept =
      clashes.length === 0 ? items : await vault.clashes.resolve(items, onClash, { signal });
    for (const { given } of items) settled.set(given, undefined);
    for (const { given, path } of kept) settled.set(given, path);
    return sources.flatMap((source) => {
      const path = settled.get(source.path);
      return path === undefined ? [] : { ...source, path };
    });
  };
}
