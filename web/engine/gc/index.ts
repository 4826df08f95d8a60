// The garbage collector, and what takes the space.

export { Collector, type GcOptions, type GcProgress, type GcReport } from './collector.ts';
export { describeFreed, describeGcStep, describeGivingUp } from './describe.ts';
export { LEAST_LIVE_SHARE } from './repack.ts';
export { LossNotAcceptedError } from './sweep.ts';
export type { UnreadableFile } from './unreadable.ts';
export { type Sizes, type Usage, usageOf } from './usage.ts';
