import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { Page } from '@playwright/test';

/**
 * Notes what the page and its workers ask their host for. The function gives, by path, the bytes
 * that the host sends for each with its headers, whatever the browser then had in its cache.
 */
export function watchAppFiles(page: Page, origin: string): () => Promise<Map<string, number>> {
  const paths = new Set<string>();
  page.context().on('request', (request) => {
    const url = new URL(request.url());
    // The service worker's copy for offline use is made later, in the background.
    if (url.origin === origin && !request.serviceWorker()) paths.add(url.pathname);
  });
  return async () => {
    const sizes = new Map<string, number>();
    for (const path of [...paths]) {
      const asking = get(origin + path, { headers: { 'accept-encoding': 'gzip, br' } });
      const [response] = (await once(asking, 'response')) as [IncomingMessage];
      sizes.set(path, response.rawHeaders.join(': ').length + (await buffer(response)).length);
    }
    return sizes;
  };
}
