import type { Catalog, View, WriteOptions } from '../catalog/index.ts';
import {
  type CatalogRecord,
  collectorQuorum,
  isMarked,
  References,
  readabilityCheck,
  tombstoneOf,
} from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import type { Stripe } from '../transfer/index.ts';
import { count } from '../util/index.ts';

const MOST_REREADS = 20;

export function collectorOptions({ providerSet }: Catalog, signal: AbortSignal): WriteOptions {
  return { signal, quorum: collectorQuorum(providerSet) };
}

/** A collection has stopped, and goes on only if the user gives something up with `acceptLoss`. */
export class LossNotAcceptedError extends StrewError {
  override name = 'LossNotAcceptedError';
  /** Why it stopped, and what to try first, in sentences. */
  readonly reason: string;
  /** Completes "gives up …". */
  readonly loss: string;

  constructor(reason: string, loss: string) {
    super(
      'damaged',
      `${reason} If that cannot be done, "strew gc --accept-loss" gives up ${loss}.`,
    );
    this.reason = reason;
    this.loss = loss;
  }
}

/** The packs of files that a missing record stored would look like garbage. */
export function checkComplete({ missing, view, unserved }: Catalog): void {
  if (view.doubted.size > 0) {
    throw new LossNotAcceptedError(
      'Nothing is freed while providers that went back in time lack the data of later changes. ' +
        'If there are newer copies of them, bring those back.',
      'the changes that cannot be read',
    );
  }
  if (unserved.length > 0) {
    throw new StrewError(
      'damaged',
      'Nothing is freed while the providers cannot serve the catalog. Bring all of them back, and ' +
        'repair from a device that has used the vault.',
    );
  }
  if (missing.length === 0) return;
  throw new LossNotAcceptedError(
    `Nothing more is freed while the catalog lacks ${count(missing.length, 'record')}. Bring all ` +
      'providers back, or repair from a device that has used the vault.',
    'the files and changes that the missing records stored',
  );
}

/**
 * Marks the stripes, then rereads, and sweeps those that nothing needs. Their packs may be
 * deleted once it returns. The result has each swept stripe, with its placement if that is known.
 */
export async function markAndSweep(
  catalog: Catalog,
  candidates: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<Map<string, Stripe | undefined>> {
  const swept = new Map<string, Stripe | undefined>();
  if (candidates.size === 0) return swept;
  const options = collectorOptions(catalog, signal);
  const marks = [...candidates].map((id) => tombstoneOf(id, 'marked'));
  await catalog.commitAll('verdicts', marks, options);
  const sweeps = await catalog.read(async () => {
    const view = await rereadUntilMovesAreCommitted(catalog, options);
    const { needed, reached } = await References.find(view, (id) => candidates.has(id), signal);
    swept.clear();
    const isReadable = readabilityCheck(view.data.context, signal);
    for (const id of candidates) {
      const { stripe } = await view.stripeRow(id);
      const isSoleCopy = stripe && reached.has(id) && !(await hasCopy(view, id, isReadable));
      if (!needed.has(id) && !isSoleCopy) swept.set(id, stripe);
    }
    return [...swept.keys()].map((id) => tombstoneOf(id, reached.has(id) ? 'swept' : 'unlinked'));
  });
  // Before any pack goes, so that a reader can always tell which of two copies is still there.
  await catalog.commitAll('verdicts', sweeps, options);
  return swept;
}

/**
 * A move lets its source be swept, so it must be committed before the reread that finds its target
 * unmarked. One that the reread itself turned up may still be on its way, unseen by others.
 * So must a file's removal be, or a device that moves that file could miss both it and the mark.
 */
async function rereadUntilMovesAreCommitted(
  catalog: Catalog,
  options: WriteOptions,
): Promise<View> {
  for (let tries = 0; tries < MOST_REREADS; tries++) {
    const committed = await catalog.spread(options);
    await catalog.reread(options);
    checkComplete(catalog);
    const { view } = catalog;
    const unseen = [...view.records.values()].filter(({ hash }) => !committed.records.has(hash));
    if (!unseen.some(({ record }) => mayFreeData(record))) return view;
  }
  throw new StrewError(
    'invalid',
    'Another device keeps moving or deleting data. Try again when it is done.',
  );
}

/**
 * Whether the providers hold what a stripe was repacked into. The catalog only says that they did.
 */
async function hasCopy(
  view: View,
  id: string,
  isReadable: (stripe: Stripe) => Promise<boolean>,
  via: readonly string[] = [],
): Promise<boolean> {
  for (const { to } of (await view.stripeRow(id)).moves) {
    const copy = await view.stripeRow(to);
    if (copy.stripe && !isMarked(copy) && (await isReadable(copy.stripe))) return true;
    if (!via.includes(to) && (await hasCopy(view, to, isReadable, [...via, id]))) return true;
  }
  return false;
}

function mayFreeData({ snapshot, moves, removals }: CatalogRecord): boolean {
  return snapshot !== undefined || moves.length > 0 || removals.some(({ type }) => type === 'file');
}
