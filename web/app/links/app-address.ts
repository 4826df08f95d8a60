/** Where this copy of the app is served, which is where its links open. */
export function appAddress(): string {
  return location.origin + location.pathname;
}

/** A link that another device made may name an address that the app has since left. */
export function urlHere(url: string): string {
  return appAddress() + new URL(url).hash;
}
