import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{web,server,bench}/**/*.test.ts'],
    // Tests start real nodes and processes, which a busy two-core machine makes slow.
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
