const LOOPBACK = /^(127\.[\d.]+|\[::1\]|(.+\.)?localhost)$/;

export function isLoopback(address: string): boolean {
  return /^https?:/i.test(address) && LOOPBACK.test(new URL(address).hostname);
}

/** Whether browsers keep an HTTPS page from this address, for being plain HTTP on another computer. */
export function isMixedContent(page: string, address: string): boolean {
  return page.startsWith('https:') && address.startsWith('http:') && !isLoopback(address);
}
