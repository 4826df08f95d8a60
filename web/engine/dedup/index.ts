// Zones, the chunk index, and the choice of a coding.

export { refuseUnaskedR } from './asked-coding.ts';
export { ChunkIndex, type ChunkIndexParts } from './chunk-index.ts';
export { type ChunkScope, cutsChunks, vaultScope, zoneScope } from './chunk-scope.ts';
export { ChunkStore } from './chunk-store.ts';
export { type CodingRequest, codingFor, defaultCodingOf, limitsOf } from './coding-choice.ts';
export { Deduplicator } from './deduplicator.ts';
export { MAX_ZONE_FILE_BYTES, parseZoneFile, type ZoneFile } from './zone-file.ts';
export {
  type ZoneImportOptions,
  type ZoneInfo,
  type ZoneInUse,
  type ZoneRequest,
  Zones,
} from './zones.ts';
