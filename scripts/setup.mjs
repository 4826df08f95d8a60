// Installs and builds whatever is missing or out of date. It imports nothing that needs installing.

import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildWasm, findRust, NEEDED_TOOLS, pkgIsFresh } from './build-wasm.mjs';
import { isGlobalInstall, undoLinkToTemporaryClone } from './global-install.mjs';
import { exitOnFailure, ROOT, run, runTool } from './run.mjs';

const BUILD_INPUTS = [
  'package-lock.json',
  'tsconfig.json',
  'tsconfig.node.json',
  'server',
  'wasm-core/pkg',
  'web',
];
/** Standard output is kept for the command that follows: `npm start` prints its URL there. */
const TO_STDERR = { stdio: ['ignore', 2, 2] };

export async function setUp() {
  undoLinkToTemporaryClone();
  installPackages();
  if (!pkgIsFresh()) rebuildWasm();
  whenChanged('dist/.strew-built', BUILD_INPUTS, build);
}

export function installPackages() {
  checkNodeVersion();
  // As "prepare", this also runs at the end of npm's own install, and in a clone that a git URL names.
  const isInstalling = ['install', 'ci'].includes(process.env.npm_command);
  // A global install leaves this folder without the tools that the build needs.
  if (isInstalling && !isGlobalInstall()) return;
  whenChanged('node_modules/.strew-installed', ['package-lock.json'], install);
}

function checkNodeVersion() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19)) return;
  throw new Error(`Strew needs Node 20.19, 22.12 or later, and this is ${process.versions.node}.`);
}

function install() {
  console.error('Installing packages…');
  const command = fs.existsSync(join(ROOT, 'node_modules')) ? ['install', '--no-save'] : ['ci'];
  // Every package here ships its binaries, so none needs its install script.
  const flags = ['--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  // Within a global install, npm would take that setting from the environment.
  const here = ['--global=false', '--location=project'];
  // The lock file pins every hash, so cached packages need no request. A stalled one is retried soon.
  const fetching = ['--prefer-offline', '--fetch-timeout=60000', '--fetch-retries=5'];
  run('npm', [...command, ...flags, ...here, ...fetching], {
    ...TO_STDERR,
    shell: process.platform === 'win32',
  });
}

function rebuildWasm() {
  console.error('The Rust sources have changed. Building wasm-core/pkg…');
  const rust = findRust({ install: true });
  if (!rust) throw new Error(`That needs ${NEEDED_TOOLS}.`);
  buildWasm(rust);
}

function build() {
  console.error('Building…');
  // tsc would leave the output of sources that have gone, and a package would ship it.
  fs.rmSync(join(ROOT, 'dist', 'node'), { recursive: true, force: true });
  runTool('typescript', 'tsc', ['--project', 'tsconfig.node.json'], TO_STDERR);
  for (const config of ['server/vite.config.ts', 'web/vite.config.ts']) {
    runTool('vite', 'vite', ['build', '--config', config, '--logLevel', 'warn'], TO_STDERR);
  }
}

function whenChanged(stamp, inputs, task) {
  const path = join(ROOT, stamp);
  const hash = createHash('sha256');
  for (const file of inputs.flatMap(filesUnder)) {
    hash.update(`${file}\0`).update(fs.readFileSync(join(ROOT, file)));
  }
  const digest = hash.digest('hex');
  if (fs.existsSync(path) && fs.readFileSync(path, 'utf8') === digest) return;
  fs.rmSync(path, { force: true });
  task();
  fs.writeFileSync(path, digest);
}

function filesUnder(path) {
  if (!fs.statSync(join(ROOT, path)).isDirectory()) return [path];
  const names = fs.readdirSync(join(ROOT, path)).filter((name) => name !== 'node_modules');
  return names.sort().flatMap((name) => filesUnder(`${path}/${name}`));
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await exitOnFailure(setUp);
