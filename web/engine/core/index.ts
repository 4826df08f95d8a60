// Loads the WebAssembly core, and gives its arithmetic a typed face.

export {
  type Argon2Parameters,
  CORE_BUILDS,
  type Core,
  type CoreBuild,
  GEAR_BYTES,
  type Matrix,
} from './core.ts';
export { detectBuild, loadCore } from './load.ts';
export { MAX_FRAME_BYTES, type Zstd } from './zstd.ts';
