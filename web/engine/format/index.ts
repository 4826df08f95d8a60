// Names, paths, packs and file attributes as they are stored.

export {
  checkFields,
  clampTime,
  hex,
  integer,
  isNoTime,
  PROVIDER_ID_BYTES,
  parseJson,
  time,
  VAULT_ID_BYTES,
} from './fields.ts';
export {
  type FileMeta,
  isSameMeta,
  META_FIELDS,
  mayLeadOutside,
  metaOf,
  PARTIAL_META_FIELDS,
  type PartialMeta,
  SHARED_META_FIELDS,
  sharedMetaOf,
  storableMetaOf,
} from './file-meta.ts';
export { escapeByte, hasEscapedBytes, legibleName, nameBytes } from './name-bytes.ts';
export {
  expiryOf,
  hasExpired,
  hashOf,
  isObjectName,
  isPackName,
  LINK_FILE,
  LINK_ID_BYTES,
  linkObjectName,
  linkOf,
  MAX_OBJECT_BYTES,
  OBJECT_KINDS,
  OBJECT_NAME_PATTERN,
  type ObjectKind,
  type ObjectName,
  splitName,
  withExpiry,
} from './names.ts';
export {
  type ByteRange,
  decodePackHead,
  encodePackHead,
  measurePackHead,
  PACK_HEADER_BYTES,
  packHeadBytes,
  SHARED_BLOCK_BYTES,
  type Span,
  STRIPE_ID_BYTES,
  schemeCodeOf,
  sharingOf,
} from './pack.ts';
export {
  BIN_ID_BYTES,
  cleanPath,
  foldersAbove,
  isTrashed,
  isWithin,
  joinPath,
  MAX_NAME_BYTES,
  splitPath,
  TRASH,
  whyInvalid,
  whyUnstorable,
} from './paths.ts';
export { encodePlainPack } from './plain-pack.ts';
