import { type Conditions, steadyState, withCodingSpeed } from '../../model/ceilings.ts';
import type { Bottleneck } from '../../report.ts';
import { type Domain, logSteps } from './marks.ts';

/** At any one bandwidth, a faster and faster device meets the limits in this order. */
const UPWARDS: Bottleneck[] = ['coding', 'stack', 'link', 'provider'];
const COLUMNS = 300;
const HALVINGS = 12;

/** The coding speeds between which one thing limits, at one bandwidth. It may be empty. */
export interface Band {
  limit: Bottleneck;
  mbit: number;
  from: number;
  to: number;
}

export function limitAt(conditions: Conditions, linkMbit: number, codingSpeed: number): Bottleneck {
  return steadyState({ ...withCodingSpeed(conditions, codingSpeed), linkMbit }).bottleneck;
}

/** The borders are searched for, not derived, so the map cannot disagree with the model. */
export function bandsOf(conditions: Conditions, bandwidths: Domain, speeds: Domain): Band[] {
  return logSteps(bandwidths, COLUMNS).flatMap((mbit) => {
    let from = speeds[0];
    return UPWARDS.map((limit, rank) => {
      const isWithin = (speed: number) => UPWARDS.indexOf(limitAt(conditions, mbit, speed)) <= rank;
      const band = { limit, mbit, from, to: highest(isWithin, [from, speeds[1]]) };
      from = band.to;
      return band;
    });
  });
}

function highest(holds: (value: number) => boolean, [low, high]: Domain): number {
  if (holds(high)) return high;
  for (let step = 0; step < HALVINGS; step++) {
    const middle = Math.sqrt(low * high);
    if (holds(middle)) low = middle;
    else high = middle;
  }
  return low;
}
