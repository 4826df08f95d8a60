import type { Catalog } from '../catalog/index.ts';
import { TRASH } from '../format/index.ts';
import type { Membership } from '../membership/index.ts';
import type { Stripe } from '../transfer/index.ts';
import { count } from '../util/index.ts';
import { type Evidence, healthOf } from './health.ts';
import type { Inventory } from './inventory.ts';

/** Everything that must stay readable. Of two that are as weak, the first is named. */
const PARTS = ['key', 'catalog', 'files', 'trash', 'versions', 'history', 'links'] as const;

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

interface PartSurvival {
  survivesNow: number;
  isWeakened: boolean;
}

export interface LinkSurvival {
  survives: number;
  /** What it was made to survive. */
  r: number;
}

export interface SurvivalParts {
  membership: Membership;
  totals: {
    /** Of the weakest current file below a folder. */
    ofFolder(path: string, evidence: Evidence): Promise<PartSurvival>;
    ofEarlierVersions(evidence: Evidence): Promise<PartSurvival>;
    /** Of the removed versions. It may skip them if none can survive fewer than `enough`. */
    ofHistory(evidence: Evidence, enough: number): Promise<PartSurvival>;
  };
  links: {
    /** Of each live link, counting only the providers `among`. */
    survivals(among: ReadonlySet<string>): Promise<ReadonlyMap<string, LinkSurvival>>;
  };
}

/** The vault's one survival figure: the least over all its parts. */
export async function survivalOf(
  { membership, totals, links }: SurvivalParts,
  evidence: Evidence,
): Promise<Survival> {
  const { r } = membership.config;
  const against = (survivesNow: number, promised: number): PartSurvival => ({
    survivesNow,
    isWeakened: survivesNow < promised,
  });
  const files = await totals.ofFolder('', evidence);
  const enough = Math.min(evidence.ceiling, files.survivesNow);
  const ofLinks = [...(await links.survivals(evidence.counted)).values()];
  const parts = {
    key: against(Math.min(evidence.key, r), r),
    catalog: against(evidence.catalog, r),
    files,
    trash: await totals.ofFolder(TRASH, evidence),
    versions: await totals.ofEarlierVersions(evidence),
    history: await totals.ofHistory(evidence, enough),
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
  { catalog, inventory }: { catalog: Catalog; inventory: Inventory },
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

/** Follows a file, or a number of files. */
export function describeSurvival(survives: number): string {
  if (survives < 0) return `cannot be read: ${count(-survives, 'share')} short`;
  return survives === 0 ? 'no further loss' : count(survives, 'more loss', 'more losses');
}

const WEAKEST_PARTS: Record<SurvivalPart, string> = {
  key: 'the vault’s key',
  catalog: 'the catalog',
  files: 'a file',
  trash: 'a file in the trash',
  versions: 'an earlier version of a file',
  history: 'a removed file that only history holds',
  links: 'a share link',
};

export const TO_ERASE_HISTORY =
  'If what history has lost cannot be brought back, "strew gc --now" erases all history, and the loss with it';

/** The vault's figure as a sentence without its full stop. A weakened vault's names the cause. */
export function describeVaultSurvival({ survives, limitedBy, isWeakened }: Survival): string {
  const part = WEAKEST_PARTS[limitedBy];
  if (survives < 0) {
    if (limitedBy === 'key') return 'Too few providers answer to open the vault again';
    if (limitedBy === 'files')
      return `Reading every file needs ${count(-survives, 'more provider')}`;
    const advice = limitedBy === 'history' ? `. ${TO_ERASE_HISTORY}` : '';
    return `Something cannot be read in full now: ${part}${advice}`;
  }
  const losses = survives === 1 ? 'one provider' : `${survives} providers`;
  // With a provider away all parts are as weak, and none is worth naming.
  const cause =
    isWeakened && !['key', 'files'].includes(limitedBy) ? `. The weakest part is ${part}` : '';
  if (survives === 0) return `Your files can be read, but some survive no further loss${cause}`;
  return `Your files ${isWeakened ? 'still ' : ''}survive the loss of any ${losses}${cause}`;
}
