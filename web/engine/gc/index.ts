// The garbage collector, and what takes the space.

export { Collector } from './collector.ts';
export { describeFreed, describeGcStep, describeGivingUp, describeWaiting } from './describe.ts';
export { LEAST_LIVE_SHARE } from './repack-plan.ts';
export type { GcOptions, GcProgress, GcReport, Waiting } from './report.ts';
export { SPACE_PARTS, type Space, type SpacePart } from './space.ts';
export { checkComplete, LossNotAcceptedError } from './sweep.ts';
export type { UnreadableFile } from './unreadable.ts';
export {
  describeHeldBytes,
  type Sizes,
  type Usage,
  usageOf,
} from './usage.ts';
export { Window } from './window.ts';
