import { at, range } from '../util/index.ts';

export interface Placement {
  /** The provider for each pack. */
  members: readonly string[];
  /** Stand-ins for unreachable members, in the order to try them. */
  spares: string[];
}

/** What a deduplicating scheme takes from its zone. */
export interface Zoning {
  zoneKey: string;
  /** The vault's outer key. */
  key: string | undefined;
  /**
   * Piece i of every chunk goes to member i, and never to a spare: one that stood in for two
   * members in turn could come to hold two pieces of one chunk.
   */
  members: readonly string[];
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
