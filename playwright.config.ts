import { defineConfig, type Project } from '@playwright/test';
import { chromiumLaunchOptions } from './bench/harness/chromium.ts';
import { findFirefox, firefoxLaunchOptions } from './e2e/support/firefox.ts';
import { RESOLVE_OTHER_HOST } from './e2e/support/hosts.ts';
import { IS_SOAK } from './web/testing/soak.ts';

const FIREFOX_TESTS = '**/firefox.spec.ts';

const projects: Project[] = [
  {
    name: 'chromium',
    testIgnore: FIREFOX_TESTS,
    use: {
      // Without a graphics card, Chromium would emulate one.
      launchOptions: chromiumLaunchOptions([RESOLVE_OTHER_HOST, '--disable-gpu']),
    },
  },
];

const firefox = findFirefox();
if (firefox) {
  // First, so that other tests run during its minute of waiting.
  projects.unshift({
    name: 'firefox',
    // Its own file, and the tests elsewhere that carry this tag.
    grep: /firefox\.spec|@firefox/,
    use: {
      browserName: 'firefox',
      // This channel drives a stock Firefox, rather than Playwright's own build.
      channel: 'moz-firefox',
      launchOptions: firefoxLaunchOptions(firefox),
    },
  });
}

/** The tests run the built app and command line: run "npm run setup" first. */
export default defineConfig({
  testDir: 'e2e',
  testMatch: '**/*.spec.ts',
  grepInvert: IS_SOAK ? [] : /@soak/,
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  // They share the machine with Vitest.
  timeout: 240_000,
  expect: { timeout: 60_000 },
  reporter: 'list',
  use: { screenshot: 'only-on-failure' },
  projects,
});
