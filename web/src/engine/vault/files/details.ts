import { describeCoding } from '../../schemes/describe.ts';
import type { PieceRole } from '../../schemes/scheme.ts';
import type { Stripe } from '../../transfer/stripe.ts';
import { at, getOrAdd } from '../../util/lists.ts';
import type { FileVersion } from '../catalog/changes.ts';
import { type FileHealth, healthOf } from '../health.ts';
import type { VaultParts } from '../parts.ts';

/** Best first. */
const SHARE_STATES = ['stored', 'unreachable', 'damaged', 'missing'] as const;

/** The packs of one share that lie at one provider, and are in one state. */
export interface ShareDetails {
  /** From 0 to n − 1. */
  index: number;
  role: PieceRole;
  /** Undefined if no provider holds them, or the one that does has not answered yet. */
  provider: string | undefined;
  state: (typeof SHARE_STATES)[number];
  packs: number;
}

/** By the catalog, the providers' latest answers and this device's findings. No pack is read for it. */
export interface FileDetails {
  health: FileHealth;
  /** The stripes that hold some of it. Each has one pack of every share. */
  stripes: number;
  /** By index. One comes more than once if its packs differ in provider or in state. */
  shares: ShareDetails[];
}

export async function detailsOf(
  { catalog, findings }: VaultParts,
  version: FileVersion,
): Promise<FileDetails | undefined> {
  const { roster } = catalog;
  const seen = new Set<string>();
  const shares = new Map<string, ShareDetails>();
  async function* tallied(): AsyncGenerator<Stripe> {
    for await (const stripe of catalog.stripesOf(version)) {
      if (seen.has(stripe.id)) continue;
      seen.add(stripe.id);
      const flaws = await findings.of(stripe.id);
      const { roles } = describeCoding(stripe);
      const stateAt = (id: string): ShareDetails['state'] => {
        const flaw = flaws[id];
        if (flaw === 'missing' || flaw === 'damaged') return flaw;
        return roster.isUsable(id) ? 'stored' : 'unreachable';
      };
      const rank = (id: string): number => SHARE_STATES.indexOf(stateAt(id));
      for (const [index, { holders }] of stripe.packs.entries()) {
        const [id] = holders
          .filter((it) => roster.ids.includes(it))
          .sort((a, b) => rank(a) - rank(b));
        const state = id === undefined ? 'missing' : stateAt(id);
        const provider = id === undefined ? undefined : roster.get(id)?.label;
        const share = { index, role: at(roles, index), provider, state, packs: 0 };
        getOrAdd(shares, `${index} ${id} ${state}`, () => share).packs += 1;
      }
      yield stripe;
    }
  }
  const health = await healthOf(tallied(), roster, findings);
  const inOrder = [...shares.values()].sort((a, b) => a.index - b.index);
  return health && { health, stripes: seen.size, shares: inOrder };
}
