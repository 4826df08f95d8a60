// Builds the app, and runs e2e/webkit in WebKitGTK. "npm test" does not.

import { spawnSync } from 'node:child_process';
import { exitOnFailure, runTool } from './run.mjs';
import { setUp } from './setup.mjs';

/** Debian's packages, and a command that succeeds once they are installed. */
const NEEDS = {
  'webkit2gtk-driver': 'command -v WebKitWebDriver',
  'xvfb xauth': 'command -v xvfb-run && command -v xauth',
  'python3-gi gir1.2-webkit2-4.1': `/usr/bin/python3 -c 'import gi; gi.require_version("WebKit2", "4.1")'`,
};

await exitOnFailure(async () => {
  const missing = Object.keys(NEEDS).filter(
    (packages) => spawnSync(NEEDS[packages], { shell: true }).status !== 0,
  );
  if (missing.length > 0) {
    throw new Error(
      `The WebKit test needs Linux and more packages. On Debian or Ubuntu:\n  sudo apt-get install ${missing.join(' ')}`,
    );
  }
  await setUp();
  runTool('@playwright/test', 'playwright', ['test', '--config', 'e2e/webkit']);
});
