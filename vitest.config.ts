import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{web,server,bench}/**/*.test.ts'],
    // Many tests wait on timers and disks, so even two cores are better both used.
    maxWorkers: 2,
    // Tests start real nodes and processes, which a busy two-core machine makes slow.
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
