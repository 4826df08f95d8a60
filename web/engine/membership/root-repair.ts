import { ProviderError, StrewError, TooFewProvidersError } from '../errors.ts';
import type { ObjectName } from '../format/names.ts';
import type { VaultParts } from '../parts.ts';
import { quorumOf } from '../providers/provider-set.ts';
import type { TrackedProvider } from '../providers/tracked.ts';
import type { Bytes } from '../util/bytes.ts';
import { at } from '../util/lists.ts';
import { rootsOf, shareAfresh } from './generation.ts';
import { Muster, problemAt } from './member-survey.ts';
import { byGeneration, type Charter } from './root.ts';
import { OTHER_HALF } from './split.ts';

// No root of a generation in force is ever taken back, and none is deleted until every provider
// holds its root of a later one. So whatever is cut short, one generation can still be opened.

export const CHANGING = 'Changing the vault';
const TWO_PASSPHRASES =
  'A change of passphrase was cut short, and the vault still opens the old way. Open it the new ' +
  'way and repair it, or change the passphrase again.';

export interface RootOutcome {
  muster: Muster;
  mended: number;
  /** Why old roots are still there. */
  obstacles: string[];
}

/**
 * Puts back missing and damaged roots, and finishes a change that was cut short. A wholly empty
 * provider gets its root only if `mayFill` says so of its id.
 */
export async function mendRoots(
  parts: VaultParts,
  signal: AbortSignal,
  mayFill?: (id: string) => boolean,
): Promise<RootOutcome> {
  let muster = await Muster.forWriting(parts, signal, mayFill);
  const obstacles: string[] = [];
  const attempt = async (
    provider: TrackedProvider,
    task: () => Promise<void>,
  ): Promise<boolean> => {
    try {
      await task();
      return true;
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      obstacles.push(`${provider.label}: its roots could not be put in order: ${error.message}.`);
      return false;
    }
  };
  const remove = async (provider: TrackedProvider, names: ObjectName[]): Promise<void> => {
    for (const name of names) await provider.delete(name, { signal });
  };
  const restorations = muster.seats.flatMap(({ provider, holding, root, rootState }) => {
    if (!provider || !holding || rootState === 'sound') return [];
    return attempt(provider, async () => {
      await provider.put(root.name, root.bytes, { signal });
      await remove(
        provider,
        holding.damaged.filter((name) => name !== root.name),
      );
    });
  });
  const mended = (await Promise.all(restorations)).filter(Boolean).length;
  if (restorations.length > 0) muster = await Muster.forWriting(parts, signal, mayFill);
  if (oldRootsOf(muster).length === 0) return { muster, mended, obstacles };
  if (
    muster.seats.every(({ holding, root }) => holding?.roots.some((it) => it.name === root.name))
  ) {
    // Someone who knows only the old passphrase must not be made to lock themselves out.
    const salt = muster.charter.passphrase?.salt;
    const spent = oldRootsOf(muster).filter((it) =>
      [it.salt, parts.roots.provenSalt].includes(salt),
    );
    await Promise.all(
      spent.map(({ provider, name }) => attempt(provider, () => remove(provider, [name]))),
    );
    muster = await Muster.forWriting(parts, signal, mayFill);
  }
  return { muster, mended, obstacles: [...new Set([...obstacles, ...describeOldRoots(muster)])] };
}

/** Empty when no change is unfinished. */
export function describeOldRoots(muster: Muster): string[] {
  const old = oldRootsOf(muster);
  if (old.some(({ salt }) => salt !== muster.charter.passphrase?.salt)) return [TWO_PASSPHRASES];
  if (old.length === 0) return [];
  return ['The roots from before the last change stay until a repair reaches every provider.'];
}

/** Empty unless the providers file lists providers of both halves of a vault that was split. */
export function describeSplit({ holdings }: Muster): string[] {
  const others = [...holdings].filter(([, { foreign }]) => foreign === OTHER_HALF);
  if (others.length === 0) return [];
  return [
    'The vault was split in two: each half gave up providers of the other as gone for good. The ' +
      `other half is at ${others.map(([{ label }]) => label).join(', ')}, and is left untouched. ` +
      'Open it with its own recovery kit, and copy over the files that you want to keep.',
  ];
}

/** Empty unless a change was begun and never came into force. Only another change clears that. */
export function describeAbandonedRoots({ holdings, charter }: Muster): string[] {
  const isAbandoned = (root: Charter): boolean =>
    root.generation >= charter.generation && byGeneration(root, charter) !== 0;
  if (![...holdings.values()].some(({ roots }) => roots.some(isAbandoned))) return [];
  return ['A change of providers or passphrase did not take effect. Make it again if you want it.'];
}

/**
 * Shares `secret` afresh, under a new generation with these changes. It deletes nothing. A newcomer
 * gets its root first, so that no generation in force names a provider which never had one.
 */
export async function publish(
  parts: VaultParts,
  before: Muster,
  change: {
    terms: Partial<Charter>;
    secret: Bytes;
    newcomer?: { provider: TrackedProvider; roots: Charter[] } | undefined;
    /** For giving up a provider: then the k that open the new generation are enough. */
    lacksQuorum?: boolean;
  },
  signal: AbortSignal,
): Promise<void> {
  const { core } = parts.session.platform;
  const { newcomer } = change;
  const seen = [...before.holdings.values(), ...(newcomer ? [newcomer] : [])].flatMap(
    ({ roots }) => roots,
  );
  const generation = shareAfresh(core, change.secret, {
    ...before.charter,
    ...change.terms,
    generation: Math.max(...[before.charter, ...seen].map((it) => it.generation)) + 1,
    provisional: false,
  });
  const { charter } = generation;
  const roots = await rootsOf(core, parts.roots.keys, generation);
  const put = (provider: TrackedProvider, i: number): Promise<void> =>
    provider.put(at(roots, i).name, at(roots, i).bytes, { signal });
  const quorum = change.lacksQuorum ? 0 : quorumOf(charter.providers.length, charter.r);
  const needed = Math.max(charter.k, quorum);
  const staying = before.seats.filter(({ id }) => charter.providers.includes(id));
  const absent = staying.filter(({ holding }) => !holding).map(problemAt);
  const demand = (missing: typeof absent): void => {
    const available = charter.providers.length - missing.length;
    if (available < needed) throw new TooFewProvidersError(CHANGING, needed, available, missing);
  };
  demand(absent);
  await surveyForRivals(parts, before.charter, seen, signal);
  if (newcomer) await put(newcomer.provider, roots.length - 1).catch(naming(newcomer.provider));
  const failures = await Promise.all(
    staying.map(async (seat) => {
      if (!seat.provider || !seat.holding) return [];
      const putting = put(seat.provider, charter.providers.indexOf(seat.id));
      return putting.then(
        () => [],
        () => [problemAt(seat)],
      );
    }),
  );
  // Of two devices that change the vault at once, at least one sees the other's roots here.
  const after = await surveyForRivals(parts, before.charter, [charter, ...seen], signal);
  const silent = staying.filter(({ provider }) => !provider || !after.has(provider)).map(problemAt);
  demand([...new Map([...failures.flat(), ...silent].map((it) => [it.provider, it])).values()]);
  if (byGeneration(parts.roots.charter, charter) !== 0) {
    throw new StrewError('provider', 'The providers did not keep their new roots. Try again.');
  }
}

/** Throws if there is a generation after `base` that is none of those `known`. */
async function surveyForRivals(
  { roots: keeper }: VaultParts,
  base: Charter,
  known: readonly Charter[],
  signal: AbortSignal,
): Promise<Muster['holdings']> {
  const holdings = await keeper.survey(signal);
  const isRival = (root: Charter): boolean =>
    root.generation > base.generation && known.every((it) => byGeneration(root, it) !== 0);
  if (![...holdings.values()].some(({ roots }) => roots.some(isRival))) return holdings;
  throw new StrewError(
    'exists',
    'Another device changed the vault at the same time. Nothing is lost: see which change holds, ' +
      'and make the other again.',
  );
}

/** For `catch`: a provider's error has the cause alone. */
export function naming({ label }: TrackedProvider): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof ProviderError)) throw error;
    throw new StrewError('provider', `${label} cannot be used: ${error.message}.`, {
      cause: error,
    });
  };
}

function oldRootsOf({ holdings, charter }: Muster): {
  provider: TrackedProvider;
  name: ObjectName;
  salt: string | undefined;
}[] {
  return [...holdings].flatMap(([provider, { roots }]) =>
    roots
      .filter(({ generation }) => generation < charter.generation)
      .map(({ name, passphrase }) => ({ provider, name, salt: passphrase?.salt })),
  );
}
