// npm run bench -- SUITE [--quick] [--json FILE]

import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { setUp } from './setup.mjs';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

await setUp();

// By path, because tsx may have been installed only just now.
const tsx = `${ROOT}node_modules/tsx/dist/cli.mjs`;
const { status } = spawnSync(
  process.execPath,
  [tsx, `${ROOT}bench/main.ts`, ...process.argv.slice(2)],
  // npm runs scripts in the package's folder, but a relative --json means the user's.
  { cwd: process.env.INIT_CWD, stdio: 'inherit' },
);
process.exitCode = status ?? 1;
