import { afterEach, expect, test, vi } from 'vitest';

const WEBKIT = 'Mozilla/5.0 AppleWebKit/605.1.15 (KHTML, like Gecko)';

afterEach(() => vi.unstubAllGlobals());

test.each([
  ['node20', undefined, 0],
  ['node22', { userAgent: 'Node.js/22' }, 0],
  ['chromium', { userAgent: `${WEBKIT} Chrome/140.0.0.0 Safari/537.36` }, 0],
  ['safari', { userAgent: `${WEBKIT} Version/18.0 Safari/605.1.15` }, 8],
  ['chrome-on-ios', { userAgent: `${WEBKIT} CriOS/140.0.0.0 Safari/604.1` }, 8],
])('a buffer is posted away only where that frees it: %s', async (name, navigator, left) => {
  vi.stubGlobal('navigator', navigator);
  const fresh = `./discard.ts?${name}`;
  const { discard } = await import(fresh);
  const bytes = new Uint8Array(8);
  discard(bytes);
  expect(bytes.length).toBe(left);
});
