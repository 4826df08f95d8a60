import { expect, test } from 'vitest';
import { DAY_MS } from '../../../web/engine/index.ts';
import { afterCheck, msUntilCheck, newSchedule, PARTS, planCheck } from './schedule.ts';

const TERABYTE = 1e12;

/** A check on each day that the host `isOn`. Gives the parts that each day read, and the full days. */
function live(
  days,
  { heldBytes = TERABYTE, fullDay = -1, isOn = (_) => true, isAway = (_) => false },
) {
  let schedule = newSchedule('vault');
  const read = new Map<number, number[]>();
  const fullDays: number[] = [];
  for (let day = 0; day < days; day++) {
    const [now, allAnswer] = [day * DAY_MS, !isAway(day)];
    if (!isOn(day) || msUntilCheck(schedule, now) > 0) continue;
    const fullTime = (fullDays.at(-1) ?? fullDay) * DAY_MS;
    const plan = planCheck(schedule, { now, fullTime, heldBytes, allAnswer });
    schedule = afterCheck(schedule, plan, { beganAt: now, allAnswered: allAnswer });
    read.set(day, plan.parts);
    if (!plan.completesFull) continue;
    const since = [...read].filter(([it]) => it > (fullDays.at(-1) ?? -1) && !isAway(it));
    expect(new Set(since.flatMap(([, parts]) => parts)).size, `day ${day}`).toBe(PARTS);
    fullDays.push(day);
  }
  return { read, fullDays };
}

test('a large vault is read a part a day, and whole every four weeks', () => {
  const { read, fullDays } = live(90, {});
  expect([...read.values()].map((parts) => parts.length)).toEqual(Array(90).fill(1));
  expect(fullDays).toEqual([27, 55, 83]);
});

test('a small vault is read whole every day', () => {
  expect(live(3, { heldBytes: 50e6 }).fullDays).toEqual([0, 1, 2]);
});

test('a vault that is overdue catches up in four days, and then slows down', () => {
  const { read, fullDays } = live(6, { fullDay: -400 });
  expect([...read.values()].map((parts) => parts.length)).toEqual([7, 7, 7, 7, 1, 1]);
  expect(fullDays).toEqual([3]);
});

test('a computer that is on every third day still reads everything within five weeks', () => {
  const { fullDays } = live(200, { isOn: (day) => day % 3 === 0 });
  const gaps = fullDays.map((day, i) => day - (fullDays[i - 1] ?? 0));
  expect(gaps.length).toBeGreaterThan(4);
  expect(Math.max(...gaps)).toBeLessThan(35);
});

test('while a provider is away the others are still read, and its parts are made up for', () => {
  const { read, fullDays } = live(60, { isAway: (day) => day >= 10 && day < 50 });
  const meanwhile = [...read].filter(([day]) => day >= 10 && day < 50);
  expect(new Set(meanwhile.flatMap(([, parts]) => parts)).size).toBe(PARTS);
  expect(meanwhile.every(([, parts]) => parts.length === 1)).toBe(true);
  expect(fullDays).toHaveLength(1);
  expect(fullDays[0]).toBeLessThan(54);
});

test('after a check that was cut short, the next one is the least that can be', () => {
  const overdue = { now: 400 * DAY_MS, fullTime: 0, heldBytes: TERABYTE, allAnswer: true };
  expect(planCheck({ ...newSchedule('vault'), isUnderWay: true }, overdue).parts).toEqual([0]);
});

test('a clock that is set back puts no check off', () => {
  const schedule = { ...newSchedule('vault'), checkedAt: 1000 * DAY_MS };
  expect(msUntilCheck(schedule, 1000.25 * DAY_MS)).toBe(0.75 * DAY_MS);
  expect(msUntilCheck(schedule, 10 * DAY_MS)).toBe(0);
});
