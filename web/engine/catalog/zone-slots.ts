import * as v from 'valibot';
import { newerFormat, StrewError } from '../errors.ts';
import { integer } from '../format/index.ts';
import type { VaultConfig } from '../membership/index.ts';
import { SCHEMES } from '../schemes/index.ts';
import { at, toHex } from '../util/index.ts';
import type { Catalog, WriteOptions } from './catalog.ts';
import type { Assignment } from './changes.ts';
import { claimantQuorum } from './quorums.ts';
import { ValueTable } from './values.ts';
import {
  mayHoldSlot,
  membersOf,
  type StoredZone,
  withSlotHolder,
  ZONE_VERSION,
  type Zone,
  zoneIdOf,
  zoneKeyOf,
  zoneSchema,
} from './zone.ts';

/** Every zone that the vault has used, by id. Stripes of earlier ones still need their slots. */
const ZONES = new ValueTable<StoredZone | { version: number }>(
  'zones/',
  v.union([zoneSchema, v.object({ version: integer(ZONE_VERSION + 1) })]),
);

/**
 * Named "<zone>/<slot>/<provider>", and never cleared. With a key each, no change made at the same
 * time can hide that a provider was given a slot.
 */
const CLAIMS = new ValueTable('seats/', v.literal(true));

/** Stands for the holder of a slot that was given another too, and so gets no piece of either. */
export const NO_HOLDER = '';

/** For each zone key, the provider that takes each piece. */
export type ZoneSlots = ReadonlyMap<string, readonly string[]>;

/** A change of providers, under way or made. */
export interface Succession {
  /** The providers that may take over a slot, best first. */
  staying: readonly string[];
  gone: readonly string[];
}

export function successionIn(
  { providers, retired }: Pick<VaultConfig, 'providers' | 'retired'>,
  oldProvider?: string,
  favourite?: string,
): Succession {
  // A provider that this device has not heard of yet is not gone.
  const gone = [...retired.map(({ id }) => id), ...(oldProvider ? [oldProvider] : [])];
  const staying = [...(favourite ? [favourite] : []), ...providers].filter(
    (id) => id !== oldProvider,
  );
  return { staying, gone: gone.filter((id) => !staying.includes(id)) };
}

export function storedZones(catalog: Catalog): Promise<Map<string, Zone>> {
  return catalog.read(async (view) => {
    const zones = new Map<string, Zone>();
    for await (const [id, zone] of ZONES.list(view)) {
      if (!('seats' in zone)) throw newerFormat('A zone of this vault', zone.version);
      const { seats: stored, ...fields } = zone;
      const slots: Zone['slots'] = [];
      for (const [index, { id: slot, holder }] of stored.entries()) {
        const prefix = `${id}/${index}/`;
        const claimants: string[] = [];
        for await (const [name] of CLAIMS.list(view, prefix))
          claimants.push(name.slice(prefix.length));
        slots.push({ id: slot, holders: [...claimants.filter((it) => it !== holder), holder] });
      }
      zones.set(id, { ...fields, slots });
    }
    return zones;
  });
}

/** For a commit's `values`: the zone, and the claim of each member to its slot. */
export function zoneValues(id: string, zone: Zone): Assignment[] {
  const members = membersOf(zone);
  const { slots, ...fields } = zone;
  const stored = slots.map((slot, index) => ({ id: slot.id, holder: at(members, index) }));
  const claims = members.map((member, index) => CLAIMS.set(true, `${id}/${index}/${member}`));
  return [ZONES.set({ ...fields, seats: stored }, id), ...claims];
}

/** Gives `before` itself if no slot changes hands. A slot that nobody may take stays as it is. */
export function afterSuccession(before: Zone, { staying, gone }: Succession): Zone {
  let zone = before;
  for (const [index, member] of membersOf(before).entries()) {
    if (!gone.includes(member) && mayHoldSlot(zone, index, member)) continue;
    // One that had the slot before comes first: a change made at the same time may have replaced it.
    const former = staying.filter((id) => at(before.slots, index).holders.includes(id));
    const successor = [...former, ...staying].find((id) => mayHoldSlot(zone, index, id));
    if (successor) zone = withSlotHolder(zone, index, successor);
  }
  return zone;
}

/** The slots as they would be after a succession. They are for planning, not for sending pieces. */
export async function slotsAfter(catalog: Catalog, succession: Succession): Promise<ZoneSlots> {
  const zones = [...(await storedZones(catalog)).values()].map((it) =>
    afterSuccession(it, succession),
  );
  return slotsIn(zones, eligibleMembers);
}

/** The slots as they are now, confirmed so that pieces may be sent to them. */
export async function confirmedSlots(catalog: Catalog, signal: AbortSignal): Promise<ZoneSlots> {
  const zones = [...(await storedZones(catalog)).values()];
  return slotsIn(zones, await confirmClaims(catalog, { signal }));
}

/** Commits the new holders, and gives the confirmed slots. */
export async function handOverSlots(
  catalog: Catalog,
  succession: Succession,
  signal: AbortSignal,
): Promise<ZoneSlots> {
  const zones: Zone[] = [];
  const values: Assignment[] = [];
  for (const [id, before] of await storedZones(catalog)) {
    const zone = afterSuccession(before, succession);
    zones.push(zone);
    if (zone !== before) values.push(...zoneValues(id, zone));
  }
  if (zones.length === 0) return new Map();
  if (values.length > 0) await catalog.commit({ values }, { signal });
  return slotsIn(zones, await confirmClaims(catalog, { signal }));
}

/**
 * Must come between reading a zone and sending its pieces. It commits the claims that this device
 * knows, then rereads: of two that give one provider different slots, at least one sees both. The
 * result gives the members of a zone that was read before, and throws if one has just lost its slot.
 */
export async function confirmClaims(
  catalog: Catalog,
  options: WriteOptions,
): Promise<(zone: Zone) => Promise<string[]>> {
  const claiming = { ...options, quorum: claimantQuorum(catalog.providerSet) };
  await catalog.spread(claiming);
  await catalog.reread(claiming);
  const latest = await storedZones(catalog);
  return async (zone) => {
    const members = eligibleMembers(zone);
    const now = latest.get(await zoneIdOf(zone)) ?? zone;
    if (members.every((id, index) => id === NO_HOLDER || mayHoldSlot(now, index, id)))
      return members;
    throw new StrewError(
      'exists',
      'Another device has just given a provider a different place in the zone. Try again.',
    );
  };
}

function eligibleMembers(zone: Zone): string[] {
  return membersOf(zone).map((id, index) => (mayHoldSlot(zone, index, id) ? id : NO_HOLDER));
}

async function slotsIn(
  zones: readonly Zone[],
  membersIn: (zone: Zone) => string[] | Promise<string[]>,
): Promise<ZoneSlots> {
  const slots = new Map<string, string[]>();
  for (const zone of zones) {
    const members = await membersIn(zone);
    for (const { id } of SCHEMES.filter(({ deduplication }) => deduplication)) {
      slots.set(toHex(await zoneKeyOf(zone, id)), members);
    }
  }
  return slots;
}
