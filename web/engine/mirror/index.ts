// Encrypted files that are updated in place, apart from any vault.

export { DEFAULT_RESERVED_SLOTS, MAX_RESERVED_SLOTS } from './format.ts';
export {
  formatKeyFile,
  type KeyFile,
  type Keyring,
  keyringOf,
  type MirrorKeys,
  parseKeyFile,
} from './keys.ts';
export { Mirror, type MirrorWrites, newMirrorKeys } from './mirror.ts';
export { type BlockStore, OtherKeyError } from './mirror-file.ts';
export type { MirrorOptions } from './read.ts';
export type { UpdateOptions } from './update.ts';
