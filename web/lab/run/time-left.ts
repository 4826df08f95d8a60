/** Where a run stands, in the seconds of its plan. */
export interface Position {
  /** The steps that have ended. */
  done: number;
  /** The step that is running. */
  step: number;
  total: number;
}

/** This share of the plan counts as on time, so a few short steps do not set the pace of long ones. */
const TRUSTED_SHARE = 0.1;
/** A step that overruns is taken to need this much longer again. */
const OVERRUN_SHARE = 0.5;

/** `since` is when the running step began. Both it and `now` are seconds from the start. */
export function timeLeft(
  { done, step, total }: Position,
  since: number,
  now: number,
): { fraction: number; secondsLeft: number } {
  const trusted = TRUSTED_SHARE * total;
  const paceUpTo = (real: number, planned: number): number =>
    (real + trusted) / (planned + trusted);
  const expectedEnd = since + step * paceUpTo(since, done);
  const end = Math.max(expectedEnd, now + OVERRUN_SHARE * (now - expectedEnd));
  const later = Math.max(0, total - done - step) * paceUpTo(end, done + step);
  const ofStep = now < expectedEnd ? (now - since) / (expectedEnd - since) : 1;
  return { fraction: Math.min(1, (done + ofStep * step) / total), secondsLeft: end - now + later };
}
