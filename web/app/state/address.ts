import { useSyncExternalStore } from 'react';

// The page's place is kept in the URL's fragment, which the browser sends to no server.

type AddressPart =
  'secret' | 'folder' | 'setup' | 'view' | 'link' | 'pair' | HostPart | HistoryPart;
type HostPart = 'host' | 'set-up';

/** They mean nothing on another page. */
const HISTORY_PARTS = ['path', 'at', 'in'] as const;
type HistoryPart = (typeof HISTORY_PARTS)[number];

/** The browser's history keeps addresses, so a passphrase vault's folders go by random aliases. */
const aliases = { byFolder: new Map<string, string>(), folders: new Map<string, string>() };
let isConcealing = (): boolean => false;

const isConcealed = (name: AddressPart): boolean =>
  (name === 'folder' || name === 'path') && isConcealing();

export function concealFoldersWhile(condition: () => boolean): void {
  isConcealing = condition;
}

export function forgetFolderAliases(): void {
  aliases.byFolder.clear();
  aliases.folders.clear();
}

function randomAlias(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

function aliasOf(folder: string): string {
  const alias = aliases.byFolder.get(folder) ?? randomAlias();
  aliases.byFolder.set(folder, alias);
  aliases.folders.set(alias, folder);
  return alias;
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

export function clearAddress(): void {
  history.replaceState(null, '', location.pathname);
}

function parts(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

export function onAddressChange(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

/** Empty when the address has no such part. */
export function readAddressPart(name: AddressPart): string {
  const value = parts().get(name) ?? '';
  return isConcealed(name) ? (aliases.folders.get(value) ?? '') : fromWellFormed(value);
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
  if ('view' in values) for (const name of HISTORY_PARTS) changed.delete(name);
  for (const [name, value] of Object.entries(values) as [AddressPart, string][]) {
    if (value === '') changed.delete(name);
    else changed.set(name, isConcealed(name) ? aliasOf(value) : toWellFormed(value));
  }
  return `#${changed}`;
}

/** A link to a folder, from any page. */
export function linkToFolder(folder: string): string {
  return linkWithAll({ view: '', folder });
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
