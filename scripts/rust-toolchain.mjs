// Finds a Rust toolchain that can compile to WebAssembly, and runs cargo with it.

import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { cacheFolder, tryCondaInstall, tryInstaller } from './conda.mjs';

export const WASM_TARGET = 'wasm32-unknown-unknown';
export const NEEDED_TOOLS = `Rust with the ${WASM_TARGET} target (https://rustup.rs), clang and llvm-ar`;

/** The `rust-version` of bench/peers/sia, the higher of our crates' two. */
const MIN_MINOR_VERSION = 90;
const CONDA_VERSION = '1.96.0';
const CONDA_PREFIX = cacheFolder(`rust-${CONDA_VERSION}`);
const CLANG_PREFIX = cacheFolder('clang');

/**
 * The environment to run cargo in, or undefined when there is no usable toolchain. With
 * `install`, adds the target through rustup, and fetches what else is missing with micromamba.
 *
 * @param {{ install?: boolean }} [options]
 * @returns {NodeJS.ProcessEnv | undefined}
 */
export function findRust({ install = false } = {}) {
  const rust = findRustc(install);
  const clang = rust && findClang(install);
  return clang && { ...rust, ...clang };
}

/** zstd is written in C, and only clang compiles that to WebAssembly. */
function findClang(install) {
  const [onPath, cached] = ['', join(CLANG_PREFIX, 'bin')].map((folder) => ({
    CC_wasm32_unknown_unknown: join(folder, 'clang'),
    AR_wasm32_unknown_unknown: join(folder, 'llvm-ar'),
  }));
  const works = (tools) =>
    Object.values(tools).every((tool) => spawnSync(tool, ['--version']).status === 0);
  const found = [onPath, cached].find(works);
  if (found || !install) return found;
  tryCondaInstall(CLANG_PREFIX, ['clang', 'llvm-tools']);
  return works(cached) ? cached : undefined;
}

function findRustc(install) {
  const onPath = process.env;
  const cached = withFirstOnPath(join(CONDA_PREFIX, 'bin'));
  const found = [onPath, cached].find(compilesWasm);
  if (found || !install) return found;

  if (isRecentRust(onPath)) {
    tryInstaller('rustup', ['target', 'add', WASM_TARGET]);
    if (compilesWasm(onPath)) return onPath;
  }
  tryCondaInstall(CONDA_PREFIX, [
    `rust=${CONDA_VERSION}`,
    `rust-std-${WASM_TARGET}=${CONDA_VERSION}`,
  ]);
  return compilesWasm(cached) ? cached : undefined;
}

/**
 * Runs cargo in `folder`, showing its output. Throws when it fails.
 *
 * @param {NodeJS.ProcessEnv} rust
 * @param {string} folder
 * @param {string[]} args
 * @param {string[]} [rustFlags]
 */
export function cargo(rust, folder, args, rustFlags = []) {
  // The encoded form allows spaces in paths, and overrides whatever flags the user has set.
  const env = { ...rust, CARGO_ENCODED_RUSTFLAGS: rustFlags.join('\x1f') };
  const { status, error } = spawnSync('cargo', args, { cwd: folder, env, stdio: 'inherit' });
  if (status !== 0) throw new Error(`"cargo ${args.join(' ')}" failed.`, { cause: error });
}

/** What rustc prints, or undefined when it is missing or fails. */
export function askRustc(env, ...args) {
  const { status, stdout } = spawnSync('rustc', args, { env, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}

function withFirstOnPath(folder) {
  // Windows spells it "Path".
  const name = Object.keys(process.env).find((key) => key.toUpperCase() === 'PATH') ?? 'PATH';
  return { ...process.env, [name]: `${folder}${delimiter}${process.env[name]}` };
}

function isRecentRust(env) {
  return Number(askRustc(env, '--version')?.match(/^rustc 1\.(\d+)/)?.[1]) >= MIN_MINOR_VERSION;
}

function compilesWasm(env) {
  const libraries = askRustc(env, '--print', 'target-libdir', '--target', WASM_TARGET);
  return libraries !== undefined && existsSync(libraries) && isRecentRust(env);
}
