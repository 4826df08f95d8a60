// Storing files: checkpoints, resuming and progress.

export { listCodingFor } from './comparison.ts';
export { CompressionSetting, compressionFor } from './compression.ts';
export {
  discardPending,
  discardUpload,
  listPending,
  type PendingUpload,
} from './pending.ts';
export { type Preview, previewUpload } from './preview.ts';
export type { Skipped } from './progress.ts';
export { Upload, type UploadOptions, type UploadProgress } from './upload.ts';
