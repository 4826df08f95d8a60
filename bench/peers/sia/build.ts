import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cargo, findRust, WASM_TARGET } from '../../../scripts/rust-toolchain.mjs';

const CRATE = fileURLToPath(new URL('.', import.meta.url));

/** Builds the peer with SIMD, as its README asks, and returns the module's path. */
export function buildSiaPeer(): string {
  const rust = findRust({ install: true });
  if (!rust) {
    throw new Error(
      `Building sia_reed_solomon needs Rust with the ${WASM_TARGET} target. See https://rustup.rs.`,
    );
  }
  const target = join(CRATE, 'target');
  cargo(
    rust,
    CRATE,
    ['build', '--quiet', '--locked', '--release', '--target', WASM_TARGET, '--target-dir', target],
    ['-Ctarget-feature=+simd128'],
  );
  return join(target, WASM_TARGET, 'release', 'sia_peer.wasm');
}
