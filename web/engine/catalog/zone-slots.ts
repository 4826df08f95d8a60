import * as v from 'valibot';
import { newerFormat, StrewError } from '../errors.ts';
import { integer } from '../format/fields.ts';
import type { VaultConfig } from '../membership/root.ts';
import { SCHEMES } from '../schemes/registry.ts';
import { toHex } from '../util/bytes.ts';
import { at } from '../util/lists.ts';
import type { Catalog, WriteOptions } from './catalog.ts';
import type { Assignment } from './changes.ts';
import { claimantQuorum } from './quorums.ts';
import { ValueTable } from './values.ts';
import {
  maySit,
  membersOf,
  type StoredZone,
  seating,
  ZONE_VERSION,
  type Zone,
  zoneIdOf,
  zoneKeyOf,
  zoneSchema,
} from './zone.ts';

/** Every zone that the vault has used, by id. Stripes of earlier ones still need their seats. */
const ZONES = new ValueTable<StoredZone | { version: number }>(
  'zones/',
  v.union([zoneSchema, v.object({ version: integer(ZONE_VERSION + 1) })]),
);

/**
 * Named "<zone>/<seat>/<provider>", and never cleared. With a key each, no change made at the same
 * time can hide that a provider was given a seat.
 */
const CLAIMS = new ValueTable('seats/', v.literal(true));

/** Stands for the holder of a seat that was given another too, and so gets no piece of either. */
export const NOBODY = '';

/** For each zone key, the provider that takes each piece. */
export type Seats = ReadonlyMap<string, readonly string[]>;

/** A change of providers, under way or made. */
export interface Succession {
  /** Those that may take over a seat, best first. */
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
      const seats: Zone['seats'] = [];
      for (const [index, { id: seat, holder }] of zone.seats.entries()) {
        const prefix = `${id}/${index}/`;
        const claimants: string[] = [];
        for await (const [name] of CLAIMS.list(view, prefix))
          claimants.push(name.slice(prefix.length));
        seats.push({ id: seat, holders: [...claimants.filter((it) => it !== holder), holder] });
      }
      zones.set(id, { ...zone, seats });
    }
    return zones;
  });
}

/** For a commit's `values`: the zone, and the claim of each member to its seat. */
export function zoneValues(id: string, zone: Zone): Assignment[] {
  const members = membersOf(zone);
  const seats = zone.seats.map((seat, index) => ({ id: seat.id, holder: at(members, index) }));
  const claims = members.map((member, index) => CLAIMS.set(true, `${id}/${index}/${member}`));
  return [ZONES.set({ ...zone, seats }, id), ...claims];
}

/** The very same zone if no seat changes hands. One that nobody may take stays as it is. */
export function afterSuccession(before: Zone, { staying, gone }: Succession): Zone {
  let zone = before;
  for (const [index, member] of membersOf(before).entries()) {
    if (!gone.includes(member) && maySit(zone, index, member)) continue;
    // One that had the seat before comes first: a change made at the same time may have unseated it.
    const former = staying.filter((id) => at(before.seats, index).holders.includes(id));
    const heir = [...former, ...staying].find((id) => maySit(zone, index, id));
    if (heir) zone = seating(zone, index, heir);
  }
  return zone;
}

/** As they would be after a succession. Not for sending pieces. */
export async function seatsAfter(catalog: Catalog, succession: Succession): Promise<Seats> {
  const zones = [...(await storedZones(catalog)).values()].map((it) =>
    afterSuccession(it, succession),
  );
  return seatsIn(zones, eligibleMembers);
}

/** As they are, and fit for sending pieces. */
export async function confirmedSeats(catalog: Catalog, signal: AbortSignal): Promise<Seats> {
  const zones = [...(await storedZones(catalog)).values()];
  return seatsIn(zones, await confirmClaims(catalog, { signal }));
}

/** Commits the heirs, and gives the seats fit for sending pieces. */
export async function handOverSeats(
  catalog: Catalog,
  succession: Succession,
  signal: AbortSignal,
): Promise<Seats> {
  const zones: Zone[] = [];
  const values: Assignment[] = [];
  for (const [id, before] of await storedZones(catalog)) {
    const zone = afterSuccession(before, succession);
    zones.push(zone);
    if (zone !== before) values.push(...zoneValues(id, zone));
  }
  if (zones.length === 0) return new Map();
  if (values.length > 0) await catalog.commit({ values }, { signal });
  return seatsIn(zones, await confirmClaims(catalog, { signal }));
}

/**
 * Must come between reading a zone and sending its pieces. It commits the claims that this device
 * knows, then rereads: of two that give one provider different seats, at least one sees both. The
 * result gives the members of a zone that was read before, and throws if one has just lost its seat.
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
    if (members.every((id, index) => id === NOBODY || maySit(now, index, id))) return members;
    throw new StrewError(
      'exists',
      'Another device has just given a provider a different place in the zone. Try again.',
    );
  };
}

function eligibleMembers(zone: Zone): string[] {
  return membersOf(zone).map((id, index) => (maySit(zone, index, id) ? id : NOBODY));
}

async function seatsIn(
  zones: readonly Zone[],
  membersIn: (zone: Zone) => string[] | Promise<string[]>,
): Promise<Seats> {
  const seats = new Map<string, string[]>();
  for (const zone of zones) {
    const members = await membersIn(zone);
    for (const { id } of SCHEMES.filter(({ deduplication }) => deduplication)) {
      seats.set(toHex(await zoneKeyOf(zone, id)), members);
    }
  }
  return seats;
}
