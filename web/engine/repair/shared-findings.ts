// Findings as the catalog holds them. Any device may have written them, so they are only hints.

import * as v from 'valibot';
import { type Changes, ValueTable, type View } from '../catalog/index.ts';
import { hex, integer, PROVIDER_ID_BYTES, STRIPE_ID_BYTES, time } from '../format/index.ts';
import { getOrAdd, randomBytes, toHex } from '../util/index.ts';

const PREFIX = 'findings/';
const DAMAGE = 'damage/';
const ID_BYTES = 8;
/** The subjects that are named for one provider. That keeps its value under about 20 KB. */
export const MOST_SUBJECTS = 500;

/** Each value is checked apart, so that one which cannot be read is ignored and stops nothing. */
const TABLE = new ValueTable(PREFIX, v.unknown());

const amount = integer(0);
const stripeId = hex(STRIPE_ID_BYTES);
const verifySchema = v.object({
  id: hex(ID_BYTES),
  time,
  depth: v.picklist(['quick', 'full']),
  verdict: v.picklist(['sound', 'damaged', 'unknown']),
  /** The providers that were not sound. */
  providers: v.array(
    v.object({
      id: hex(PROVIDER_ID_BYTES),
      root: v.picklist(['sound', 'missing', 'damaged', 'unknown']),
      records: v.object({ missing: amount, damaged: amount }),
      packs: v.object({ missing: amount, damaged: amount, unknown: amount }),
    }),
  ),
  /** The number of faults that are no one provider's. */
  faults: amount,
});
const fullSchema = v.object({ time });
const repairSchema = v.object({ time, after: hex(ID_BYTES) });
const damageSchema = v.object({
  subjects: v.array(v.pipe(v.string(), v.maxLength(80))),
  allStripes: v.optional(v.boolean()),
});

export type VerifyRecord = v.InferOutput<typeof verifySchema>;
export type Assignments = Changes['values'];

/** What is said to be damaged at one provider. It never grows beyond `MOST_SUBJECTS`. */
export class Damage {
  readonly subjects = new Set<string>();
  /** Set once the stripes are too many to name. */
  allStripes = false;

  add(subject: string): void {
    if (this.has(subject)) return;
    if (this.subjects.size >= MOST_SUBJECTS && !this.allStripes) this.addAllStripes();
    if (!this.has(subject) && this.subjects.size < MOST_SUBJECTS) this.subjects.add(subject);
  }

  addAllStripes(): void {
    this.allStripes = true;
    for (const subject of this.subjects) if (isStripe(subject)) this.subjects.delete(subject);
  }

  has(subject: string): boolean {
    return this.subjects.has(subject) || (this.allStripes && isStripe(subject));
  }

  get isEmpty(): boolean {
    return this.subjects.size === 0 && !this.allStripes;
  }

  toJSON(): v.InferOutput<typeof damageSchema> {
    return { subjects: [...this.subjects].sort(), ...(this.allStripes && { allStripes: true }) };
  }
}

/** By provider id. */
export type DamageMap = ReadonlyMap<string, Damage>;

export interface SharedFindings {
  last?: VerifyRecord | undefined;
  full?: v.InferOutput<typeof fullSchema> | undefined;
  /** The last repair that left nothing lacking, and the id of the verify that it followed. */
  repair?: v.InferOutput<typeof repairSchema> | undefined;
  /** The union of all values of damage. */
  damage: DamageMap;
  /** The names of those values, by provider id. */
  names: ReadonlyMap<string, readonly string[]>;
}

export function noFindings(): SharedFindings {
  return { damage: new Map(), names: new Map() };
}

export function isStripe(subject: string): boolean {
  return v.is(stripeId, subject);
}

export function newFindingId(): string {
  return toHex(randomBytes(ID_BYTES));
}

/** `damage` leaves out the values with the names in `ignored`. */
export async function readFindings(
  view: View,
  ignored: readonly string[] = [],
): Promise<SharedFindings> {
  const [damage, names] = [new Map<string, Damage>(), new Map<string, string[]>()];
  const found: SharedFindings = { damage, names };
  for await (const [name, value] of TABLE.list(view)) {
    if (name === 'last') found.last = parsed(verifySchema, value);
    if (name === 'full') found.full = parsed(fullSchema, value);
    if (name === 'repair') found.repair = parsed(repairSchema, value);
    if (!name.startsWith(DAMAGE)) continue;
    const [, provider = ''] = name.split('/');
    getOrAdd(names, provider, () => []).push(name);
    const stated = ignored.includes(name) ? undefined : parsed(damageSchema, value);
    if (!stated) continue;
    const union = getOrAdd(damage, provider, () => new Damage());
    if (stated.allStripes) union.addAllStripes();
    for (const subject of stated.subjects) union.add(subject);
  }
  return found;
}

function parsed<Value>(schema: v.GenericSchema<unknown, Value>, value: unknown): Value | undefined {
  const result = v.safeParse(schema, value);
  return result.success ? result.output : undefined;
}

/**
 * Puts `next` in place of the damage that was `seen`. Each value has a name of its own, so what
 * another device has written meanwhile stays.
 */
export function replaceDamage(seen: SharedFindings, next: DamageMap): Assignments {
  return [...new Set([...seen.names.keys(), ...next.keys()])].flatMap((provider) => {
    const names = seen.names.get(provider) ?? [];
    const cleared = names.map((name) => TABLE.clear(name));
    const damage = next.get(provider);
    if (!damage || damage.isEmpty) return cleared;
    const isSame = JSON.stringify(damage) === JSON.stringify(seen.damage.get(provider));
    if (isSame && names.length === 1) return [];
    return [...cleared, TABLE.set(damage, `${DAMAGE}${provider}/${newFindingId()}`)];
  });
}

export function setVerified(last: VerifyRecord): Assignments {
  const full = last.depth === 'full' ? [TABLE.set({ time: last.time }, 'full')] : [];
  return [TABLE.set(last, 'last'), ...full];
}

export function setRepaired(repair: NonNullable<SharedFindings['repair']>): Assignments {
  return [TABLE.set(repair, 'repair')];
}

/** Findings are committed apart from every other change. */
export function holdsOnlyFindings({ values, files }: Pick<Changes, 'values' | 'files'>): boolean {
  return (
    files.length === 0 && values.length > 0 && values.every(({ key }) => key.startsWith(PREFIX))
  );
}
