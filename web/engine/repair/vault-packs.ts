import type { Seats } from '../catalog/zone-slots.ts';
import { piecesNeeded } from '../schemes/scheme.ts';
import type { Stripe } from '../transfer/stripe.ts';
import { at } from '../util/lists.ts';

// A provider that has held one pack of a stripe never gets another.

/** Whether the catalog allows this provider pack `index`. */
export function mayHold(stripe: Stripe, index: number, id: string): boolean {
  if (at(stripe.packs, index).holders.includes(id)) return true;
  return stripe.packs.every(
    ({ holders, tried }, other) => other === index || !(holders.includes(id) || tried.includes(id)),
  );
}

/**
 * The providers among `ids` that pack `index` may go to, best first: where it has been, then
 * `favourite`. The rest rotate by stripe, the same on every device, so that two repairs agree.
 * A pack of a zone has only its seat to go to.
 */
export function homesFor(
  stripe: Stripe,
  index: number,
  ids: readonly string[],
  { favourite, seats }: { favourite?: string | undefined; seats: Seats },
): string[] {
  const { holders, tried } = at(stripe.packs, index);
  const start = Number.parseInt(stripe.id.slice(0, 4), 16) % ids.length;
  const others = stripe.zoneKey
    ? [seats.get(stripe.zoneKey)?.[index] ?? '']
    : [favourite ?? '', ...ids.slice(start), ...ids];
  const order = [...holders, ...tried, ...others];
  return [...new Set(order)].filter((id) => ids.includes(id) && mayHold(stripe, index, id));
}

/**
 * Whether the stripe survives the vault's r losses among `ids` alone. A snapshot has a pack for
 * every provider, so it can do without the pack of one that retires.
 */
export function hasSurplus(stripe: Stripe, ids: readonly string[], losses: number): boolean {
  const held = stripe.packs.filter(({ holders }) => holders.some((id) => ids.includes(id)));
  return held.length - piecesNeeded(stripe) >= losses;
}

/** The stripe with one more provider stated for a pack. */
export function stating(
  stripe: Stripe,
  index: number,
  as: 'holders' | 'tried',
  id: string,
): Stripe {
  const pack = at(stripe.packs, index);
  if (pack.holders.includes(id) || pack[as].includes(id)) return stripe;
  const tried = pack.tried.filter((other) => other !== id);
  return {
    ...stripe,
    packs: stripe.packs.with(index, { ...pack, tried, [as]: [...pack[as], id] }),
  };
}
