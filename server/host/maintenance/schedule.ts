import * as v from 'valibot';
import { DAY_MS } from '../../../web/engine/index.ts';
import { MIB } from '../../../web/engine/util/index.ts';

// When to check, and how much. Nothing here reads a clock or a provider.

/** The stripes fall into this many parts, and each daily check reads at least one of them whole. */
export const PARTS = 28;
const ALL_PARTS = [...Array(PARTS).keys()];
/** Progress is saved between checks, so one that catches up must still be able to end. */
const MOST_PARTS_A_DAY = 7;
/** So that a small vault is read whole every day. */
const LEAST_BYTES_A_DAY = 64 * MIB;

const Parts = v.array(v.picklist(ALL_PARTS));

export const ScheduleSchema = v.object({
  vault: v.string(),
  /** When the last check that ended had begun. */
  checkedAt: v.optional(v.number()),
  /** Set while one runs, and so after one that was cut short. */
  isUnderWay: v.boolean(),
  next: v.picklist(ALL_PARTS),
  /** The parts that have not been read since everything last was. */
  owed: Parts,
  /** Those that were read while a provider was away. */
  missed: Parts,
});

export type Schedule = v.InferOutput<typeof ScheduleSchema>;

export interface CheckPlan {
  /** To read whole. The others are sampled. */
  parts: number[];
  /** Whether everything has been read once these are. */
  completesFull: boolean;
  next: number;
}

export interface Circumstances {
  now: number;
  /** When everything was last read, or else when the vault began. */
  fullTime: number;
  heldBytes: number;
  allAnswer: boolean;
}

export function newSchedule(vault: string): Schedule {
  return { vault, isUnderWay: false, next: 0, owed: ALL_PARTS, missed: [] };
}

/** Stripe ids are random, so the parts are about equal. */
export function partOf(stripeId: string): number {
  return Number.parseInt(stripeId.slice(-6), 16) % PARTS;
}

/** 0 when a check is due. So it is after a clock was set back, which must not put checks off. */
export function msUntilCheck({ checkedAt }: Schedule, now: number): number {
  if (checkedAt === undefined || checkedAt > now) return 0;
  return Math.max(0, checkedAt + DAY_MS - now);
}

/** Reads at the pace that gets through everything within `PARTS` days of the last time. */
export function planCheck(schedule: Schedule, circumstances: Circumstances): CheckPlan {
  const { now, fullTime, heldBytes, allAnswer } = circumstances;
  const { owed, missed, isUnderWay } = schedule;
  const daysLeft = PARTS + 1 - Math.max(1, Math.round((now - fullTime) / DAY_MS));
  // While a provider is away, haste would not get through everything either.
  const isHurried = allAnswer && !isUnderWay;
  const pace = isHurried ? Math.ceil(owed.length / Math.max(1, daysLeft)) : 1;
  const cheap = Math.floor((PARTS * LEAST_BYTES_A_DAY) / Math.max(1, heldBytes));
  const count = Math.min(PARTS, Math.max(1, cheap, Math.min(pace, MOST_PARTS_A_DAY)));
  const inTurn = ALL_PARTS.slice(0, count).map((i) => (schedule.next + i) % PARTS);
  const again = isHurried ? missed.slice(0, MOST_PARTS_A_DAY) : [];
  const parts = [...new Set([...inTurn, ...again])];
  const completesFull = allAnswer && owed.every((part) => parts.includes(part));
  return { parts, completesFull, next: (schedule.next + count) % PARTS };
}

export function afterCheck(
  schedule: Schedule,
  { parts, next }: CheckPlan,
  { beganAt, allAnswered }: { beganAt: number; allAnswered: boolean },
): Schedule {
  const ended = { ...schedule, checkedAt: beganAt, isUnderWay: false, next };
  if (!allAnswered) return { ...ended, missed: [...new Set([...schedule.missed, ...parts])] };
  const isLeft = (part: number): boolean => !parts.includes(part);
  const owed = schedule.owed.filter(isLeft);
  return {
    ...ended,
    owed: owed.length > 0 ? owed : ALL_PARTS,
    missed: schedule.missed.filter(isLeft),
  };
}
