import { at, KIB, range, sum } from '../../engine/util/index.ts';
import { figureOf } from '../measure/figure.ts';
import { compareProviders, type Standing } from '../measure/standings.ts';
import { median } from '../measure/statistics.ts';
import type { Figure } from '../report.ts';

// Finds the rates in one direction, and whose limits they are. All are in Mbit/s.

const FIRST_BYTES = 2 * KIB;
const RAMP_MS = 100;
const RAMP_GROWTH = 16;
const MOST_RAMP_ROUNDS = 6;
const REPEATS = 3;
/** Providers within this factor of the typical rate get equal work, so that they can be compared. */
const COMPARABLE = 3;
/** A provider that gains this much by being alone was held back by something shared. */
const GAIN_WHEN_ALONE = 1.3;
/** A rate this near to a wider limit may be that limit's doing. */
const NEAR = 0.85;

export interface Rates {
  each: number[];
  total: number;
}

/** Moves `sizes[i]` bytes with each provider at once. Provider `first` starts first. */
export type Move = (sizes: readonly number[], first: number) => Promise<Rates>;

export interface Findings {
  total: Figure;
  /** The limit that all share. Null if the providers' own limits came first. */
  sharedMbit: number | null;
  providers: { mbit: number; limitMbit: number | null; rate: Figure; isSlow: boolean }[];
}

/** With `isLocal`, this device's processor is what all share, and nobody is timed alone. */
export async function findRates(
  move: Move,
  count: number,
  { busyMs, isLocal }: { busyMs: number; isLocal: boolean },
): Promise<Findings> {
  const { rounds, standings } = await compare(move, await rampUp(move, count), busyMs);
  const figures = range(0, count).map((i) => figureOf(rounds.map(({ each }) => at(each, i))));
  // Those that do not differ beyond the noise all get one rate.
  const alike = figures.filter((_, i) => standings[i] === 'alike').map(({ value }) => value);
  const each = figures.map(({ value }, i) => (standings[i] === 'alike' ? median(alike) : value));
  // With equal work, the link is partly idle while a slow provider finishes.
  const sizes = each.map((mbit) => bytesIn(mbit, busyMs));
  const full = alike.length === count ? rounds : await repeat((i) => move(sizes, i));
  const total = figureOf(full.map((it) => it.total));

  const best = Math.max(...each);
  const alone = isLocal ? Infinity : await timeAlone(move, each, total.value, busyMs);
  const isShared = alone >= GAIN_WHEN_ALONE * best || best >= total.value / GAIN_WHEN_ALONE;
  const isOwn = (i: number): boolean => !isShared || standings[i] === 'slow';
  const left = total.value - sum(each.filter((_, i) => isOwn(i)));
  const share = left / each.filter((_, i) => !isOwn(i)).length;
  const providers = each.map((mbit, i) => ({
    mbit: isOwn(i) || share <= 0 ? mbit : share,
    limitMbit: isOwn(i) ? mbit : alone < NEAR * total.value ? alone : null,
    rate: at(figures, i),
    isSlow: standings[i] === 'slow',
  }));
  return isShared
    ? { total, sharedMbit: total.value, providers }
    : { total: { ...total, value: sum(each) }, sharedMbit: null, providers };
}

/** Grows each provider's part until it takes long enough to give a rough rate. */
async function rampUp(move: Move, count: number): Promise<Rates> {
  let sizes = range(0, count).map(() => FIRST_BYTES);
  for (let round = 1; ; round++) {
    const rates = await move(sizes, round);
    const wanted = workFor([rates], RAMP_MS);
    const isSettled = sizes.every((size, i) => 2 * size >= at(wanted, i));
    if ((isSettled && round > 2) || round === MOST_RAMP_ROUNDS) return rates;
    sizes = sizes.map((size, i) =>
      Math.max(FIRST_BYTES, Math.min(RAMP_GROWTH * size, at(wanted, i))),
    );
  }
}

async function compare(
  move: Move,
  rough: Rates,
  busyMs: number,
): Promise<{ rounds: Rates[]; standings: Standing[] }> {
  const rounds: Rates[] = [];
  for (;;) {
    rounds.push(await move(workFor([rough, ...rounds], busyMs), rounds.length));
    const { standings, isSettled } = compareProviders(rounds.map(({ each }) => each));
    if (isSettled) return { rounds, standings };
  }
}

/**
 * As equal as the providers' rates allow. Less work can itself lower a rate, so one that seems slow
 * gets more than it has ever managed in the time, and bad luck does not last.
 */
function workFor(rounds: readonly Rates[], ms: number): number[] {
  const series = at(rounds, 0).each.map((_, i) => rounds.map(({ each }) => at(each, i)));
  const typical = median(series.map(median));
  return series.map((rates) => {
    const [least, most] = [median(rates) / COMPARABLE, COMPARABLE * Math.max(...rates)];
    return bytesIn(Math.min(most, Math.max(least, typical)), ms);
  });
}

/** The fastest providers take turns. */
async function timeAlone(
  move: Move,
  each: readonly number[],
  total: number,
  busyMs: number,
): Promise<number> {
  const best = Math.max(...each);
  const fastest = [...each.keys()].filter((i) => each[i] === best);
  const bytes = bytesIn(Math.min(total, 3 * best), busyMs / 2);
  const rounds = await repeat((round) => {
    const chosen = at(fastest, round % fastest.length);
    return move(
      each.map((_, i) => (i === chosen ? bytes : 0)),
      chosen,
    );
  });
  return median(rounds.map((it) => it.total));
}

async function repeat(move: (round: number) => Promise<Rates>): Promise<Rates[]> {
  const rounds = [];
  for (let round = 0; round < REPEATS; round++) rounds.push(await move(round));
  return rounds;
}

function bytesIn(mbit: number, ms: number): number {
  return mbit * 125 * ms;
}
