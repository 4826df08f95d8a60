import { defineConfig } from 'vitest/config';

const TESTS = ['{web,server,bench}/**/*.test.ts'];
/** They replace the timers, which would catch whatever an earlier file has left running. */
const ON_FAKE_TIME = ['bad-links', 'simulation', 'slowdown'].map((name) => `**/${name}.test.ts`);

export default defineConfig({
  test: {
    // Many tests wait on timers and disks, so even two cores are better both used.
    maxWorkers: 2,
    // Tests start real nodes and processes, which a busy two-core machine makes slow.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    restoreMocks: true,
    unstubGlobals: true,
    projects: [
      // Loading the engine and the node afresh for each file would take minutes in all.
      {
        extends: true,
        test: { name: 'shared', include: TESTS, exclude: ON_FAKE_TIME, isolate: false },
      },
      { extends: true, test: { name: 'isolated', include: ON_FAKE_TIME } },
    ],
  },
});
