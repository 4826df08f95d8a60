import { readFile } from 'node:fs/promises';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';

beforeEach(() => vi.resetModules());
afterEach(() => vi.doUnmock('wasm-feature-detect'));

test.each([
  { relaxed: true, simd: true, build: 'relaxed-simd' },
  { relaxed: false, simd: true, build: 'simd' },
  { relaxed: false, simd: false, build: 'scalar' },
])('chooses $build when it is the best that runs', async ({ relaxed, simd, build }) => {
  vi.doMock('wasm-feature-detect', () => ({
    relaxedSimd: async () => relaxed,
    simd: async () => simd,
  }));
  const { detectBuild } = await import('./load.ts');
  expect(await detectBuild()).toBe(build);
});

test('reads only the chosen build, and only once', async () => {
  const { loadCore } = await import('./load.ts');
  const read = vi.fn((url: URL) => readFile(url));
  const [first, second] = await Promise.all([loadCore('simd', read), loadCore('simd', read)]);
  expect(second).toBe(first);
  expect(read.mock.calls.map(([url]) => url.href.split('/').at(-1))).toEqual(['simd_bg.wasm']);
});

test('tries again after a failed read', async () => {
  const { loadCore } = await import('./load.ts');
  await expect(loadCore('scalar', () => Promise.reject(new Error('offline')))).rejects.toThrow(
    'offline',
  );
  expect((await loadCore('scalar', (url) => readFile(url))).build).toBe('scalar');
});
