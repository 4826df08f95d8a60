// Every check, after any set-up that it needs. With CI set, a missing tool is a failure.

import { buildWasm, checkRust, findRust, pkgIsFresh } from './build-wasm.mjs';
import { findGarage } from './garage.mjs';
import { exitOnFailure, runTool } from './run.mjs';
import { setUp } from './setup.mjs';

const isCi = Boolean(process.env.CI);
const skipped = [];

function step(title, task) {
  console.log(`\n== ${title}`);
  return task();
}

function skip(what, remedy) {
  if (isCi) throw new Error(`CI skips nothing, but cannot run ${what}. ${remedy}`);
  skipped.push(`Skipped ${what}. ${remedy}`);
}

function testRust() {
  const rust = findRust({ install: true });
  if (!rust) return skip('the Rust checks', 'Install Rust: https://rustup.rs.');
  checkRust(rust);
  // The later steps then test what the sources give, whatever was committed.
  if (isCi) buildWasm(rust);
}

function prepareGarage() {
  if (findGarage({ install: true })) return;
  skip('the tests that need an S3 bucket', 'Install micromamba, or put Garage 2 on PATH.');
}

async function testInBrowsers() {
  const { tsImport } = await import('tsx/esm/api');
  const { findChromium } = await tsImport('../bench/harness/chromium.ts', import.meta.url);
  const { findFirefox } = await tsImport('../e2e/support/firefox.ts', import.meta.url);
  if (!findChromium()) downloadChromium();
  if (!findChromium()) return skip('the browser tests', 'Install Chromium, or set STREW_CHROMIUM.');
  if (!findFirefox()) skip('the Firefox tests', 'Install Firefox, or set STREW_FIREFOX.');
  runTool('@playwright/test', 'playwright', ['test']);
}

function downloadChromium() {
  try {
    runTool('@playwright/test', 'playwright', ['install', '--no-shell', 'chromium']);
  } catch {
    // The caller looks again, and says what it skips.
  }
}

await exitOnFailure(async () => {
  if (isCi && !pkgIsFresh()) {
    throw new Error('wasm-core/pkg is stale. Run "npm run setup", and commit the result.');
  }
  await step('Rust', testRust);
  await step('Set-up', setUp);
  await step('Format and lints', () =>
    runTool('@biomejs/biome', 'biome', ['ci', '--error-on-warnings']),
  );
  await step('Types', () => runTool('typescript', 'tsc', ['--project', 'tsconfig.json']));
  await step('Garage', prepareGarage);
  await step('Vitest', () => runTool('vitest', 'vitest', ['run']));
  await step('Playwright', testInBrowsers);
  console.log(['', 'Everything that ran has passed.', ...skipped].join('\n'));
});
