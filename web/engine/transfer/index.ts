// Stripes up and down: the pipelines, the workers and the memory budgets.

export { ByteSplitter } from './byte-splitter.ts';
export { choosePace, codingCeiling, type Pace, type StageSpeeds, USUAL_LEVEL } from './ceilings.ts';
export { type Chunk, scanFiles } from './chunk-scanner.ts';
export {
  ChunkRoom,
  chunkNameOf,
  decodeChunkList,
  encodeChunkList,
  entryBytesOf,
  type ListedChunk,
  readChunkList,
  withChunkList,
} from './chunked-stripe.ts';
export {
  type Coder,
  type CompressJob,
  createCoder,
  type DecodeJob,
  type EncodeJob,
  moveDecodeJob,
  moveEncodeJob,
  moveScanJob,
  type ScanJob,
} from './coder.ts';
export { CoderPool, type CodingWorker, type StartWorker } from './coder-pool.ts';
export { unchangedParts } from './compare.ts';
export { type DamagedPack, type Problem, STRIPE_BUDGET_BYTES, TransferContext } from './context.ts';
export {
  checkRange,
  type DownloadOptions,
  downloadExtents,
  readExtents,
  STRIPES_AHEAD,
  sliceExtents,
  wholeOf,
} from './download-pipeline.ts';
export { isFramedSoundly } from './frames.ts';
export {
  type CheckDepth,
  type CopyState,
  PackCopies,
  type PackCopy,
  stateAfter,
} from './pack-copies.ts';
export type { Zoning } from './placement.ts';
export { READ_MODES, type ReadMode } from './read-plan.ts';
export { RetryPolicy } from './retry-policy.ts';
export { type SendEvent, SendProgress } from './send-events.ts';
export { blobSource, type FileSource, type FolderSource, type Source } from './source.ts';
export { type Limit, StageClock } from './stage-clock.ts';
export { storeBytes } from './store-bytes.ts';
export {
  dataBytesOf,
  type Extent,
  fileBytesIn,
  listBytesOf,
  type PlacedPack,
  type Stripe,
} from './stripe.ts';
export {
  absorbRepeat,
  type FilePart,
  type FilledStripe,
  fileBytesOf,
  type RangesOf,
  readParts,
  SourceReader,
  type StripePlan,
  stripeBytesOf,
} from './stripe-plan.ts';
export { StripeRebuilder } from './stripe-rebuilder.ts';
export type { SendControls } from './stripe-sender.ts';
export { type SentStripe, STRIPES_AT_ONCE, UploadPipeline } from './upload-pipeline.ts';
