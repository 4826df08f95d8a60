import { lazy } from 'react';
import type { Clash } from '../../engine/index.ts';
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
