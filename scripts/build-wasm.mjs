// Builds wasm-core/pkg, which is committed so that running Strew needs no Rust.
//
//   node scripts/build-wasm.mjs           build it
//   node scripts/build-wasm.mjs --check   check formatting, lints and tests instead

import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { dependencyCache } from './cargo-cache.mjs';
import { cacheFolder } from './conda.mjs';
import { askRustc, cargo, findRust, NEEDED_TOOLS, WASM_TARGET } from './rust-toolchain.mjs';

export { findRust, NEEDED_TOOLS };

const THIS_SCRIPT = fileURLToPath(import.meta.url);
const CRATE = fileURLToPath(new URL('../wasm-core', import.meta.url));
const SIA_PEER = fileURLToPath(new URL('../bench/peers/sia', import.meta.url));
const PKG = join(CRATE, 'pkg');
const TARGET = join(CRATE, 'target');
const HASH_FILE = 'sources.sha256';
const SOURCES = ['Cargo.toml', 'Cargo.lock', 'src', 'bindgen', 'zstd'];

/** One folder for every build and check, so that they share the dependencies that they can. */
const ARGUMENTS = ['--quiet', '--locked', '--target-dir', TARGET];
const WASM_ARGUMENTS = [...ARGUMENTS, '--release', '--target', WASM_TARGET];
const BINDGEN_ARGUMENTS = [...ARGUMENTS, '--package', 'strew-bindgen'];
const ZSTD_ARGUMENTS = [...WASM_ARGUMENTS, '--package', 'strew-zstd'];

/** The target features of each build. */
const BUILDS = {
  'relaxed-simd': '+simd128,+relaxed-simd',
  simd: '+simd128',
  scalar: '-simd128',
};

/** Whether pkg was built from the sources as they are now. */
export function pkgIsFresh() {
  const recorded = join(PKG, HASH_FILE);
  return fs.existsSync(recorded) && fs.readFileSync(recorded, 'utf8').trim() === hashSources();
}

/** @param {NodeJS.ProcessEnv} rust From `findRust`. */
export function buildWasm(rust) {
  const sourcesHash = hashSources();
  // Built aside, so that a failure leaves the old pkg whole.
  const draft = join(TARGET, 'pkg');
  fs.rmSync(draft, { recursive: true, force: true });

  // The folders to remap appear with the first download.
  cargo(rust, CRATE, ['fetch', '--quiet', '--locked']);
  const remappings = writePathRemappings(rust);
  const bind = (library, name) => {
    const module = join(TARGET, WASM_TARGET, 'release', `${library}.wasm`);
    cargo(rust, CRATE, ['run', ...BINDGEN_ARGUMENTS, '--', module, draft, name]);
    fs.rmSync(join(draft, `${name}_bg.wasm.d.ts`));
  };
  for (const build of Object.keys(BUILDS)) {
    cargo(rust, CRATE, ['build', ...WASM_ARGUMENTS], [featureFlag(build), remappings]);
    bind('strew_core', build);
    // The builds have one interface, so they share one declaration file.
    fs.renameSync(join(draft, `${build}.d.ts`), join(draft, 'bindings.d.ts'));
  }
  cargo(rust, CRATE, ['build', ...ZSTD_ARGUMENTS], [featureFlag('scalar'), remappings]);
  bind('strew_zstd', 'zstd');
  writeIndex(draft);
  fs.writeFileSync(join(draft, HASH_FILE), `${sourcesHash}\n`);

  fs.rmSync(PKG, { recursive: true, force: true });
  fs.cpSync(draft, PKG, { recursive: true });
}

/**
 * Throws unless the Rust code is formatted, free of lints in every build, and passes its tests.
 *
 * @param {NodeJS.ProcessEnv} rust From `findRust`.
 */
export function checkRust(rust) {
  const strictly = '--deny=warnings';
  cargo(rust, CRATE, ['fmt', '--all', '--check']);
  cargo(rust, SIA_PEER, ['fmt', '--check']);
  cargo(rust, SIA_PEER, ['clippy', ...ARGUMENTS, '--', strictly]);
  for (const build of Object.keys(BUILDS)) {
    cargo(rust, CRATE, ['clippy', ...WASM_ARGUMENTS, '--', strictly, featureFlag(build)]);
  }
  // With the flags of the build, so that the C sources are not compiled again.
  const zstdFlags = [featureFlag('scalar'), writePathRemappings(rust)];
  cargo(rust, CRATE, ['clippy', ...ZSTD_ARGUMENTS, '--', strictly], zstdFlags);
  // This lints our crates as it compiles them. "cargo clippy" would go over every dependency again.
  const linting = { ...rust, RUSTC_WORKSPACE_WRAPPER: 'clippy-driver' };
  cargo(linting, CRATE, ['rustc', ...BINDGEN_ARGUMENTS, '--', strictly]);
  cargo(linting, CRATE, ['test', ...ARGUMENTS], [strictly]);
}

/** @param {NodeJS.ProcessEnv} rust From `findRust`. */
export function compiledDependencies(rust) {
  const manifests = [CRATE, SIA_PEER].flatMap((crate) =>
    ['Cargo.toml', 'Cargo.lock'].map((name) => join(crate, name)),
  );
  return dependencyCache(rust, TARGET, [THIS_SCRIPT, ...manifests]);
}

function featureFlag(build) {
  return `-Ctarget-feature=${BUILDS[build]}`;
}

/**
 * Panic messages hold source paths, which must not tell where the build ran. Returns a flag that
 * names a file of flags: if cargo sees a remapping, each build overwrites the last one's libraries.
 */
function writePathRemappings(rust) {
  const cargoHome = rust.CARGO_HOME ?? join(homedir(), '.cargo');
  const registries = join(cargoHome, 'registry', 'src');
  const names = fs.existsSync(registries) ? fs.readdirSync(registries) : [];
  const flags = [
    [askRustc(rust, '--print', 'sysroot'), 'rust'],
    ...names.map((name) => [join(registries, name), 'crates']),
  ].map(([from, to]) => `--remap-path-prefix=${from}=${to}`);
  // Cargo compiles anew when the flag changes, so the name follows the content, and not the clone.
  const text = flags.join('\n');
  const folder = cacheFolder('rustc-flags');
  const file = join(folder, createHash('sha256').update(text).digest('hex').slice(0, 16));
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(`${file}.${process.pid}`, text);
  fs.renameSync(`${file}.${process.pid}`, file);
  return `@${file}`;
}

/**
 * Each build has its own bindings, because they keep their instance in a module variable. The
 * URLs are spelled out so that bundlers find the files, and Node finds them beside this module.
 */
function writeIndex(folder) {
  const builds = Object.keys(BUILDS);
  const identifier = (build) => build.replaceAll('-', '_');
  const write = (name, lines) =>
    fs.writeFileSync(
      join(folder, name),
      ['// Generated by scripts/build-wasm.mjs.', ...lines, ''].join('\n'),
    );
  write('index.js', [
    ...builds.map((build) => `import * as ${identifier(build)} from './${build}.js';`),
    "import * as zstdBindings from './zstd.js';",
    "export const zstd = { bindings: zstdBindings, url: new URL('./zstd_bg.wasm', import.meta.url) };",
    'export const builds = {',
    ...builds.map(
      (build) =>
        `  '${build}': { bindings: ${identifier(build)}, ` +
        `url: new URL('./${build}_bg.wasm', import.meta.url) },`,
    ),
    '};',
  ]);
  write('index.d.ts', [
    "export type * from './bindings.js';",
    "export type Bindings = typeof import('./bindings.js');",
    `type Build = ${builds.map((build) => `'${build}'`).join(' | ')};`,
    'export const builds: Record<Build, { bindings: Bindings; url: URL }>;',
    "export const zstd: { bindings: typeof import('./zstd.js'); url: URL };",
  ]);
}

function hashSources() {
  const hash = createHash('sha256').update(fs.readFileSync(THIS_SCRIPT));
  for (const path of SOURCES.flatMap(filesUnder)) {
    hash.update(`\0${path}\0`).update(fs.readFileSync(join(CRATE, path)));
  }
  return hash.digest('hex');
}

/** Sorted, with forward slashes, and without the dotfiles that editors and systems leave. */
function filesUnder(path) {
  if (!fs.statSync(join(CRATE, path)).isDirectory()) return [path];
  const names = fs.readdirSync(join(CRATE, path)).filter((name) => !name.startsWith('.'));
  return names.sort().flatMap((name) => filesUnder(`${path}/${name}`));
}

function main() {
  const { values } = parseArgs({ options: { check: { type: 'boolean' } } });
  const rust = findRust({ install: true });
  if (!rust) throw new Error(`This needs ${NEEDED_TOOLS}.`);
  if (values.check) checkRust(rust);
  else buildWasm(rust);
}

if (process.argv[1] === THIS_SCRIPT) {
  try {
    main();
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
