import { neededStripes } from '../catalog/references.ts';
import { StrewError, type TooFewProvidersError } from '../errors.ts';
import { Muster, type Seat, UNLISTED } from '../membership/member-survey.ts';
import { addedIds, type Newcomer, vetNewcomer } from '../membership/new-provider.ts';
import { describeOldRoots } from '../membership/root-repair.ts';
import type { VaultParts } from '../parts.ts';
import type { ProviderConfig } from '../providers/config.ts';
import type { TrackedProvider } from '../providers/tracked.ts';
import type { Coding } from '../schemes/registry.ts';
import { count } from '../util/text.ts';
import { shortfallOf } from './repair.ts';
import { checkRetirement, findLeaver, formerIdOf, type Leaver } from './retirement.ts';
import type { Run } from './run.ts';

export interface ProviderWish {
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
  muster: Muster;
  leaver: Leaver | undefined;
  newcomer: Newcomer | undefined;
  /** Too few providers answer to commit a record. Only giving one up can go ahead. */
  lacksQuorum: boolean;
}

/** Throws if the change must be refused. It writes nothing to any provider. */
export async function planChange(
  parts: VaultParts,
  run: Run,
  { add, retire, goneForGood }: ProviderWish,
  coding: () => Coding,
): Promise<ChangePlan> {
  const { signal } = run;
  run.begin('roots');
  const muster = await Muster.forWriting(parts, signal);
  await parts.catalog.sync(signal);
  const answering = muster.seats.filter(({ holding }) => holding).length;
  // After a rollback, the catalog may wait for what only the missing providers could hold.
  const needed = parts.catalog.auditor.isUncertain
    ? muster.seats.length
    : parts.catalog.roster.quorum;
  const shortfall = answering < needed && shortfallOf(parts, muster);
  const leaver = retire === undefined ? undefined : await findLeaver(parts, muster, retire, add);
  const seat = leaver && 'seat' in leaver ? leaver.seat : undefined;
  if (shortfall && !(goneForGood && leaver)) throw withWayOn(shortfall, muster, seat);

  const mayResume = (listed: Seat): boolean => isUnfinished(parts, muster, listed, leaver);
  const newcomer = add && (await vetNewcomer(parts, muster, add, { mayResume, signal }));
  if (seat) {
    if (shortfall) await checkBelowQuorum(parts, muster, seat, newcomer, shortfall);
    if (goneForGood && !seat.holding) await checkGivenUp(parts, muster, seat, signal);
    const ids = new Set([...muster.charter.providers, ...(newcomer ? [newcomer.id] : [])]);
    const staying = [...ids].filter((id) => id !== seat.id);
    await checkRetirement(parts, run, muster, seat, staying, coding());
  } else if (leaver && 'outsider' in leaver) {
    if (leaver.formerId === undefined) checkOutsider(muster, leaver.outsider, newcomer);
    // Below the quorum, all that is left to do is to finish a replacement that is in force.
    const isResumed = leaver.formerId !== undefined && newcomer && muster.seat(newcomer.id);
    if (shortfall && !isResumed) throw shortfall;
  }
  return { muster, leaver, newcomer, lacksQuorum: !!shortfall };
}

/** Whether a provider that the vault has may be what an earlier try at this change added. */
function isUnfinished(
  { catalog }: VaultParts,
  muster: Muster,
  { id, provider }: Seat,
  leaver: Leaver | undefined,
): boolean {
  if (leaver && 'outsider' in leaver) {
    return leaver.formerId !== undefined && muster.charter.providers.at(-1) === id;
  }
  if (!provider || !addedIds(muster.charter).includes(id)) return false;
  if (leaver) return leaver.seat.id !== id;
  const held = catalog.copies.heldBy(provider);
  const lacksRecords = [...catalog.view.records.keys()].some((hash) => !held.has(hash));
  return lacksRecords || describeOldRoots(muster).length > 0;
}

function withWayOn(
  shortfall: TooFewProvidersError,
  { charter }: Muster,
  seat: Seat | undefined,
): StrewError {
  const mayGiveUp = charter.providers.length - shortfall.available <= charter.r;
  if (!mayGiveUp || seat?.holding) return shortfall;
  return new StrewError(
    shortfall.code,
    `${shortfall.message} Bring them back, or replace one as gone for good ` +
      '(replace-provider --gone-for-good).',
    { cause: shortfall },
  );
}

/** An entry that is none of the vault's providers can leave the kit, but it has no packs to give. */
function checkOutsider(
  muster: Muster,
  outsider: TrackedProvider,
  newcomer: Newcomer | undefined,
): void {
  const vacant = muster.seats.filter(({ provider, id }) => !provider && id !== newcomer?.id);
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
  muster: Muster,
  seat: Seat,
  newcomer: Newcomer | undefined,
  shortfall: TooFewProvidersError,
): Promise<void> {
  const { providers, retired, r } = muster.charter;
  const refuse = (reason: string): StrewError =>
    new StrewError('invalid', `${seat.label} cannot be given up: ${reason}`);
  if (seat.holding) throw refuse(`it still answers. ${shortfall.message}`);
  const missing = providers.length - shortfall.available;
  if (missing > r) {
    throw refuse(
      `${missing} providers are missing, and the vault may give up at most ${r}. Bring some back, ` +
        `or restore the files into a new vault. ${shortfall.message}`,
    );
  }
  // A split shows in the roots only by a provider that the other half has never heard of.
  if (!newcomer || muster.seat(newcomer.id) || retired.some(({ id }) => id === newcomer.id)) {
    throw refuse('too few would be left. Replace it with a provider that the vault has never had.');
  }
  if (muster.seats.every(({ id, provider }) => provider || id === seat.id)) return;
  for (const outsider of muster.outsiders) {
    if ((await formerIdOf(parts, muster, outsider)) === undefined) continue;
    throw refuse('this providers file is out of date. Use the vault’s newest recovery kit.');
  }
}

/** Providers that were given up earlier count until their packs have been rebuilt. */
async function checkGivenUp(
  { catalog }: VaultParts,
  { charter }: Muster,
  { id, label }: Seat,
  signal: AbortSignal,
): Promise<void> {
  const gone = [...charter.retired.map((it) => it.id), id];
  for await (const { packs, r } of neededStripes(catalog, signal)) {
    const givenUp = packs.filter(
      ({ holders }) => holders.length > 0 && holders.every((it) => gone.includes(it)),
    );
    const isLeavers = givenUp.some(({ holders }) => holders.includes(id));
    if (!isLeavers || givenUp.length <= Math.max(r, charter.r)) continue;
    throw new StrewError(
      'invalid',
      `${label} cannot be given up: the vault may give up at most ${count(charter.r, 'provider')} ` +
        'before their packs are rebuilt, and some files would be lost with this one. Bring it ' +
        'back and repair, or remove the files that verify lists as unreadable.',
    );
  }
}
