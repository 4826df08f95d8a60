import { useSyncExternalStore } from 'react';
import type { Vault } from '../../engine/index.ts';
import { onAddressChange, readFragment } from './fragment.ts';

export { clearAddress, goTo, leaveOverlay, onAddressChange, replaceAddress } from './fragment.ts';

// The page's place is kept in the URL's fragment, which the browser sends to no server.

type AddressPart = 'secret' | 'setup' | 'view' | 'link' | 'pair' | HostPart | FilesPart | PagePart;
type HostPart = 'host' | 'set-up';
/** They stay while another page shows, so that "Files" leads back to the same place. */
type FilesPart = 'folder' | 'mode';

/** They mean nothing on another page. */
const PAGE_PARTS = ['search', 'preview', 'path', 'at', 'in'] as const;
type PagePart = (typeof PAGE_PARTS)[number];

const NAMING_PARTS: AddressPart[] = ['folder', 'path', 'preview', 'search'];
/** The shape of what `addressSeal` gives. */
const SEALED = /^[\w-]{80,}$/;

type Sealer = Pick<Vault, 'keyless' | 'addressSeal'>;
let openVault = (): Sealer | undefined => undefined;
/** Each sealing gives another token, and a link must stay the same while it is shown. */
const tokens = new Map<string, string>();

/**
 * The browser's history keeps addresses. So the vault seals search words, and with a passphrase all
 * names. Such an address opens on any device that has unlocked the vault.
 */
export function sealNamesWith(vault: typeof openVault): void {
  openVault = vault;
}

export function forgetSealedNames(): void {
  tokens.clear();
}

const sealerOf = (name: AddressPart): Sealer | undefined =>
  NAMING_PARTS.includes(name) ? openVault() : undefined;

const isSecret = (name: AddressPart, { keyless }: Sealer): boolean => name === 'search' || !keyless;

function encode(name: AddressPart, text: string): string {
  const vault = sealerOf(name);
  if (!vault || !isSecret(name, vault)) return toWellFormed(text);
  const token = tokens.get(text) ?? vault.addressSeal.seal(text);
  tokens.set(text, token);
  return token;
}

function decode(name: AddressPart, value: string): string {
  const vault = sealerOf(name);
  if (!vault || !SEALED.test(value)) return fromWellFormed(value);
  const text = vault.addressSeal.open(value);
  // Another vault's token names nothing here.
  if (text === undefined) return isSecret(name, vault) ? '' : value;
  if (!tokens.has(text)) tokens.set(text, value);
  return text;
}

/** An address cannot hold the unpaired surrogates of a name that is not UTF-8. No name holds NUL. */
function toWellFormed(value: string): string {
  return value.replace(/\p{Cs}/gu, (it) => `\0${it.charCodeAt(0).toString(16)}`);
}

function fromWellFormed(value: string): string {
  return value.replace(/\0(d[89a-f][0-9a-f]{2})/g, (_, unit) =>
    String.fromCharCode(Number.parseInt(unit, 16)),
  );
}

function parts(): URLSearchParams {
  return new URLSearchParams(readFragment());
}

/** Empty when the address has no such part. */
export function readAddressPart(name: AddressPart): string {
  return decode(name, parts().get(name) ?? '');
}

export function useAddressPart(name: AddressPart): string {
  return useSyncExternalStore(onAddressChange, () => readAddressPart(name));
}

/** A link to this page with one part changed. */
export function linkWith(name: AddressPart, value: string): string {
  return linkWithAll({ [name]: value });
}

export function linkWithout(...names: AddressPart[]): string {
  return linkWithAll(Object.fromEntries(names.map((name) => [name, ''])));
}

function linkWithAll(values: Partial<Record<AddressPart, string>>): string {
  const changed = parts();
  if ('view' in values || 'folder' in values) for (const name of PAGE_PARTS) changed.delete(name);
  for (const [name, value] of Object.entries(values) as [AddressPart, string][]) {
    if (value === '') changed.delete(name);
    else changed.set(name, encode(name, value));
  }
  return `#${changed}`;
}

/** A link to a folder, from any page. */
export function linkToFolder(folder: string): string {
  return linkWithAll({ view: '', folder });
}

/** A link to what a search finds, from any page. Without words it leads to the last folder. */
export function linkToSearch(search: string): string {
  return linkWithAll({ view: '', search });
}

/** A link to the changes of a file or folder, or with `at` to how it was then. */
export function linkToHistory(path: string, at = ''): string {
  return linkWithAll({ view: 'history', path, at });
}

export function linkToPastTrash(at: string): string {
  return linkWithAll({ view: 'history', at, in: 'trash' });
}

/** Follows the other parts too, so that the link never goes back to an earlier one. */
export function useLinkWith(name: AddressPart, value: string): string {
  return useSyncExternalStore(onAddressChange, () => linkWith(name, value));
}
