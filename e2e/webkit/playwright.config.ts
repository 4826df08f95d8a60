import { defineConfig } from '@playwright/test';

/** Playwright only runs the test here. WebDriver drives the browser. */
export default defineConfig({
  testMatch: '*.webkit.ts',
  timeout: 300_000,
  expect: { timeout: 60_000 },
  reporter: [['list', { printSteps: true }]],
});
