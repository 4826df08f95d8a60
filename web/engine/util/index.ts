// Bytes, text, lists, budgets and cancelling.

export { type AbortScope, abandonOnAbort, abortScope, onAbort } from './abort.ts';
export { forEachAhead, gather, type Many, mapAhead, sleep, Wakeup, withLulls } from './async.ts';
export { Budget } from './budget.ts';
export { BufferPool } from './buffer-pool.ts';
export {
  type Bytes,
  concatBytes,
  deriveBytes,
  equalBytes,
  fillRandom,
  fromHex,
  KIB,
  MIB,
  randomBytes,
  sha256,
  toHex,
  utf8,
} from './bytes.ts';
export { deflate, inflate } from './deflate.ts';
export { discard } from './discard.ts';
export { Emitter } from './emitter.ts';
export { isSameJson } from './json.ts';
export {
  at,
  chunksOf,
  firstIndex,
  getOrAdd,
  type Memo,
  median,
  range,
  roundUp,
  subsets,
  sum,
} from './lists.ts';
export { type Breathe, nextTask, SLICE_MS, timeSlices } from './pace.ts';
export { PauseGate } from './pause-gate.ts';
export { type Cipher, gcmWith, type Mac, type Primitives, primitives } from './primitives.ts';
export { addRange } from './ranges.ts';
export { borrowParts } from './streams.ts';
export { count, formatBytes, formatDay, formatDuration, formatMinute, quote } from './text.ts';
export { parseDuration, parseTime } from './typed-time.ts';
