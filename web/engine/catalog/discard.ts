import { isUnreadable, StrewError } from '../errors.ts';
import type { Extent } from '../transfer/index.ts';
import { type Bytes, concatBytes, equalBytes, getOrAdd } from '../util/index.ts';
import { ChangeLog } from './change-log.ts';
import type { Move } from './changes.ts';
import { deleteCovered } from './covered.ts';
import { withAncestors } from './lineage.ts';
import { Listed } from './listed.ts';
import { downloadLocated } from './locate.ts';
import { References } from './references.ts';
import {
  byKey,
  isSameFact,
  isSameStripe,
  KEYS,
  type Keyed,
  sourceOf,
  statementOf,
} from './rows.ts';
import { anyCovers } from './snapshot.ts';
import type { CommitParts } from './snapshot-maker.ts';
import { probeStripe } from './stripe-probe.ts';
import { View } from './view.ts';
import { buildView, chooseSnapshots } from './view-builder.ts';

/** These say what the providers were given, which no change of mind takes back. */
const LASTING_VALUES = ['seats/', 'link/', 'link-revoked/'];

/**
 * Makes the catalog what it was right after the change `id`, and deletes all later records, in
 * whatever format. Where data has been put since then stays known, unless that is found to be false.
 */
export async function discardAfter(
  { catalog, snapshots }: CommitParts,
  id: string,
  signal: AbortSignal,
): Promise<void> {
  await catalog.sync(signal, { thorough: true });
  if (catalog.shortfall) throw catalog.shortfall;
  await catalog.upgrade(signal);
  const listed = await Listed.read(catalog, true, signal);
  const { base, log } = await oldestStateWith(id, listed, catalog.view);
  const kept = log.ancestryOf([id]);
  const then = log.viewOf(kept);
  const later = await laterFacts(listed, (source) =>
    log.changes.has(source) ? kept.has(source) : anyCovers(base.snapshots, source),
  );
  const stripes = await soundStripeFacts(then, later, signal);
  const lasting = new Set([...stripes, ...later.filter(({ row }) => row?.type === 'value')]);
  const givenUp = [
    ...listed.names,
    ...listed.records.flatMap(({ record }) =>
      [...record.parents, record.snapshot?.proposal ?? []].flat(),
    ),
    ...later.flatMap(({ row }) => (row?.type === 'covered' ? row.hash : [])),
    ...catalog.view.records.keys(),
    ...catalog.missing,
  ];
  const view = new View(base.data, { ...base, tail: [...base.tail, ...lasting].sort(byKey) });
  const keep = (facts: Keyed[]): Keyed[] =>
    facts.filter((it) => it.row?.type === 'covered' || lasting.has(it) || log.isAmong(kept, it));
  const written = await snapshots.write(view, { shared: [], givenUp, keep }, signal);
  const isChoiceLater =
    written.choice && log.changes.has(written.choice.hash) && !kept.has(written.choice.hash);
  const root = {
    ...written,
    choice: isChoiceLater ? undefined : written.choice,
    discardsAfter: id,
  };
  const isPublished = await snapshots.publish(root, {
    known: new Set(givenUp),
    inputs: listed.names,
    listedSegments: listed.segments,
    lineage: { parents: [id], depth: (log.changes.get(id)?.depth ?? 0) + 1 },
    signal,
  });
  if (!isPublished) {
    throw new StrewError(
      'exists',
      'Another device is rewriting the catalog. Revoke its credentials or let it finish, and try again.',
    );
  }
  await catalog.sync(signal, { thorough: true });
  await deleteCovered(catalog, { signal, thorough: true });
}

/**
 * A later snapshot may lie about earlier changes. So this takes the records that `id` itself names,
 * if they are all there, and otherwise the oldest snapshot that has it.
 */
export async function oldestStateWith(
  id: string,
  { records, snapshots }: Listed,
  { data }: View,
): Promise<{ base: View; log: ChangeLog }> {
  const ancestors = withAncestors(records, [id]);
  const own = { records: records.filter(({ hash }) => ancestors.has(hash)), doubted: [] };
  const builders = [
    async () => buildView(data, own, await chooseSnapshots(data, own)),
    ...snapshots.map((snapshot) => async () => {
      const plain = own.records.filter(({ record }) => !record.snapshot);
      return buildView(data, { records: [snapshot.known, ...plain], doubted: [] }, [snapshot]);
    }),
  ];
  for (const build of builders) {
    try {
      const { view: base } = await build();
      const log = await ChangeLog.read(base);
      const lacking = base.gaps.filter((hash) => ancestors.has(hash));
      if (lacking.length === 0 && log.changes.has(id)) return { base, log };
    } catch (error) {
      if (!isUnreadable(error)) throw error;
    }
  }
  throw new StrewError(
    'not-found',
    'The providers do not hold the vault as it was at that change.',
  );
}

/** What later changes say of stripes and lasting values, and which records they cover. */
async function laterFacts(
  listed: Listed,
  isEarlier: (source: string) => boolean | Promise<boolean>,
): Promise<Keyed[]> {
  const earlier = new Map<string, boolean | Promise<boolean>>();
  const found = new Map<string, Keyed[]>();
  for (const prefix of [KEYS.covered(''), KEYS.stripe(), ...LASTING_VALUES.map(KEYS.values)]) {
    for await (const fact of listed.facts(prefix)) {
      const source = sourceOf(fact);
      if (!fact.row || !source || (await getOrAdd(earlier, source, () => isEarlier(source))))
        continue;
      const variants = getOrAdd(found, fact.key, () => []);
      // A copy, so that it can be told from the same fact in the base.
      if (!variants.some((it) => isSameFact(it, fact))) variants.push({ ...fact });
    }
  }
  return [...found.values()].flat();
}

/** Leaves out whatever would keep a file of `then` from being read. */
async function soundStripeFacts(
  then: View,
  later: readonly Keyed[],
  signal: AbortSignal,
): Promise<Keyed[]> {
  const viewWith = (facts: readonly Keyed[]): View => {
    const added = new Set(facts);
    const includes = (fact: Keyed): boolean => added.has(fact) || Boolean(then.includes?.(fact));
    return new View(then.data, { ...then, includes, tail: [...then.tail, ...facts].sort(byKey) });
  };
  const facts = later.flatMap((fact) =>
    fact.row?.type === 'stripe' ? { fact, row: fact.row } : [],
  );
  const placed: Keyed[] = [];
  for (const { fact, row } of facts.filter(({ row }) => row.stripe)) {
    const stated = statementOf(await then.stripeRow(row.id));
    if (!stated || isSameStripe(stated, row.stripe ?? stated)) placed.push(fact);
  }
  const before = viewWith(placed);
  const moves = facts.filter(({ row }) => row.moves.length > 0);
  const after = viewWith([...placed, ...moves.map(({ fact }) => fact)]);
  const moved: Keyed[] = [];
  for (const { fact, row } of moves)
    if (!(await isFalse(row.moves[0] as Move, before, after, signal))) moved.push(fact);

  const view = viewWith([...placed, ...moved]);
  const tombstones = facts.filter(({ row }) => row.fate);
  const marked = new Set(tombstones.map(({ row }) => row.id));
  const { needed } = await References.find(view, { isAsked: (id) => marked.has(id), signal });
  for (const id of needed) {
    const stripe = statementOf(await view.stripeRow(id));
    if (stripe && (await probeStripe(view.data.context, stripe, { signal })) !== 'lost')
      marked.delete(id);
  }
  return [
    ...placed,
    ...moved,
    ...tombstones.flatMap(({ fact, row }) => (marked.has(row.id) ? fact : [])),
  ];
}

/** Whether the bytes can be read without the move, and it does not lead to the same. */
async function isFalse(
  { from, to, ranges }: Move,
  before: View,
  after: View,
  signal: AbortSignal,
): Promise<boolean> {
  const read = async (view: View, extents: Extent[]): Promise<Bytes | undefined> => {
    const parts: Bytes[] = [];
    try {
      const options = { signal, onProblem() {} };
      for await (const part of downloadLocated(view, view.data.context, extents, options))
        parts.push(part);
    } catch (error) {
      if (isUnreadable(error)) return undefined;
      throw error;
    }
    return concatBytes(...parts);
  };
  const isInside = async (id: string, offset: number, length: number): Promise<boolean> =>
    offset + length <= (statementOf(await after.stripeRow(id))?.length ?? Infinity);
  for (const [offset, length, newOffset] of ranges) {
    if (!(await isInside(from, offset, length)) || !(await isInside(to, newOffset, length)))
      return true;
  }
  const original = await read(
    before,
    ranges.map(([offset, length]) => ({ stripe: from, offset, length })),
  );
  if (!original) return false;
  const copy = await read(
    after,
    ranges.map(([, length, offset]) => ({ stripe: to, offset, length })),
  );
  return !copy || !equalBytes(original, copy);
}
