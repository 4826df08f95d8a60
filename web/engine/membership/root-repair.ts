import { ProviderError, StrewError, TooFewProvidersError } from '../errors.ts';
import type { ObjectName } from '../format/index.ts';
import type { TrackedProvider } from '../providers/index.ts';
import { quorumOf } from '../providers/index.ts';
import type { Bytes } from '../util/index.ts';
import { at } from '../util/index.ts';
import { rootsOf, shareAfresh } from './generation.ts';
import { MemberSurvey, problemOfSlot, type Slot } from './member-survey.ts';
import type { Membership } from './membership.ts';
import { byGeneration, configText, type VaultConfig } from './root.ts';
import { OTHER_HALF } from './split.ts';
import { requireUndisputed } from './stray-roots.ts';

// Writes and deletes roots. A provider's root is deleted only once it holds that of a later
// generation. So wherever a change is cut short, any k providers still open the vault.

export const CHANGING_THE_VAULT = 'Changing the vault';
/** A change takes a number above the roots that it sees, unless they are absurdly far ahead. */
const MAX_GENERATIONS_SKIPPED = 64;
const TWO_PASSPHRASES =
  'A change of passphrase was cut short, and the vault still opens the old way. Open it the new ' +
  'way and repair it, or change the passphrase again.';

export interface RootOutcome {
  memberSurvey: MemberSurvey;
  repaired: number;
  /** Why old roots are still there. */
  obstacles: string[];
}

/**
 * Puts back missing and damaged roots, and finishes a change that was cut short. A wholly empty
 * provider gets its root only if `mayFill` says so of its id.
 */
export async function repairRoots(
  membership: Membership,
  signal: AbortSignal,
  mayFill?: (id: string) => boolean,
): Promise<RootOutcome> {
  let memberSurvey = await MemberSurvey.forWriting(membership, signal, mayFill);
  requireUndisputed(membership);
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
  const restorations = memberSurvey.slots.flatMap(({ provider, holding, root, rootState }) => {
    if (!provider || !holding || rootState === 'sound') return [];
    return attempt(provider, async () => {
      await provider.put(root.name, root.bytes, { signal });
      await remove(
        provider,
        holding.damaged.filter((name) => name !== root.name),
      );
    });
  });
  const repaired = (await Promise.all(restorations)).filter(Boolean).length;
  if (restorations.length > 0)
    memberSurvey = await MemberSurvey.forWriting(membership, signal, mayFill);
  const obsolete = oldRootsOf(memberSurvey);
  if (obsolete.length > 0 && isSpreadEnough(memberSurvey, membership.hasMadeGeneration)) {
    await Promise.all(
      obsolete.map(({ provider, name }) => attempt(provider, () => remove(provider, [name]))),
    );
    memberSurvey = await MemberSurvey.forWriting(membership, signal, mayFill);
  }
  return {
    memberSurvey,
    repaired,
    obstacles: [...new Set([...obstacles, ...describeOldRoots(memberSurvey)])],
  };
}

/**
 * The device that made a change deletes the old roots early, since that is how devices with the old
 * kit tell the change from a forgery. A provider that is away still counts with its old root.
 */
function isSpreadEnough({ slots, config }: MemberSurvey, isOwnChange: boolean): boolean {
  const holders = slots.filter(holdsItsRoot).length;
  const quorum = Math.max(config.k, quorumOf(slots.length, config.r));
  return holders >= (isOwnChange ? quorum : slots.length);
}

function holdsItsRoot({ holding, root }: Slot): boolean {
  return !!holding?.roots.some(({ name }) => name === root.name);
}

/** A warning about roots of older generations. Empty when no change is unfinished. */
export function describeOldRoots(memberSurvey: MemberSurvey): string[] {
  const { config, otherGenerations } = memberSurvey;
  const old = otherGenerations.filter(({ standing }) => standing === 'replaced');
  if (old.some((it) => it.config.passphrase?.salt !== config.passphrase?.salt))
    return [TWO_PASSPHRASES];
  if (old.length === 0) return [];
  return ['The roots from before the last change stay until a repair reaches every provider.'];
}

/** A warning, if the providers file lists providers of both halves of a vault that was split. */
export function describeSplit({ holdings }: MemberSurvey): string[] {
  const others = [...holdings].filter(([, { foreign }]) => foreign === OTHER_HALF);
  if (others.length === 0) return [];
  return [
    'The vault was split in two: each half gave up providers of the other as gone for good. The ' +
      `other half is at ${others.map(([{ label }]) => label).join(', ')}, and is left untouched. ` +
      'Open it with its own recovery kit, and copy over the files that you want to keep.',
  ];
}

/**
 * Shares `secret` afresh, under a new generation with these changes. It deletes nothing. A new provider
 * gets its root first, so that no generation in force names a provider which never had one.
 */
export async function publishGeneration(
  membership: Membership,
  before: MemberSurvey,
  change: {
    config: Partial<VaultConfig>;
    secret: Bytes;
    newProvider?: { provider: TrackedProvider; roots: VaultConfig[] } | undefined;
    /** For giving up a provider: then the k that open the new generation are enough. */
    lacksQuorum?: boolean;
  },
  signal: AbortSignal,
): Promise<void> {
  const { core } = membership.session.platform;
  const { newProvider } = change;
  const seen = [...before.holdings.values(), ...(newProvider ? [newProvider] : [])].flatMap(
    ({ roots }) => roots,
  );
  const base = before.config;
  const numbers = [base, ...seen]
    .map((it) => it.generation)
    .filter((number) => number <= base.generation + MAX_GENERATIONS_SKIPPED);
  const fields = {
    ...base,
    ...change.config,
    generation: Math.max(...numbers) + 1,
    provisional: false,
  };
  const generation = await shareAfresh(core, change.secret, fields, before.generation);
  const { config } = generation;
  const roots = await rootsOf(membership.keys, generation);
  const put = (provider: TrackedProvider, i: number): Promise<void> =>
    provider.put(at(roots, i).name, at(roots, i).bytes, { signal });
  const quorum = change.lacksQuorum ? 0 : quorumOf(config.providers.length, config.r);
  const needed = Math.max(config.k, quorum);
  const staying = before.slots.filter(({ id }) => config.providers.includes(id));
  const absent = staying.filter(({ holding }) => !holding).map(problemOfSlot);
  const checkEnough = (missing: typeof absent): void => {
    const available = config.providers.length - missing.length;
    if (available < needed)
      throw new TooFewProvidersError(CHANGING_THE_VAULT, needed, available, missing);
  };
  checkEnough(absent);
  await surveyForRivals(membership, before.config, seen, signal);
  if (newProvider)
    await put(newProvider.provider, roots.length - 1).catch(blaming(newProvider.provider));
  const failures = await Promise.all(
    staying.map(async (slot) => {
      if (!slot.provider || !slot.holding) return [];
      const putting = put(slot.provider, config.providers.indexOf(slot.id));
      return putting.then(
        () => [],
        () => [problemOfSlot(slot)],
      );
    }),
  );
  // Of two devices that change the vault at once, at least one sees the other's roots here.
  const after = await surveyForRivals(membership, before.config, [config, ...seen], signal);
  const silent = staying
    .filter(({ provider }) => !provider || !after.has(provider))
    .map(problemOfSlot);
  checkEnough([
    ...new Map([...failures.flat(), ...silent].map((it) => [it.provider, it])).values(),
  ]);
  const names = new Set([...after.values()].flatMap((it) => it.roots.map(({ name }) => name)));
  if (roots.filter(({ name }) => names.has(name)).length < config.k) {
    throw new StrewError('provider', 'The providers did not keep their new roots. Try again.');
  }
  await membership.adopt(generation, {
    base,
    setsPassphrase: 'passphrase' in change.config,
    setsLayout: 'k' in change.config,
  });
}

/** Throws if there is a generation after `base` that is none of those `known`. */
async function surveyForRivals(
  membership: Membership,
  base: VaultConfig,
  known: readonly VaultConfig[],
  signal: AbortSignal,
): Promise<MemberSurvey['holdings']> {
  const holdings = await membership.survey(signal);
  const isRival = (root: VaultConfig): boolean =>
    root.generation > base.generation && known.every((it) => byGeneration(root, it) !== 0);
  if (![...holdings.values()].some(({ roots }) => roots.some(isRival))) return holdings;
  throw new StrewError(
    'exists',
    'Another device changed the vault at the same time. Nothing is lost: see which change holds, ' +
      'and make the other again.',
  );
}

/** For `catch`: adds the provider's label to its error, which has only the cause. */
export function blaming({ label }: TrackedProvider): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof ProviderError)) throw error;
    throw new StrewError('provider', `${label} cannot be used: ${error.message}.`, {
      cause: error,
    });
  };
}

/** A provider keeps its old root until it holds its new one, or is no longer one of the vault's. */
function oldRootsOf({ holdings, slots, otherGenerations }: MemberSurvey): {
  provider: TrackedProvider;
  name: ObjectName;
}[] {
  const replaced = new Set(
    otherGenerations.filter((it) => it.standing === 'replaced').map((it) => configText(it.config)),
  );
  return [...holdings]
    .filter(([provider]) => slots.every((slot) => slot.provider !== provider || holdsItsRoot(slot)))
    .flatMap(([provider, { roots }]) =>
      roots
        .filter((root) => replaced.has(configText(root)))
        .map(({ name }) => ({ provider, name })),
    );
}
