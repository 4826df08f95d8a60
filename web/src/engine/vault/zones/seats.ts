import * as v from 'valibot';
import { newerFormat } from '../../errors.ts';
import { integer } from '../../format/fields.ts';
import { SCHEMES } from '../../schemes/registry.ts';
import { toHex } from '../../util/bytes.ts';
import type { Catalog } from '../catalog/catalog.ts';
import { ValueTable } from '../catalog/values.ts';
import type { Charter } from '../root.ts';
import {
  maySit,
  membersOf,
  seating,
  ZONE_VERSION,
  type Zone,
  zoneKeyOf,
  zoneSchema,
} from './zone.ts';

/** Every zone that the vault has used, by id. Stripes of earlier ones still need their seats. */
export const ZONES = new ValueTable<Zone | { version: number }>(
  'zones/',
  v.union([zoneSchema, v.object({ version: integer(ZONE_VERSION + 1) })]),
);

/** For each zone key, the provider that takes each piece. */
export type Seats = ReadonlyMap<string, readonly string[]>;

/** A change of providers, under way or made. */
export interface Succession {
  /** Those that may take over a seat, best first. */
  staying: readonly string[];
  gone: readonly string[];
}

export function successionIn(
  { providers, retired }: Pick<Charter, 'providers' | 'retired'>,
  leaver?: string,
  favourite?: string,
): Succession {
  // A provider that this device has not heard of yet is not gone.
  const gone = [...retired.map(({ id }) => id), ...(leaver ? [leaver] : [])];
  const staying = [...(favourite ? [favourite] : []), ...providers].filter((id) => id !== leaver);
  return { staying, gone: gone.filter((id) => !staying.includes(id)) };
}

export function storedZones(catalog: Catalog): Promise<Map<string, Zone>> {
  return catalog.read(async (view) => {
    const zones = new Map<string, Zone>();
    for await (const [id, zone] of ZONES.list(view)) {
      if (!('seats' in zone)) throw newerFormat('A zone of this vault', zone.version);
      zones.set(id, zone);
    }
    return zones;
  });
}

/** The very same zone if no seat changes hands. One that nobody may take stays as it is. */
export function afterSuccession(before: Zone, { staying, gone }: Succession): Zone {
  let zone = before;
  for (const [index, member] of membersOf(before).entries()) {
    const heir = gone.includes(member) && staying.find((id) => maySit(zone, index, id));
    if (heir) zone = seating(zone, index, heir);
  }
  return zone;
}

/** As they are, or as they would be after a succession. */
export async function seatsOf(catalog: Catalog, succession?: Succession): Promise<Seats> {
  const seats = new Map<string, string[]>();
  for (const zone of (await storedZones(catalog)).values()) {
    const members = membersOf(succession ? afterSuccession(zone, succession) : zone);
    for (const { id } of SCHEMES.filter(({ deduplication }) => deduplication)) {
      seats.set(toHex(await zoneKeyOf(zone, id)), members);
    }
  }
  return seats;
}

/** Commits the heirs, which must come before any of them is sent a piece. */
export async function handOverSeats(
  catalog: Catalog,
  succession: Succession,
  signal: AbortSignal,
): Promise<void> {
  const values = [...(await storedZones(catalog))].flatMap(([id, zone]) => {
    const after = afterSuccession(zone, succession);
    return after === zone ? [] : ZONES.set(after, id);
  });
  if (values.length > 0) await catalog.commit({ values }, { signal });
}
