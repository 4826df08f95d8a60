import * as v from 'valibot';
import { KeptHandles } from '../../platform/kept-handles.ts';
import { forget, type Lifetime, recall, remember } from '../state/remembered.ts';

// The device holds one kit and each tab another. They may be of different vaults.

const Notes = v.object({
  vault: v.string(),
  /** Why the user has still to save the kit as a file. */
  unsaved: v.optional(v.picklist(['created', 'changed'])),
  /** Whether the vault is known to have another passphrase than the kit is sealed with. */
  isPassphraseChanged: v.boolean(),
});

/** What must be known of a kit while it is sealed. None of it is secret. */
export type KitNotes = v.InferOutput<typeof Notes>;

export interface StoredKit {
  /** The kit, sealed or not. */
  text: string;
  lifetime: Lifetime;
  /** Undefined for a kit that an earlier Strew stored. */
  notes: KitNotes | undefined;
}

export function readKit(lifetime: Lifetime): StoredKit | undefined {
  const text = recall('kit', lifetime);
  if (text === undefined) return undefined;
  const notes = v.safeParse(
    v.pipe(v.string(), v.parseJson(), Notes),
    recall('kit-notes', lifetime),
  );
  return { text, lifetime, notes: notes.success ? notes.output : undefined };
}

/** The tab's own, unless the device has a kit of the same vault, which every tab keeps current. */
export function recallKit(): StoredKit | undefined {
  const [tab, device] = [readKit('tab'), readKit('device')];
  const isSameVault = tab?.notes !== undefined && tab.notes.vault === device?.notes?.vault;
  return isSameVault ? device : (tab ?? device);
}

export function storeKit({ text, lifetime, notes }: StoredKit): void {
  remember('kit', text, lifetime);
  remember('kit-notes', JSON.stringify(notes), lifetime);
}

export function forgetKit(lifetime: Lifetime): void {
  forget('kit', lifetime);
  forget('kit-notes', lifetime);
}

export function forgetKitsOf(vault: string): void {
  void new KeptHandles(vault).forgetAll();
  for (const lifetime of ['tab', 'device'] as const) {
    if (readKit(lifetime)?.notes?.vault === vault) forgetKit(lifetime);
  }
}
