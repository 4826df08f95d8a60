import { defineConfig } from 'vitest/config';
import type { Reporter } from 'vitest/node';
import { IS_SOAK } from './web/testing/soak.ts';

const TESTS = ['{web,server,bench}/**/*.test.ts'];
/** They build release 1 from the git history, which a source archive lacks. */
const LEFT_OUT = IS_SOAK ? [] : ['**/*.soak.test.ts'];
/** They replace the timers, which would catch whatever an earlier file has left running. */
const ON_FAKE_TIME = ['requester', 'simulation', 'slowdown', 'state/address'].map(
  (name) => `**/${name}.test.ts`,
);

/** CI runs on Linux with every tool, so a skipped test there is one that no longer checks anything. */
const failOnSkips: Reporter = {
  onTestRunEnd(modules) {
    for (const { fullName } of modules.flatMap((it) => [...it.children.allTests('skipped')])) {
      console.error(`CI skips nothing, but skipped: ${fullName}`);
      process.exitCode = 1;
    }
  },
};

export default defineConfig({
  test: {
    // Many tests wait on timers and disks, so two cores keep three workers busy.
    maxWorkers: 3,
    // Tests start real nodes and processes, and share the machine with the browser tests.
    testTimeout: 120_000,
    hookTimeout: 60_000,
    reporters: ['default', ...(process.env.CI ? [failOnSkips] : [])],
    // Fewer and shorter collections of young objects.
    execArgv: ['--min-semi-space-size=32', '--max-semi-space-size=32'],
    restoreMocks: true,
    unstubGlobals: true,
    projects: [
      // Loading the engine and the node afresh for each file would take minutes in all.
      {
        extends: true,
        test: {
          name: 'shared',
          include: TESTS,
          exclude: [...ON_FAKE_TIME, ...LEFT_OUT],
          isolate: false,
        },
      },
      { extends: true, test: { name: 'isolated', include: ON_FAKE_TIME } },
    ],
  },
});
