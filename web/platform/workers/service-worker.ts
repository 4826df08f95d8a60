// The service worker that controls the page. It feeds media previews, takes shared files, and
// opens the app offline.
// Downloads have a worker of their own, so that an update of this one never breaks one off.

import { serveMedia } from './service/media.ts';
import { BASE, scope } from './service/scope.ts';
import { handOverShare, receiveShare } from './service/share.ts';
import { keepShell, serveFile, servePage } from './service/shell.ts';

const APP_FILE = /^(assets\/|icon[\w-]*\.(svg|png)$|manifest\.json$)/;

scope.addEventListener('install', (event) => {
  void scope.skipWaiting();
  // Where the browser can, requests to providers do not even wake this worker.
  const routing = async (): Promise<void> =>
    event.addRoutes?.([
      { condition: { urlPattern: `${BASE}*` }, source: 'fetch-event' },
      { condition: { urlPattern: '*://*:*/*' }, source: 'network' },
    ]);
  event.waitUntil(routing().catch(() => {}));
});

scope.addEventListener('message', (event) => {
  if (typeof event.data === 'object') handOverShare(event.data.share, event.ports[0]);
  else event.waitUntil(event.data === 'claim' ? scope.clients.claim() : keepShell());
});

scope.addEventListener('fetch', (event) => {
  const { url, method, mode } = event.request;
  if (method === 'POST' && url === `${BASE}share`) event.respondWith(receiveShare(event));
  if (method !== 'GET' || !url.startsWith(BASE)) return;
  const path = url.slice(BASE.length).replace(/[?#].*/s, '');
  if (path.startsWith('preview/')) event.respondWith(serveMedia(event));
  else if (APP_FILE.test(path)) event.respondWith(serveFile(event));
  else if (mode === 'navigate' && /^(index\.html)?$/.test(path))
    event.respondWith(servePage(event));
});
