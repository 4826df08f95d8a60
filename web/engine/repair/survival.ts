import { TRASH } from '../format/paths.ts';
import type { VaultParts } from '../parts.ts';
import type { Stripe } from '../transfer/stripe.ts';
import type { Evidence } from './health.ts';
import { healthOf } from './health.ts';

/** Everything that must stay readable. Of two that are as weak, the first is named. */
const PARTS = ['key', 'catalog', 'files', 'trash', 'versions', 'links'] as const;

export type SurvivalPart = (typeof PARTS)[number];

export interface Survival {
  /**
   * Whichever this many further providers are lost, a new device opens the vault and reads all of
   * it, and every share link opens. Below 0, something cannot be read now.
   */
  survives: number;
  /** The weakest part, which sets the figure. */
  limitedBy: SurvivalPart;
  /** Whether some part survives fewer losses than it was stored to. */
  isWeakened: boolean;
}

/** The vault's one survival figure: the least over all its parts. */
export async function survivalOf(
  { membership, totals, links }: Pick<VaultParts, 'membership' | 'totals' | 'links'>,
  evidence: Evidence,
): Promise<Survival> {
  const { r } = membership.config;
  const against = (survivesNow: number, promised: number) => ({
    survivesNow,
    isWeakened: survivesNow < promised,
  });
  const files = await totals.ofFolder('', evidence);
  const ofLinks = [...(await links.survivals(evidence.counted)).values()];
  const parts = {
    key: against(Math.min(evidence.key, r), r),
    catalog: against(evidence.catalog, r),
    files,
    trash: await totals.ofFolder(TRASH, evidence),
    versions: await totals.ofEarlierVersions(
      evidence,
      Math.min(evidence.ceiling, files.survivesNow),
    ),
    links: {
      survivesNow: ofLinks.reduce((least, { survives }) => Math.min(least, survives), r),
      isWeakened: ofLinks.some((link) => link.survives < link.r),
    },
  };
  const limitedBy = PARTS.reduce((weakest, part) =>
    parts[part].survivesNow < parts[weakest].survivesNow ? part : weakest,
  );
  return {
    survives: parts[limitedBy].survivesNow,
    limitedBy,
    isWeakened: PARTS.some((part) => parts[part].isWeakened),
  };
}

/**
 * What the files of an upload survive. Providers have just acknowledged the packs of the stripes
 * that it `sent`. Those of the stripes that it `reused` are looked for first.
 */
export async function survivalOfUpload(
  { catalog, inventory }: Pick<VaultParts, 'catalog' | 'inventory'>,
  { sent, reused }: Record<'sent' | 'reused', Iterable<string>>,
  signal: AbortSignal,
): Promise<number> {
  async function* stripesWith(ids: Iterable<string>): AsyncGenerator<Stripe> {
    // In the order of their rows, so that each page is read once.
    for (const id of [...ids].sort()) {
      const stripe = await catalog.stripe(id);
      if (stripe) yield stripe;
    }
  }
  const unseen: Stripe[] = [];
  for await (const stripe of stripesWith(reused)) unseen.push(stripe);
  const evidence = await inventory.listOnly(unseen, signal);
  const health = await healthOf(stripesWith([...sent, ...reused]), evidence);
  return health?.survivesNow ?? evidence.ceiling;
}
