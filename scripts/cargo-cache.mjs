// Keeps compiled Rust dependencies in the user's cache folder, for CI's next fresh clone.
//
// A clone works on a copy. Cargo judges a crate of ours by its files' times, so clones that shared
// one target folder would take each other's output for their own.

import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import { cacheFolder } from './conda.mjs';
import { askRustc } from './rust-toolchain.mjs';

const CACHE = cacheFolder('cargo-dependencies');
/** What cargo keeps of our own crates, which every clone must compile itself. */
const OURS = /^(lib)?(strew|sia[-_]peer)/;

/**
 * @param {NodeJS.ProcessEnv} rust
 * @param {string} target Cargo's target folder.
 * @param {string[]} settings The files that decide how the dependencies are compiled.
 */
export function dependencyCache(rust, target, settings) {
  const hash = createHash('sha256').update(askRustc(rust, '--version', '--verbose'));
  for (const file of settings) hash.update(fs.readFileSync(file));
  const name = hash.digest('hex').slice(0, 16);
  const saved = join(CACHE, name);
  return {
    restore() {
      if (fs.existsSync(saved) && !fs.existsSync(target)) copyWhole(saved, target);
    },
    save() {
      if (fs.existsSync(saved)) return;
      fs.rmSync(CACHE, { recursive: true, force: true });
      copyWhole(target, saved);
    },
  };
}

/** A cache only saves time, so a copy that fails is dropped with a note. */
function copyWhole(from, to) {
  const draft = `${to}.${process.pid}`;
  const filter = (path) => !OURS.test(basename(path));
  try {
    fs.cpSync(from, draft, { recursive: true, preserveTimestamps: true, filter });
    fs.renameSync(draft, to);
  } catch (error) {
    console.error(`Going on without the cache of Rust dependencies: ${error.message}`);
    fs.rmSync(draft, { recursive: true, force: true });
  }
}
