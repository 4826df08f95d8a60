import * as v from 'valibot';
import { hex, integer, PROVIDER_ID_BYTES } from '../format/index.ts';
import { CHUNK_SIZES, MAX_PIECES } from '../schemes/index.ts';
import { type Bytes, concatBytes, deriveBytes, fromHex, toHex } from '../util/index.ts';

export const ZONE_VERSION = 1;
export const ZONE_SECRET_BYTES = 32;
const ZONE_ID_BYTES = 8;

/** What all vaults of one zone agree on. Every field but `chunking` goes into its keys. */
export const zoneFields = {
  version: v.literal(ZONE_VERSION),
  secret: hex(ZONE_SECRET_BYTES),
  k: integer(1, MAX_PIECES),
  r: integer(0, MAX_PIECES),
  chunking: v.object({ averageBytes: v.picklist(CHUNK_SIZES), fixed: v.boolean() }),
};

/**
 * A slot is the place of the zone's i-th provider. It keeps its id when another provider takes it
 * over.
 */
export const slotId = hex(PROVIDER_ID_BYTES);

export const zoneSchema = v.pipe(
  v.object({
    ...zoneFields,
    origin: v.picklist(['default', 'created', 'imported']),
    /** `holder` is this vault's id for the provider that has the slot now. */
    seats: v.array(v.object({ id: slotId, holder: hex(PROVIDER_ID_BYTES) })),
  }),
  v.check(({ k, r, seats }) => seats.length === k + r),
);

export type StoredZone = v.InferOutput<typeof zoneSchema>;

/** A zone, as one vault knows it. */
export interface Zone extends Omit<StoredZone, 'seats'> {
  /** `holders` are all who were ever given the slot. The last has it now. */
  slots: { id: string; holders: string[] }[];
}

type Definition = Pick<Zone, 'secret' | 'k' | 'r'> & { slots: readonly { id: string }[] };

/**
 * Derives a key from the whole zone, so that no chunk is ever dispersed under two layouts or
 * orders.
 */
export function zoneKeyOf({ secret, k, r, slots }: Definition, purpose: string): Promise<Bytes> {
  const ids = slots.map(({ id }) => fromHex(id));
  const whole = concatBytes(fromHex(secret), Uint8Array.of(k, r), ...ids);
  return deriveBytes(whole, `strew zone ${purpose}`);
}

/** Tells zones apart, and gives nothing away. */
export async function zoneIdOf(zone: Definition): Promise<string> {
  return toHex((await zoneKeyOf(zone, 'id')).subarray(0, ZONE_ID_BYTES));
}

/** The provider that takes each piece now. */
export function membersOf({ slots }: Zone): string[] {
  return slots.map(({ holders }) => holders.at(-1) as string);
}

/** A provider that has had one slot may hold its piece of any chunk, and so never gets another. */
export function mayHoldSlot({ slots }: Zone, index: number, provider: string): boolean {
  return slots.every(({ holders }, other) => other === index || !holders.includes(provider));
}

/** The zone with this provider as the slot's present holder. */
export function withSlotHolder(zone: Zone, index: number, provider: string): Zone {
  const slots = zone.slots.map(({ id, holders }, i) => ({
    id,
    holders: i === index ? [...holders.filter((it) => it !== provider), provider] : holders,
  }));
  return { ...zone, slots };
}
