import { at, range } from '../util/lists.ts';

export interface Placement {
  /** The provider for each pack. */
  members: string[];
  /** Stand-ins for unreachable members, in the order to try them. */
  spares: string[];
}

/**
 * Stripes rotate over a few fixed groups, not over every combination: data is lost only when more
 * than r providers of one group are, and few groups make that unlikely.
 */
export function placeStripe(ids: readonly string[], pieces: number, turn: number): Placement {
  const start = (turn % Math.ceil(ids.length / pieces)) * pieces;
  const order = range(start, start + ids.length).map((i) => at(ids, i % ids.length));
  return { members: order.slice(0, pieces), spares: order.slice(pieces) };
}
