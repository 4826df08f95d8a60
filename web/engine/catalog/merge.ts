import { at, firstIndex, getOrAdd } from '../util/index.ts';
import { withAttached } from './attachments.ts';
import { type AttachedRow, byKey, type Keyed, mergeRows } from './rows.ts';

const RUN_ROWS = 1000;

/** Gives sorted rows in runs. No run is empty, and none parts the rows of one key. */
type Runs = Iterator<Keyed[]> | AsyncIterator<Keyed[]>;

export function* runsOf(rows: readonly Keyed[]): Generator<Keyed[]> {
  for (let start = 0, end = 0; start < rows.length; start = end) {
    end = Math.min(rows.length, start + RUN_ROWS);
    while (rows[end]?.key === at(rows, end - 1).key) end += 1;
    yield rows.slice(start, end);
  }
}

/** Each step has what every source holds of one range of keys. */
export async function* inStep(sources: readonly Runs[]): AsyncGenerator<Keyed[][]> {
  const runs: Keyed[][] = sources.map(() => []);
  try {
    for (;;) {
      for (const [i, source] of sources.entries()) {
        if (at(runs, i).length === 0) runs[i] = (await source.next()).value ?? [];
      }
      const [last] = runs.flatMap((run) => run.slice(-1)).sort(byKey);
      if (!last) return;
      yield runs.map((run) =>
        run.splice(
          0,
          firstIndex(run, ({ key }) => key > last.key),
        ),
      );
    }
  } finally {
    for (const source of sources) await source.return?.();
  }
}

/** Merges the facts that share a key. */
export function mergeSorted(facts: readonly Keyed[]): Keyed[] {
  const merged: Keyed[] = [];
  const attached = new Map<string, AttachedRow[]>();
  for (const next of facts) {
    const last = merged.at(-1);
    if (next.row?.type === 'attached') getOrAdd(attached, next.key, () => []).push(next.row);
    else if (last?.key !== next.key) merged.push(next);
    else merged[merged.length - 1] = { key: next.key, row: mergeRows(last.row, next.row) };
  }
  if (attached.size === 0) return merged;
  return merged.map((fact) => {
    const { key, row } = fact;
    const later = attached.get(key);
    return later && row?.type === 'file' ? { key, row: withAttached(row, later) } : fact;
  });
}

/** Sorted facts, those of one key at a time. */
export function* groupsOf(facts: readonly Keyed[]): Generator<Keyed[]> {
  for (let start = 0, end = 0; start < facts.length; start = end) {
    while (facts[end]?.key === at(facts, start).key) end += 1;
    yield facts.slice(start, end);
  }
}

/** `inStep` takes an empty run for the end. */
export async function* withoutEmpty(batches: AsyncIterable<Keyed[]>): AsyncGenerator<Keyed[]> {
  for await (const batch of batches) if (batch.length > 0) yield batch;
}
