import type { Coding } from '../schemes/index.ts';
import { piecesNeeded } from '../schemes/index.ts';
import type { Stripe } from '../transfer/index.ts';
import type { Many } from '../util/index.ts';
import type { Findings } from './findings.ts';

/** What has been seen of the providers. Every survival figure is worked out from one of these. */
export interface Evidence {
  /** The ids of the vault's providers. */
  members: readonly string[];
  /** Those that answer, hold a sound root, and have listed their packs. */
  counted: ReadonlySet<string>;
  /** The copies that are missing or damaged. */
  findings: Findings;
  /** The losses that the vault's key survives. */
  key: number;
  /** The losses that the catalog's records and pages survive, up to the vault's r. */
  catalog: number;
  /** No file survives more, since reading one takes the key and the catalog. */
  ceiling: number;
  /** Changes whenever any stripe's survival figure may have changed, so it can key a cache. */
  stamp: string;
}

export interface FileHealth {
  coding: Coding;
  /** Further providers that it can lose now. Below 0 it cannot be read until some return. */
  survivesNow: number;
  /** Of its packs alone, if every provider answered. Below `coding.r`, some need repair. */
  survivesAtBest: number;
}

/** The providers that a key, record, stripe or link can lose, if each of its `pieces` is at its own. */
export function lossesSurvived(pieces: number, needed: number): number {
  return pieces - needed;
}

/** Undefined for an empty file, which has no packs and lasts as long as the vault. */
export async function healthOf(
  stripes: Many<Stripe>,
  { members, counted, findings, ceiling }: Evidence,
): Promise<FileHealth | undefined> {
  let health: FileHealth | undefined;
  for await (const stripe of stripes) {
    const { scheme, k, r, z } = stripe;
    const spare = async (counts: (id: string) => boolean): Promise<number> =>
      lossesSurvived(await soundPacksOf(stripe, findings, counts), piecesNeeded(stripe));
    const now = await spare((id) => counted.has(id));
    const atBest = await spare((id) => members.includes(id));
    health = {
      coding: { scheme, k, r, z },
      survivesNow: Math.min(health?.survivesNow ?? ceiling, now),
      survivesAtBest: Math.min(health?.survivesAtBest ?? r, atBest),
    };
  }
  return health;
}

/** The packs at a provider that `counts`, less those that were not sound when last looked at. */
export async function soundPacksOf(
  stripe: Stripe,
  findings: Findings,
  counts: (provider: string) => boolean,
): Promise<number> {
  const flaws = await findings.of(stripe.id);
  return packsHeldApart(stripe, (provider) => !flaws[provider] && counts(provider));
}

/** The packs at a provider that `counts`. Two at one provider are lost together, and count once. */
export function packsHeldApart({ packs }: Stripe, counts: (provider: string) => boolean): number {
  const used = new Set<string>();
  for (const { holders } of packs) {
    const holder = holders.find((id) => counts(id) && !used.has(id));
    if (holder !== undefined) used.add(holder);
  }
  return used.size;
}
