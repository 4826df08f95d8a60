import { neededStripes } from '../catalog/references.ts';
import { slotsAfter } from '../catalog/zone-slots.ts';
import { StrewError } from '../errors.ts';
import type { MemberSurvey, Slot } from '../membership/member-survey.ts';
import type { VaultParts } from '../parts.ts';
import type { ProviderConfig } from '../providers/config.ts';
import { addressOf, comparableAddress } from '../providers/config.ts';
import type { TrackedProvider } from '../providers/tracked.ts';
import { formatLayout } from '../schemes/layouts.ts';
import type { Coding } from '../schemes/registry.ts';
import { pieceCount } from '../schemes/scheme.ts';
import { count, quote } from '../util/text.ts';
import type { Run } from './run.ts';
import { candidatesAmong, hasSurplusAmong } from './vault-packs.ts';

const INSTEAD = 'Replace it instead, or add a provider first.';

/**
 * A provider of the vault, or else an entry of the providers file that is none. That has a
 * `formerId` if the vault has retired it.
 */
export type OldProvider =
  { slot: Slot } | { outsider: TrackedProvider; formerId: string | undefined };

/** `wanted` is a provider's id, name, address or label. `successor` is to take its place. */
export async function findOldProvider(
  parts: VaultParts,
  memberSurvey: MemberSurvey,
  wanted: string,
  successor: ProviderConfig | undefined,
): Promise<OldProvider> {
  const { session } = parts;
  const outsiders = await Promise.all(
    memberSurvey.outsiders.map(async (outsider) => ({
      outsider,
      formerId: await formerIdOf(parts, memberSurvey, outsider),
    })),
  );
  const isMeant = (provider: TrackedProvider | undefined): boolean => {
    const config = provider && session.configOf(provider);
    const spellings = config ? [provider.label, config.name, addressOf(config)] : [];
    return spellings.includes(wanted) || spellings.includes(wanted.trim().replace(/\/$/, ''));
  };
  const matches: OldProvider[] = [
    ...memberSurvey.slots
      .filter((it) => it.id === wanted || isMeant(it.provider))
      .map((slot) => ({ slot })),
    ...outsiders.filter((it) => it.formerId === wanted || isMeant(it.outsider)),
  ];
  // A successor that an earlier try has added may bear the same name.
  const isSuccessor = (it: OldProvider): boolean => {
    const provider = 'slot' in it ? it.slot.provider : it.outsider;
    if (!provider || !successor) return false;
    return comparableAddress(session.configOf(provider)) === comparableAddress(successor);
  };
  const [match, ...others] = matches.filter((it) => matches.length === 1 || !isSuccessor(it));
  if (match && others.length === 0) return match;
  const all = memberSurvey.slots.map(({ id, label, provider }) =>
    provider ? `${id} is ${label}` : id,
  );
  throw new StrewError(
    match ? 'invalid' : 'not-found',
    `${match ? 'More than one' : 'No'} provider is called ${quote(wanted)}. Give its address or ` +
      `its id: ${all.join('; ')}.`,
  );
}

/** The id that a retired provider had: by its root, or without one by its address. */
export async function formerIdOf(
  { membership }: VaultParts,
  { config, holdings }: MemberSurvey,
  outsider: TrackedProvider,
): Promise<string | undefined> {
  const id = holdings.get(outsider)?.roots.at(-1)?.provider;
  const address = await membership.addressOf(outsider);
  return config.retired.findLast((it) => (id ? it.id === id : it.address === address))?.id;
}

/** Throws, with the reason, unless the providers `staying` can do all that the vault needs. */
export async function checkRetirement(
  { catalog }: VaultParts,
  { signal }: Run,
  { config }: MemberSurvey,
  { id, label }: Slot,
  staying: readonly string[],
  coding: Coding,
): Promise<void> {
  const refuse = (reason: string): StrewError =>
    new StrewError('invalid', `${label} cannot be retired: ${reason}`);
  const quorum = (what: string, layout: Coding, advice: string): void => {
    if (pieceCount(layout) <= staying.length) return;
    const needs = `${formatLayout(layout)}, which takes ${count(pieceCount(layout), 'provider')}`;
    throw refuse(`${what} ${needs}, and ${staying.length} would be left. ${advice}`);
  };
  quorum('the vault’s key is shared with', { ...coding, k: config.k, r: config.r, z: 0 }, INSTEAD);
  quorum('new files use', coding, `Choose another protection first. Or: ${INSTEAD.toLowerCase()}`);
  const zoneSlots = await slotsAfter(catalog, { staying, gone: [id] });
  for await (const stripe of neededStripes(catalog, signal)) {
    if (hasSurplusAmong(stripe, staying, config.r)) continue;
    quorum('some files are stored with', stripe, INSTEAD);
    const index = stripe.packs.findIndex(({ holders }) => holders.includes(id));
    if (index < 0 || candidatesAmong(stripe, index, staying, { zoneSlots }).length > 0) continue;
    throw refuse(
      'every other provider has held another pack of some of its stripes, and none may get two. ' +
        'Replace it with a provider that the vault has never had.',
    );
  }
}
