// What the page and the command line use of the engine. The package's own API is in api/.

export type { Entry, FileEntry, FolderEntry, Version } from './catalog/entries.ts';
export type { Rollback } from './catalog/rollback-notice.ts';
export type { VaultChange } from './change-feed.ts';
export type { CoreBuild } from './core/core.ts';
export { type CreateOptions, checkUnused, chooseVaultCoding, createVault } from './create.ts';
export type { CodingRequest } from './dedup/coding-choice.ts';
export { MAX_ZONE_FILE_BYTES } from './dedup/zone-file.ts';
export type { ZoneImportOptions, ZoneInfo, ZoneRequest } from './dedup/zones.ts';
export type { ProviderProblem } from './errors.ts';
export { messageOf, ProviderError, StrewError, TooFewProvidersError } from './errors.ts';
export type { Clash, ClashChoice } from './files/clash.ts';
export type { EditOptions } from './files/edit.ts';
export type { MoveReport } from './files/move.ts';
export type { MoveRequest } from './files/move-plan.ts';
export type { Totals } from './files/totals.ts';
export type { TrashItem } from './files/trash.ts';
export { type FileMeta, isSameMeta, metaOf, type PartialMeta } from './format/file-meta.ts';
export type { ByteRange } from './format/pack.ts';
export { cleanPath, joinPath, splitPath } from './format/paths.ts';
export type { GcOptions, GcProgress, GcReport } from './gc/collector.ts';
export { LossNotAcceptedError } from './gc/sweep.ts';
export type { UnreadableFile } from './gc/unreadable.ts';
export type { Sizes, Usage } from './gc/usage.ts';
export type { LinkHost, LinkPlan } from './links/hosts.ts';
export type { Link } from './links/links.ts';
export type { LinkProgress } from './links/make-link.ts';
export { openLink } from './links/open-link.ts';
export type { Revocation } from './links/revocation.ts';
export type { SharedEntry, SharedFile, SharedFiles } from './links/shared-files.ts';
export { KitInDoubtError, type OutdatedKit } from './membership/outdated-kit.ts';
export { describeUnchanged, UnfinishedChangeError } from './membership/passphrase-change.ts';
export { holdsUnfinishedVault } from './membership/unfinished.ts';
export { openVault } from './open.ts';
export { type Cache, connectOverHttp, type Platform } from './platform.ts';
export {
  describeProvider,
  type LocalProviderConfig,
  type ProviderConfig,
  type ProvidersFile,
  parseProvidersFile,
  providerTypeOf,
} from './providers/config.ts';
export type { ProbeOptions } from './providers/probe/checks.ts';
export { probeProvider } from './providers/probe/probe.ts';
export { CHECK_TITLES, type ProbeCheck, type ProbeReport } from './providers/probe/report.ts';
export type { Provider } from './providers/provider.ts';
export type { ProviderFormField } from './providers/provider-type.ts';
export { PROVIDER_TYPES } from './providers/registry.ts';
export type { ProviderRequest } from './repair/change-plan.ts';
export type { FileCounts, FileReport } from './repair/file-reports.ts';
export type { ChangeReport } from './repair/provider-changes.ts';
export type { RepairReport } from './repair/repair.ts';
export type { MaintenanceOptions, MaintenanceProgress } from './repair/run.ts';
export type { Survival } from './repair/survival.ts';
export type { ProviderReport, VerifyReport } from './repair/verify.ts';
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
export type { PendingUpload } from './upload/pending.ts';
export type { Skipped } from './upload/progress.ts';
export type { Upload, UploadOptions, UploadProgress } from './upload/upload.ts';
export type { Bytes } from './util/bytes.ts';
export type { ProviderStatus, Vault } from './vault.ts';
