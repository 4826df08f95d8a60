import { get } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { LOOPBACK, listen } from '../node/http/listen.ts';
import { scratchAppFolder } from '../testing/app-folder.ts';
import { scratchFolder } from '../testing/scratch.ts';
import { buildAppServer } from './app-server.ts';

async function serveApp(): Promise<string> {
  const server = buildAppServer(await scratchAppFolder());
  onTestFinished(() => server.close());
  return listen(server, LOOPBACK, 0);
}

test('serves the page under a strict policy that works on plain HTTP', async () => {
  const response = await fetch(await serveApp());
  expect(await response.text()).toBe('<title>Strew</title>');
  expect(response.headers.get('origin-agent-cluster')).toBeNull();
  const policy = response.headers.get('content-security-policy') ?? '';
  expect(policy.split(';')).toEqual(
    expect.arrayContaining([
      "default-src 'none'",
      "script-src 'self' 'wasm-unsafe-eval'",
      "worker-src 'self'",
      "frame-src 'self'",
      "connect-src 'self' http: https: ws: wss:",
    ]),
  );
  expect(policy).not.toMatch(/unsafe-inline|upgrade-insecure-requests/);
  expect(response.headers.has('strict-transport-security')).toBe(false);
});

test.each([
  ['/', 'no-cache', 'text/html'],
  ['/service-worker.js', 'no-cache', 'javascript'],
  ['/assets/core-B1x9Qk2a.wasm', 'max-age=31536000, immutable', 'application/wasm'],
])('serves %s with "%s"', async (path, caching, type) => {
  const { headers } = await fetch((await serveApp()) + path);
  expect(headers.get('cache-control')).toBe(caching);
  expect(headers.get('content-type')).toContain(type);
});

test('answers an unknown path with a 404 that is not cached for ever', async () => {
  const url = await serveApp();
  for (const path of ['/download/123', '/assets/gone.js']) {
    const response = await fetch(url + path);
    expect(response.status).toBe(404);
    expect(response.headers.get('cache-control')).toBeNull();
  }
});

test.each(['/../private.txt', '/%2e%2e/private.txt', '/assets/..%2f..%2fprivate.txt'])(
  'does not leave its folder for %s',
  async (path) => {
    const url = await serveApp();
    // Not fetch, which would tidy the path before sending it.
    const status = await new Promise((resolve) =>
      get(url, { path }, (response) => resolve(response.resume().statusCode)),
    );
    expect(status).toBeOneOf([403, 404]);
  },
);

test('says how to build the app when it is missing', async () => {
  const empty = await scratchFolder();
  expect(() => buildAppServer(empty)).toThrow('npm run setup');
});
