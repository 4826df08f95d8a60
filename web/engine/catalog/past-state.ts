import { isUnreadable, StrewError } from '../errors.ts';
import { ChangeLog } from './change-log.ts';
import type { KnownRecord } from './known-record.ts';
import { withAncestors } from './lineage.ts';
import { comesAfter, type Listed } from './listed.ts';
import { inStep, withoutEmpty } from './merge.ts';
import { isSameFact, KEYS, type Keyed } from './rows.ts';
import type { Snapshot } from './snapshot.ts';
import type { View } from './view.ts';
import { buildView, chooseSnapshots } from './view-builder.ts';

/** A catalog whose log has a certain change. */
export interface PastState {
  base: View;
  log: ChangeLog;
}

/**
 * A later snapshot may lie about earlier changes. So this takes the records that `id` itself names,
 * if they are all there, and otherwise the oldest snapshot that has it.
 */
export async function oldestStateWith(
  id: string,
  { records, snapshots }: Listed,
  { data }: View,
): Promise<PastState> {
  const ancestors = withAncestors(records, [id]);
  const own = records.filter(({ hash }) => ancestors.has(hash));
  const stateOf = async (from: KnownRecord[], only?: Snapshot): Promise<PastState | undefined> => {
    const sources = { records: from, doubted: [] };
    try {
      const inForce = only ? [only] : await chooseSnapshots(data, sources);
      const { view: base } = await buildView(data, sources, inForce);
      const log = await ChangeLog.read(base);
      const isWhole = !base.gaps.some((hash) => ancestors.has(hash)) && log.changes.has(id);
      return isWhole ? { base, log } : undefined;
    } catch (error) {
      if (isUnreadable(error)) return undefined;
      throw error;
    }
  };
  const named = await stateOf(own);
  if (named) return named;

  const plain = own.filter(({ record }) => !record.snapshot);
  const oldest: { snapshot: Snapshot; state: PastState }[] = [];
  for (const snapshot of snapshots) {
    const isLater = await Promise.all(oldest.map((it) => comesAfter(snapshot, it.snapshot)));
    const state = !isLater.includes(true) && (await stateOf([snapshot.known, ...plain], snapshot));
    if (state) oldest.push({ snapshot, state });
  }
  const [first, ...others] = oldest;
  if (!first) {
    throw new StrewError(
      'not-found',
      'The providers do not hold the vault as it was at that change.',
    );
  }
  for (const { state } of others) {
    if (await tellTheSame(id, first.state, state)) continue;
    const ids = oldest.map(({ snapshot }) => snapshot.known.hash.slice(0, 12));
    throw new StrewError(
      'damaged',
      'Snapshots disagree on what the vault held at that change, and nothing shows which is true. ' +
        `Look at each, and first discard what came after the true one: ${ids.join(', ')}.`,
    );
  }
  return first.state;
}

async function tellTheSame(id: string, ...states: PastState[]): Promise<boolean> {
  const views = states.map(({ log }) => log.viewOf(log.ancestryOf([id])));
  for (const prefix of [KEYS.entries, KEYS.stripe(), KEYS.values('')]) {
    const sources = views.map((it) => withoutEmpty(it.facts(prefix, { use: 'once', past: true })));
    for await (const [one = [], other = []] of inStep(sources)) {
      if (one.length !== other.length) return false;
      if (!one.every((fact, i) => isSameFact(fact, other[i] as Keyed))) return false;
    }
  }
  return true;
}
