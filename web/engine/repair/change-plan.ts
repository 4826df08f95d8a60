import { neededStripes } from '../catalog/references.ts';
import type { TooFewProvidersError } from '../errors.ts';
import { StrewError } from '../errors.ts';
import type { Slot } from '../membership/member-survey.ts';
import { MemberSurvey, UNLISTED } from '../membership/member-survey.ts';
import type { NewProvider } from '../membership/new-provider.ts';
import { addedIds, vetNewProvider } from '../membership/new-provider.ts';
import { describeOldRoots } from '../membership/root-repair.ts';
import type { VaultParts } from '../parts.ts';
import type { ProviderConfig } from '../providers/config.ts';
import type { TrackedProvider } from '../providers/tracked.ts';
import type { Coding } from '../schemes/registry.ts';
import { count } from '../util/text.ts';
import { shortfallOf } from './repair.ts';
import type { OldProvider } from './retirement.ts';
import { checkRetirement, findOldProvider, formerIdOf } from './retirement.ts';
import type { Run } from './run.ts';

export interface ProviderRequest {
  add?: ProviderConfig | undefined;
  /** A provider's id, name, address or label. */
  retire?: string | undefined;
  /**
   * The user vouches that the provider to retire is lost, and that no other device uses it. It is
   * then retired with fewer providers than a change takes, and though some files cannot be rebuilt.
   */
  goneForGood?: boolean | undefined;
}

export interface ChangePlan {
  memberSurvey: MemberSurvey;
  oldProvider: OldProvider | undefined;
  newProvider: NewProvider | undefined;
  /** Too few providers answer to commit a record. Only giving one up can go ahead. */
  lacksQuorum: boolean;
}

/** Throws if the change must be refused. It writes nothing to any provider. */
export async function planChange(
  parts: VaultParts,
  run: Run,
  { add, retire, goneForGood }: ProviderRequest,
  coding: () => Coding,
): Promise<ChangePlan> {
  const { signal } = run;
  run.begin('roots');
  const memberSurvey = await MemberSurvey.forWriting(parts.membership, signal);
  await parts.catalog.sync(signal);
  const answering = memberSurvey.slots.filter(({ holding }) => holding).length;
  // After a rollback, the catalog may wait for what only the missing providers could hold.
  const needed = parts.catalog.auditor.isUncertain
    ? memberSurvey.slots.length
    : parts.catalog.providerSet.quorum;
  const shortfall = answering < needed && shortfallOf(parts, memberSurvey);
  const oldProvider =
    retire === undefined ? undefined : await findOldProvider(parts, memberSurvey, retire, add);
  const slot = oldProvider && 'slot' in oldProvider ? oldProvider.slot : undefined;
  if (shortfall && !(goneForGood && oldProvider)) throw withWayOn(shortfall, memberSurvey, slot);

  const mayResume = (listed: Slot): boolean =>
    isUnfinished(parts, memberSurvey, listed, oldProvider);
  const newProvider =
    add && (await vetNewProvider(parts.membership, memberSurvey, add, { mayResume, signal }));
  if (slot) {
    if (shortfall) await checkBelowQuorum(parts, memberSurvey, slot, newProvider, shortfall);
    if (goneForGood && !slot.holding) await checkGivenUp(parts, memberSurvey, slot, signal);
    const ids = new Set([
      ...memberSurvey.config.providers,
      ...(newProvider ? [newProvider.id] : []),
    ]);
    const staying = [...ids].filter((id) => id !== slot.id);
    await checkRetirement(parts, run, memberSurvey, slot, staying, coding());
  } else if (oldProvider && 'outsider' in oldProvider) {
    if (oldProvider.formerId === undefined)
      checkOutsider(memberSurvey, oldProvider.outsider, newProvider);
    // Below the quorum, all that is left to do is to finish a replacement that is in force.
    const isResumed =
      oldProvider.formerId !== undefined && newProvider && memberSurvey.slot(newProvider.id);
    if (shortfall && !isResumed) throw shortfall;
  }
  return { memberSurvey, oldProvider, newProvider, lacksQuorum: !!shortfall };
}

/** Whether a provider that the vault has may be what an earlier try at this change added. */
function isUnfinished(
  { catalog }: VaultParts,
  memberSurvey: MemberSurvey,
  { id, provider }: Slot,
  oldProvider: OldProvider | undefined,
): boolean {
  if (oldProvider && 'outsider' in oldProvider) {
    return oldProvider.formerId !== undefined && memberSurvey.config.providers.at(-1) === id;
  }
  if (!provider || !addedIds(memberSurvey.config).includes(id)) return false;
  if (oldProvider) return oldProvider.slot.id !== id;
  const held = catalog.copies.heldBy(provider);
  const lacksRecords = [...catalog.view.records.keys()].some((hash) => !held.has(hash));
  return lacksRecords || describeOldRoots(memberSurvey).length > 0;
}

function withWayOn(
  shortfall: TooFewProvidersError,
  { config }: MemberSurvey,
  slot: Slot | undefined,
): StrewError {
  const mayGiveUp = config.providers.length - shortfall.available <= config.r;
  if (!mayGiveUp || slot?.holding) return shortfall;
  return new StrewError(
    shortfall.code,
    `${shortfall.message} Bring them back, or replace one as gone for good ` +
      '(replace-provider --gone-for-good).',
    { cause: shortfall },
  );
}

/** An entry that is none of the vault's providers can leave the kit, but it has no packs to give. */
function checkOutsider(
  memberSurvey: MemberSurvey,
  outsider: TrackedProvider,
  newProvider: NewProvider | undefined,
): void {
  const vacant = memberSurvey.slots.filter(
    ({ provider, id }) => !provider && id !== newProvider?.id,
  );
  if (vacant.length === 0) return;
  throw new StrewError(
    'invalid',
    `It is not known which of the vault’s providers ${outsider.label} is. Give the id instead. ` +
      `These are ${UNLISTED}, or not recognised: ${vacant.map(({ id }) => id).join(', ')}.`,
  );
}

/** A committed record is at more than r providers, so with at most r missing, none is overlooked. */
async function checkBelowQuorum(
  parts: VaultParts,
  memberSurvey: MemberSurvey,
  slot: Slot,
  newProvider: NewProvider | undefined,
  shortfall: TooFewProvidersError,
): Promise<void> {
  const { providers, retired, r } = memberSurvey.config;
  const refuse = (reason: string): StrewError =>
    new StrewError('invalid', `${slot.label} cannot be given up: ${reason}`);
  if (slot.holding) throw refuse(`it still answers. ${shortfall.message}`);
  const missing = providers.length - shortfall.available;
  if (missing > r) {
    throw refuse(
      `${missing} providers are missing, and the vault may give up at most ${r}. Bring some back, ` +
        `or restore the files into a new vault. ${shortfall.message}`,
    );
  }
  // A split shows in the roots only by a provider that the other half has never heard of.
  if (
    !newProvider ||
    memberSurvey.slot(newProvider.id) ||
    retired.some(({ id }) => id === newProvider.id)
  ) {
    throw refuse('too few would be left. Replace it with a provider that the vault has never had.');
  }
  if (memberSurvey.slots.every(({ id, provider }) => provider || id === slot.id)) return;
  for (const outsider of memberSurvey.outsiders) {
    if ((await formerIdOf(parts, memberSurvey, outsider)) === undefined) continue;
    throw refuse('this providers file is out of date. Use the vault’s newest recovery kit.');
  }
}

/** Providers that were given up earlier count until their packs have been rebuilt. */
async function checkGivenUp(
  { catalog }: VaultParts,
  { config }: MemberSurvey,
  { id, label }: Slot,
  signal: AbortSignal,
): Promise<void> {
  const gone = [...config.retired.map((it) => it.id), id];
  for await (const { packs, r } of neededStripes(catalog, signal)) {
    const givenUp = packs.filter(
      ({ holders }) => holders.length > 0 && holders.every((it) => gone.includes(it)),
    );
    const isOldProviders = givenUp.some(({ holders }) => holders.includes(id));
    if (!isOldProviders || givenUp.length <= Math.max(r, config.r)) continue;
    throw new StrewError(
      'invalid',
      `${label} cannot be given up: the vault may give up at most ${count(config.r, 'provider')} ` +
        'before their packs are rebuilt, and some files would be lost with this one. Bring it ' +
        'back and repair, or remove the files that verify lists as unreadable.',
    );
  }
}
