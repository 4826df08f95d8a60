import type { ProviderSet } from '../providers/index.ts';

/**
 * How many providers a device commits to and rereads from. The provider set may change meanwhile.
 */
export interface Quorum {
  /** Starts the sentence that says why it failed. */
  task: string;
  /** With fewer, it fails. */
  needed(): number;
  /** It waits for this many, or until the others have failed. */
  wanted(): number;
}

export function writerQuorum(providerSet: ProviderSet, task = 'Changing the vault'): Quorum {
  const needed = (): number => providerSet.quorum;
  return { task, needed, wanted: needed };
}

export function collectorQuorum(providerSet: ProviderSet): Quorum {
  const needed = (): number => wideQuorumOf(providerSet);
  return { task: 'Freeing space', needed, wanted: needed };
}

/**
 * For giving a provider a pack or a slot, which another device may be doing too. It must work with
 * r providers gone, since that is when a vault is repaired, so it cannot insist on the wide quorum.
 */
export function claimantQuorum(providerSet: ProviderSet): Quorum {
  const wanted = (): number => {
    const answering = providerSet.ids.filter((id) => providerSet.get(id)?.isDown === false).length;
    return Math.max(providerSet.quorum, Math.min(wideQuorumOf(providerSet), answering));
  };
  return { ...writerQuorum(providerSet), wanted };
}

/**
 * This many providers have more than r in common with any writer's quorum. Then r that lose or
 * withhold records cannot hide the two devices from each other.
 */
function wideQuorumOf({ ids, quorum, losses }: ProviderSet): number {
  return Math.max(quorum, ids.length - quorum + losses + 1);
}
