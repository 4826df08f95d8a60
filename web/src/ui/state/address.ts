import { useSyncExternalStore } from 'react';

// The page's place is kept in the URL's fragment, which the browser sends to no server.

type AddressPart = 'secret' | 'folder' | 'view';

function parts(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

export function onAddressChange(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

/** Empty when the address has no such part. */
export function readAddressPart(name: AddressPart): string {
  return parts().get(name) ?? '';
}

export function useAddressPart(name: AddressPart): string {
  return useSyncExternalStore(onAddressChange, () => readAddressPart(name));
}

/** A link to this page with one part changed. */
export function linkWith(name: AddressPart, value: string): string {
  const changed = parts();
  if (value === '') changed.delete(name);
  else changed.set(name, value);
  return `#${changed}`;
}

/** Follows the other parts too, so that the link never goes back to an earlier one. */
export function useLinkWith(name: AddressPart, value: string): string {
  return useSyncExternalStore(onAddressChange, () => linkWith(name, value));
}
