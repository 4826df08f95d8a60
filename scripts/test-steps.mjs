// Runs one step of "npm test", by its name. test.mjs gives each a process of its own.

import { constants, setPriority } from 'node:os';
import { findApache } from './apache.mjs';
import { buildWasm, checkRust, compiledDependencies, findRust, pkgIsFresh } from './build-wasm.mjs';
import { findGarage } from './garage.mjs';
import { findRclone } from './rclone.mjs';
import { exitOnFailure, runTool } from './run.mjs';
import { installPackages, setUp } from './setup.mjs';

const isCi = Boolean(process.env.CI);

function skip(what, remedy) {
  if (isCi) throw new Error(`CI skips nothing, but cannot run ${what}. ${remedy}`);
  console.log(`Skipped ${what}. ${remedy}`);
}

function withRust(what, task) {
  const rust = findRust({ install: true });
  if (rust) task(rust);
  else skip(what, 'Install Rust (https://rustup.rs), clang and llvm-ar.');
}

/** In CI the later steps test what the sources give, whatever was committed. */
function rebuildWasmInCi() {
  if (!isCi) return;
  if (!pkgIsFresh()) {
    throw new Error('wasm-core/pkg is stale. Run "npm run setup", and commit the result.');
  }
  withRust('the build of the Rust core', (rust) => {
    compiledDependencies(rust).restore();
    buildWasm(rust);
  });
}

function testRust() {
  // Compiling has no time limit, unlike the tests that run beside it.
  setPriority(constants.priority.PRIORITY_LOW);
  withRust('the Rust checks', (rust) => {
    checkRust(rust);
    // Only CI has made the builds too.
    if (isCi) compiledDependencies(rust).save();
  });
}

/** In one step, since two micromambas would wait for each other. */
function prepareServers() {
  if (!findGarage({ install: true })) {
    skip('the tests that need an S3 bucket', 'Install micromamba, or put Garage 2 on PATH.');
  }
  if (!findRclone({ install: true })) {
    skip('the tests that need rclone', 'Install micromamba, or put rclone on PATH.');
  }
  if (!findApache({ install: true })) {
    skip('the tests that need Apache', 'Install Apache’s programs. Its service need not run.');
  }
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

const STEPS = {
  wasm: rebuildWasmInCi,
  packages: installPackages,
  servers: prepareServers,
  build: setUp,
  lints: () => runTool('@biomejs/biome', 'biome', ['ci', '--error-on-warnings']),
  types: () => runTool('typescript', 'tsc', ['--project', 'tsconfig.json']),
  rust: testRust,
  vitest: () => runTool('vitest', 'vitest', ['run']),
  playwright: testInBrowsers,
};

await exitOnFailure(STEPS[process.argv[2]]);
