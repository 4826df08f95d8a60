// What the page and the command line use of the engine. The package's own API is in api/.

export type { CoreBuild } from './core/core.ts';
export type { ProviderProblem } from './errors.ts';
export { messageOf, ProviderError, StrewError, TooFewProvidersError } from './errors.ts';
export { type Cache, connectOverHttp, type Platform } from './platform.ts';
export {
  describeProvider,
  type ProviderConfig,
  type ProvidersFile,
  parseProvidersFile,
} from './providers/config.ts';
export { type ProbeOptions, probeProvider } from './providers/probe/probe.ts';
export { CHECK_TITLES, type ProbeCheck, type ProbeReport } from './providers/probe/report.ts';
export type { ByteRange, Provider } from './providers/provider.ts';
export {
  CHUNK_SIZES,
  type Chunking,
  DEFAULT_CHUNKING,
  describeChunking,
} from './schemes/chunking.ts';
export { describeCoding } from './schemes/describe.ts';
export { formatLayout, LayoutError } from './schemes/layouts.ts';
export { type Coding, type SchemeId, SECRET_SCHEMES, schemeById } from './schemes/registry.ts';
export { type Layout, type PieceRole, pieceCount, piecesNeeded } from './schemes/scheme.ts';
export { ByteSplitter } from './transfer/byte-splitter.ts';
export { type Coder, createCoder } from './transfer/coder.ts';
export type { CodingWorker } from './transfer/coder-pool.ts';
export type { Problem } from './transfer/context.ts';
export { READ_MODES, type ReadMode } from './transfer/read-plan.ts';
export { blobSource, type FileSource, type Source } from './transfer/source.ts';
export { type Limit, StageClock } from './transfer/stage-clock.ts';
export type { Bytes } from './util/bytes.ts';
export type { Entry, FileEntry, FolderEntry, Version } from './vault/catalog/entries.ts';
export type { Rollback } from './vault/catalog/rollback-notice.ts';
export type { CodingWish } from './vault/coding-choice.ts';
export { type CreateOptions, checkUnused, chooseVaultCoding, createVault } from './vault/create.ts';
export type { Clash, ClashChoice } from './vault/files/clash.ts';
export type { EditOptions } from './vault/files/edit.ts';
export type { MoveReport } from './vault/files/move.ts';
export type { MoveRequest } from './vault/files/move-plan.ts';
export type { Totals } from './vault/files/totals.ts';
export type { TrashItem } from './vault/files/trash.ts';
export type { LinkHost, LinkPlan } from './vault/links/hosts.ts';
export type { Link } from './vault/links/links.ts';
export type { LinkProgress } from './vault/links/make-link.ts';
export { openLink } from './vault/links/open-link.ts';
export type { Revocation } from './vault/links/revocation.ts';
export type { SharedEntry, SharedFile, SharedFiles } from './vault/links/shared-files.ts';
export { openVault } from './vault/open.ts';
export { KitInDoubtError, type OutdatedKit } from './vault/outdated-kit.ts';
export { cleanPath, joinPath, splitPath } from './vault/paths.ts';
export type { GcOptions, GcProgress, GcReport } from './vault/space/collector.ts';
export { LossNotAcceptedError } from './vault/space/judge.ts';
export type { UnreadableFile } from './vault/space/unreadable.ts';
export type { Sizes, Usage } from './vault/space/usage.ts';
export type { Survival } from './vault/survival.ts';
export { holdsUnfinishedVault } from './vault/unfinished.ts';
export type { ProviderWish } from './vault/upkeep/change-plan.ts';
export type { FileReport, FileTally } from './vault/upkeep/file-tally.ts';
export { describeUnchanged, UnfinishedChangeError } from './vault/upkeep/passphrase-change.ts';
export type { ChangeReport } from './vault/upkeep/provider-changes.ts';
export type { RepairReport } from './vault/upkeep/repair.ts';
export type { UpkeepOptions, UpkeepProgress } from './vault/upkeep/run.ts';
export type { ProviderReport, VerifyReport } from './vault/upkeep/verify.ts';
export type { Skipped, Upload, UploadOptions, UploadProgress } from './vault/upload.ts';
export type { PendingUpload } from './vault/uploading/pending.ts';
export type { ProviderStatus, Vault } from './vault/vault.ts';
export { MAX_ZONE_FILE_BYTES } from './vault/zones/zone-file.ts';
export type { ZoneImportOptions, ZoneInfo, ZoneWish } from './vault/zones/zones.ts';
