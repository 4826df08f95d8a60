import { lazy } from 'react';
import type { Clash, ClashChoice } from '../../engine/index.ts';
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
