import { ProviderError } from '../errors.ts';
import type { ObjectName } from '../format/index.ts';
import { encodePlainPack, STRIPE_ID_BYTES } from '../format/index.ts';
import {
  type Connector,
  describeProvider,
  type ProviderConfig,
  TrackedProvider,
} from '../providers/index.ts';
import { abortScope, at, type Bytes, utf8 } from '../util/index.ts';
import { byGeneration, configText, type Root } from './root.ts';
import type { RootSurvey } from './root-survey.ts';

// Creating a vault puts a marker at every provider before any root, and deletes it last. Nothing
// else tells the roots of a creation that was cut off from those of a vault that is still empty.

const CONTENT = utf8('Strew is creating a vault here.');

/** What a new vault finds at its providers. `surveys` have only the roots of that state. */
export type ExistingRoots =
  /** No roots, or only those of creations that never reached every provider. */
  | { state: 'unused' }
  /** The empty vault of try-out mode. */
  | { state: 'provisional'; surveys: RootSurvey[] }
  /** Every root arrived, and then the creation was cut off. */
  | { state: 'written'; surveys: RootSurvey[] };

/** Classifies the roots at providers that hold no record. Undefined if a vault may be using them. */
export function classifyRoots(
  surveys: readonly RootSurvey[],
  isMarked: readonly boolean[],
  isForTryOut: boolean,
): ExistingRoots | undefined {
  if (surveys.some(({ rejections }) => rejections.length > 0)) return undefined;
  const only = (root: Root): RootSurvey[] =>
    surveys.map((survey) => {
      const roots = survey.roots.filter((it) => configText(it) === configText(root));
      return { ...survey, roots, names: roots.map(({ name }) => name) };
    });
  const holders = (root: Root): boolean[] => only(root).map(({ roots }) => roots.length > 0);
  // A marker without the root shows that its creation never got that far.
  const isAbandoned = (root: Root): boolean =>
    holders(root).every((holds, i) => !holds || isMarked[i]) &&
    holders(root).some((holds, i) => !holds && isMarked[i]);
  const sharings = new Map(surveys.flatMap(({ roots }) => roots.map((it) => [configText(it), it])));
  const live = [...sharings.values()].filter((it) => !isAbandoned(it)).sort(byGeneration);
  if (live.length === 0) return { state: 'unused' };
  const latest = at(live, live.length - 1);
  const isWhole = holders(latest).every(Boolean);
  const hasOthers = live.some((it) => it !== latest && !it.provisional);
  if (!isWhole || hasOthers) return undefined;
  if (latest.provisional && !isForTryOut) return { state: 'provisional', surveys: only(latest) };
  const isCutOff = isMarked.includes(true) && latest.providers.length === surveys.length;
  return isCutOff ? { state: 'written', surveys: only(latest) } : undefined;
}

/** A pack, because a stray one disturbs no vault and is collected as garbage. */
async function marker(): Promise<{ name: ObjectName; bytes: Bytes }> {
  const stripeId = '00'.repeat(STRIPE_ID_BYTES);
  const { hash, bytes } = await encodePlainPack(stripeId, new Uint8Array(0), CONTENT);
  return { name: `packs/${hash}`, bytes };
}

export async function markUnfinished(provider: TrackedProvider): Promise<void> {
  const { name, bytes } = await marker();
  await provider.put(name, bytes);
}

export async function isMarkedUnfinished(provider: TrackedProvider): Promise<boolean> {
  try {
    await provider.getWhole((await marker()).name);
    return true;
  } catch (error) {
    if (error instanceof ProviderError && error.fault === 'absent') return false;
    throw error;
  }
}

/** Never fails: append-only credentials cannot delete the marker, and the vault works with it. */
export async function clearMarkers(providers: readonly TrackedProvider[]): Promise<void> {
  const { name } = await marker();
  // The probe keeps a refusal from showing as the provider's state.
  await Promise.all(providers.map((it) => it.delete(name).catch(() => it.probe())));
}

/** Whether this provider's roots may be what a creation left that was cut off. */
export async function holdsUnfinishedVault(
  platform: Connector,
  config: ProviderConfig,
): Promise<boolean> {
  const { signal, abort } = abortScope();
  const provider = new TrackedProvider(platform.connect(config), describeProvider(config), {
    signal,
  });
  try {
    return (await isMarkedUnfinished(provider)) && (await provider.listAll('records')).length === 0;
  } finally {
    abort();
  }
}
