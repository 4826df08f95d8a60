import { count, type Vault } from '../../engine/index.ts';
import { confirm } from '../parts/confirm.tsx';
import type { Overlays } from '../state/overlays.ts';

/** Asks before a deletion, and says for how long history can undo it. */
export async function confirmDeletion(
  vault: Vault,
  overlays: Overlays,
  title: string,
  effect: string,
): Promise<boolean> {
  const { historyDays } = await vault.retention.get();
  const afterwards =
    historyDays === 0
      ? 'History is kept for 0 days, so this may be final the next time you free space, under Health.'
      : `History can undo this for ${count(historyDays, 'day')}, and the room stays taken at least that long. “Erase history”, under Health, makes it final sooner.`;
  return confirm(overlays, title, 'Delete', `${effect} ${afterwards}`);
}
