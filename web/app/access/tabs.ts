import type { KitSeal } from '../../engine/index.ts';
import type { KitNotes } from './kit-storage.ts';

/** What one tab has just stored. */
export interface KitMessage {
  type: 'kit';
  vault: string;
  /** Left out by a tab whose own kit is out of date. */
  kit: string | undefined;
  seal: (Pick<KitSeal, 'key' | 'stretching'> & { passphraseId: string | undefined }) | undefined;
  /** Left out by a tab that has only opened the vault. */
  saving: Pick<KitNotes, 'unsaved'> | undefined;
}

export type TabMessage = KitMessage | { type: 'lock' | 'close'; vault: string };

let channel: BroadcastChannel | undefined;

function openChannel(): BroadcastChannel {
  channel ??= new BroadcastChannel('strew-tabs');
  return channel;
}

export function tellOtherTabs(message: TabMessage): void {
  openChannel().postMessage(message);
}

export function listenToOtherTabs(listener: (message: TabMessage) => void): void {
  openChannel().addEventListener('message', ({ data }) => listener(data));
}
