import type { Catalog, FileVersion } from '../catalog/index.ts';
import type { Session } from '../membership/index.ts';
import type { ProviderSet } from '../providers/index.ts';
import type { Inventory } from '../repair/index.ts';
import { type Evidence, type FileHealth, healthOf } from '../repair/index.ts';
import type { Coding, PieceRole } from '../schemes/index.ts';
import { describeCoding } from '../schemes/index.ts';
import type { Stripe } from '../transfer/index.ts';
import { at, getOrAdd } from '../util/index.ts';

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

/**
 * Where a file lies, by the providers' listings and this device's findings. No pack is read for it.
 */
export interface FileDetails {
  health: FileHealth;
  /** The stripes that hold some of it. Each has one pack of every share. */
  stripes: number;
  /** By index. One comes more than once if its packs differ in provider or in state. */
  shares: ShareDetails[];
}

export async function detailsOf(
  { session, catalog, inventory }: { session: Session; catalog: Catalog; inventory: Inventory },
  version: FileVersion,
): Promise<FileDetails | undefined> {
  const byId = new Map<string, Stripe>();
  for await (const stripe of catalog.stripesOf(version)) byId.set(stripe.id, stripe);
  const stripes = [...byId.values()];
  if (stripes.length === 0) return undefined;
  const evidence = await inventory.ofStripes(stripes, session.signal);
  const health = await healthOf(stripes, evidence);
  const shares = await sharesOf(stripes, catalog.providerSet, evidence);
  return health && { health, stripes: stripes.length, shares };
}

async function sharesOf(
  stripes: readonly Stripe[],
  providerSet: ProviderSet,
  { members, counted, findings }: Evidence,
): Promise<ShareDetails[]> {
  const shares = new Map<string, ShareDetails>();
  for (const stripe of stripes) {
    const flaws = await findings.of(stripe.id);
    const { roles } = describeCoding(stripe);
    const stateAt = (id: string): ShareDetails['state'] => {
      const flaw = flaws[id];
      if (flaw === 'missing' || flaw === 'damaged') return flaw;
      return counted.has(id) && !flaw ? 'stored' : 'unreachable';
    };
    const rank = (id: string): number => SHARE_STATES.indexOf(stateAt(id));
    for (const [index, { holders }] of stripe.packs.entries()) {
      const [id] = holders.filter((it) => members.includes(it)).sort((a, b) => rank(a) - rank(b));
      const state = id === undefined ? 'missing' : stateAt(id);
      const provider = id === undefined ? undefined : providerSet.get(id)?.label;
      const share = { index, role: at(roles, index), provider, state, packs: 0 };
      getOrAdd(shares, `${index} ${id} ${state}`, () => share).packs += 1;
    }
  }
  return [...shares.values()].sort((a, b) => a.index - b.index);
}

export async function codingOfVersion(
  catalog: Catalog,
  file: FileVersion,
): Promise<Coding | undefined> {
  let coding: Coding | undefined;
  // The last, since a list of extents comes first, and may have another scheme.
  for await (const { scheme, k, r, z } of catalog.stripesOf(file)) coding = { scheme, k, r, z };
  return coding;
}
