import type { Roster } from '../providers/provider-set.ts';

/** How many providers a device commits to and rereads from. The roster may change meanwhile. */
export interface Demand {
  /** Starts the sentence that says why it failed. */
  task: string;
  /** With fewer, it fails. */
  needed(): number;
  /** It waits for this many, or until the others have failed. */
  wanted(): number;
}

export function writerDemand(roster: Roster, task = 'Changing the vault'): Demand {
  const needed = (): number => roster.quorum;
  return { task, needed, wanted: needed };
}

export function collectorDemand(roster: Roster): Demand {
  const needed = (): number => wideQuorumOf(roster);
  return { task: 'Freeing space', needed, wanted: needed };
}

/**
 * For giving a provider a pack or a seat, which another device may be doing too. It must work with
 * r providers gone, since that is when a vault is repaired, so it cannot insist on the wide quorum.
 */
export function claimantDemand(roster: Roster): Demand {
  const wanted = (): number => {
    const answering = roster.ids.filter((id) => roster.get(id)?.isDown === false).length;
    return Math.max(roster.quorum, Math.min(wideQuorumOf(roster), answering));
  };
  return { ...writerDemand(roster), wanted };
}

/**
 * So many share more than r with any writer's quorum. Then r that lose or withhold records cannot
 * hide the two devices from each other.
 */
function wideQuorumOf({ ids, quorum, losses }: Roster): number {
  return Math.max(quorum, ids.length - quorum + losses + 1);
}
